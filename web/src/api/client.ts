import type { Result } from "./types";

/** A list repeats its parameter, and what is empty is left out. */
export type Parameters = Record<string, string | number | string[] | undefined>;

export class Refusal extends Error {
  constructor(
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}

const embeddedText = document.getElementById("answers")?.textContent;

/** What an exported file holds in place of a server. */
export const embedded = embeddedText
  ? (JSON.parse(embeddedText) as { result: Result; reports: Record<string, unknown> })
  : undefined;

export function encode(parameters: Parameters): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (Array.isArray(value)) for (const item of value) query.append(name, item);
    else if (value !== undefined && value !== "") query.append(name, String(value));
  }
  return query.toString();
}

let pending = 0;

/** The body is busy until an answer has been drawn, and has led to no further question. */
async function whileBusy<T>(work: Promise<T>): Promise<T> {
  pending++;
  document.body.ariaBusy = "true";
  try {
    return await work;
  } finally {
    setTimeout(() => (document.body.ariaBusy = String(--pending > 0)));
  }
}

async function request(url: string, method: string): Promise<unknown> {
  const response = await fetch(url, { method }).catch(() => {
    throw new Refusal(
      "The server does not answer",
      "Start attune gui again, and open the address that it prints",
    );
  });
  if (response.ok) return response.json();
  if (response.headers.get("Content-Type") !== "application/json")
    throw new Refusal("The server refused the request", await response.text());
  const { error, remedy } = (await response.json()) as { error: string; remedy: string };
  throw new Refusal(error, remedy);
}

function lookUp(route: string): Promise<unknown> {
  const answer =
    route === "result" ? embedded?.result : embedded?.reports[route.replace("report/", "")];
  return answer
    ? Promise.resolve(answer)
    : Promise.reject(
        new Refusal("This file does not hold that view", "Open the result with attune gui"),
      );
}

export function ask<T>(route: string, parameters: Parameters = {}, method = "GET"): Promise<T> {
  return whileBusy(
    embedded ? lookUp(route) : request(`api/${route}?${encode(parameters)}`, method),
  ) as Promise<T>;
}
