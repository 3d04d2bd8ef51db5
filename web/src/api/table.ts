import type { Column, Table } from "./types";

export type Row = Record<string, string | number | undefined>;

export function rowsOf(table: Table): Row[] {
  return table.rows.map((cells) =>
    Object.fromEntries(table.columns.map((column, i) => [column.key, cells[i] ?? undefined])),
  );
}

export const textAt = (row: Row, key: string): string => String(row[key] ?? "");
export const numberAt = (row: Row, key: string): number => Number(row[key] ?? 0);

/** Whether the value under `key` rests on too few samples. */
export const isRough = (row: Record<string, unknown>, key: string): boolean =>
  typeof row.few_samples === "string" && row.few_samples.split(" ").includes(key);

const AMOUNT_TYPES = ["time", "count", "real"];

/** An amount, and the key of its percentage if that is shown. */
export interface Amount extends Column {
  percentKey?: string;
}

export function amountsOf(table: Table): Amount[] {
  return table.columns.flatMap((column, i) => {
    const next = table.columns[i + 1];
    if (column.is_hidden || !AMOUNT_TYPES.includes(column.type)) return [];
    return {
      ...column,
      percentKey: next?.type === "percent" && !next.is_hidden ? next.key : undefined,
    };
  });
}

/** The columns that say what a row is. */
export function labelsOf(table: Table): Column[] {
  return table.columns.filter(
    (column) =>
      (!column.is_hidden || column.key === "tiers") &&
      ![...AMOUNT_TYPES, "percent"].includes(column.type),
  );
}

/** The amount that the leading percentage is of. Without amounts, it is the first column. */
export function leadOf(table: Table): Column {
  const percent = table.columns.findIndex((column) => column.key === table.lead);
  return table.columns[Math.max(0, percent - 1)]!;
}
