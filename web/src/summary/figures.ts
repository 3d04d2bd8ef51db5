import type { Summary } from "../api/types";

export const figure = (summary: Summary, key: string): number => Number(summary[key] ?? 0);
export const text = (summary: Summary, key: string): string =>
  typeof summary[key] === "string" ? summary[key] : "";
