const COUNT = new Intl.NumberFormat("en-US");
const SECONDS = new Intl.NumberFormat("en-US", {
  minimumFractionDigits: 3,
  maximumFractionDigits: 3,
});

export const formatCount = (count: number): string => COUNT.format(count);

/** In a column, so that digits line up. */
export function formatSeconds(seconds: number): string {
  if (seconds > 0 && seconds < 0.0005) return formatDuration(seconds);
  return `${SECONDS.format(seconds)} s`;
}

/** In the unit that suits it. */
export function formatDuration(seconds: number): string {
  if (seconds >= 1 || seconds === 0) return formatSeconds(seconds);
  const [factor, unit] =
    seconds >= 1e-3 ? [1e3, "ms"] : seconds >= 1e-6 ? [1e6, "µs"] : [1e9, "ns"];
  return `${Number((seconds * factor).toPrecision(3))} ${unit}`;
}

export function formatPercent(percent: number): string {
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

function formatSize(size: number, unit: string): string {
  const power = Math.min(5, Math.max(0, Math.floor(Math.log10(size / 0.9995) / 3)));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${" kMGTP"[power]!.trim()}${unit}`;
}

export function formatAmount(value: number, unit: string): string {
  if (unit === "s") return formatSeconds(value);
  if (unit === "%") return formatPercent(value);
  if (unit.startsWith("bytes")) return formatSize(value, unit.replace("bytes", "B"));
  if (unit === "") return value.toFixed(2);
  return value < 1e6 || unit !== "events" ? formatCount(Math.round(value)) : formatSize(value, "");
}

const formatChange = (value: number, unit: string): string =>
  (value > 0 ? "+" : value < 0 ? "−" : "") + formatAmount(Math.abs(value), unit);

export const formatOf = (column: { is_signed: boolean }): typeof formatAmount =>
  column.is_signed ? formatChange : formatAmount;

/** A level or a rate, with its unit. */
export function formatReading(value: number, unit: string): string {
  if (unit === "%") return formatPercent(value);
  if (unit.startsWith("bytes")) return formatSize(value, unit.replace("bytes", "B"));
  const rounded = value < 100 ? value : Math.round(value);
  return value < 1e6 ? `${formatCount(rounded)} ${unit}` : `${formatSize(value, "")} ${unit}`;
}

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${formatCount(count)} ${count === 1 ? one : many}`;
export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
export const formatDate = (seconds: number): string =>
  new Date(seconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A long name without its template arguments. */
export function shortName(name: string): string {
  if (name.length <= 60) return name;
  let depth = 0;
  let short = "";
  for (const [token] of name.matchAll(/\boperator[<>=-]+|->|\w<|[^]/gu)) {
    const opens = token.length === 2 && token.endsWith("<");
    if (!depth) short += opens ? `${token}…>` : token;
    if (opens || (depth && token === "<")) depth++;
    else if (depth && token === ">") depth--;
  }
  return short;
}
