/** Where the user is: everything that a view depends on is in the URL's fragment. */
import { useLayoutEffect, useState } from "preact/hooks";
import { encode, type Parameters } from "./api/client";
import type { Row } from "./api/table";
import type { Result } from "./api/types";

export interface Range {
  begin: number;
  end: number;
}

const listeners = new Set<() => void>();
const notify = (): void => listeners.forEach((listener) => listener());
addEventListener("popstate", notify);

const present = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

export const setting = (name: string): string => present().get(name) ?? "";
export const settings = (name: string): string[] => present().getAll(name);
export const filters = (): string[] => settings("filter");

/** Draws the calling component again whenever the place changes. */
export function usePlace(): void {
  const [, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const listener = (): void => setHash(location.hash);
    listeners.add(listener);
    return () => listeners.delete(listener);
  }, []);
}

/** The present place, but for `changes`. */
export function link(changes: Parameters): string {
  const kept = Object.fromEntries([...present().keys()].map((name) => [name, settings(name)]));
  return `#${encode({ ...kept, ...changes })}`;
}

export function go(changes: Parameters): void {
  if (link(changes) === location.hash) return;
  history.pushState(null, "", link(changes));
  notify();
}

/** For a step too small to come Back to. */
export function adjust(changes: Parameters): void {
  location.replace(link(changes));
  notify();
}

/** The column whose value a filter takes, where names may repeat. */
export const FILTER_COLUMNS: Record<string, string> = {
  thread: "tid",
  process: "pid",
  waker: "waker_tid",
};

export function toggleFilter(filter: string): void {
  go({
    filter: filters().includes(filter)
      ? filters().filter((other) => other !== filter)
      : [...filters(), filter],
  });
}

const OF_ONE_VIEW = ["group-by", "sort", "search", "trail", "line"];

export function toView(view: string, changes: Parameters = {}): Parameters {
  return { ...Object.fromEntries(OF_ONE_VIEW.map((name) => [name, undefined])), view, ...changes };
}

export function toFunction(view: string, row: Row): Parameters {
  return toView(view, {
    function: row.function,
    "function-id": row.id,
    line: row.source_line || undefined,
  });
}

export function toEvidence({ report, filter, ...options }: Record<string, string>): Parameters {
  return toView(report === "assembly" ? "source" : report!, {
    "function-id": undefined,
    ...options,
    filter: filter ? [...new Set([...filters(), filter])] : filters(),
  });
}

export function rangeOf(name: string, whole: Range): Range | undefined {
  const [begin, end] = setting(name).split(":");
  const range = { begin: Number(begin || whole.begin), end: Number(end || whole.end) };
  return end !== undefined && range.end > range.begin ? range : undefined;
}

/** With no more digits than its length calls for. */
export function textOfRange({ begin, end }: Range): string {
  const digits = Math.min(9, Math.max(3, Math.ceil(-Math.log10(end - begin)) + 3));
  return `${Number(begin.toFixed(digits))}:${Number(end.toFixed(digits))}`;
}

export const metricOf = (result: Result): string => setting("metric") || result.metric;

export const STACK_SETTINGS = ["inline-mode", "call-stack-mode", "managed-mode", "fold-recursion"];
const SELECTION_SETTINGS = ["time-filter", "focus", "slowest", ...STACK_SETTINGS];

/** The parameters that choose samples. */
export function selection(result: Result): Parameters {
  return {
    result: result.name,
    filter: filters(),
    ...Object.fromEntries(SELECTION_SETTINGS.map((name) => [name, setting(name)])),
    ...(!asksForTask() && { slowest: undefined }),
  };
}

export const asksForTask = (): boolean => filters().some((filter) => /^(task|frame)=/.test(filter));

/** The same with the metric, and without the waits of idle threads unless they are asked for. */
export function question(result: Result): Parameters {
  const hidesIdle =
    result.has_waits &&
    !setting("idle") &&
    !filters().some((filter) => filter.startsWith("state="));
  return {
    ...selection(result),
    metric: metricOf(result),
    filter: hidesIdle ? [...filters(), "state!=idle"] : filters(),
  };
}
