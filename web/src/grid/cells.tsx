import type { JSX } from "preact";
import { embedded } from "../api/client";
import { isRough, labelsOf, numberAt, textAt, type Amount, type Row } from "../api/table";
import type { Column, Table } from "../api/types";
import { baseName, formatDuration, formatOf, shortName } from "../format";
import { go } from "../place";

export function labelText(column: Column, row: Row): string {
  const text = textAt(row, column.key);
  return column.type === "function"
    ? shortName(text)
    : column.type === "path"
      ? baseName(text)
      : text;
}

/** What a row is called, and what else its table tells of it. */
export function describe(
  table: Table,
  row: Row,
): { name: string; fullName: string; details: string } {
  const [first, ...rest] = labelsOf(table);
  if (first?.type === "path" && rest[0]?.key === "source_line")
    return {
      name: `${labelText(first, row)}:${row.source_line}`,
      fullName: textAt(row, first.key),
      details: "",
    };
  const details = rest.map(
    (column) => (column.type === "number" ? `${column.title} ` : "") + labelText(column, row),
  );
  return {
    name: first ? labelText(first, row) : "",
    fullName: first ? textAt(row, first.key) : "",
    details: details.filter(Boolean).join(" · "),
  };
}

const PACKAGE = /^(?:[a-z][a-z\d]*\.){2,}(?=[A-Z])|^(?:[A-Z]\w*\.){2,}(?=\w+\.\w)/;

/** Where room is short, a method's package goes before its own name does. */
export function Label({ name, class: kind = "" }: { name: string; class?: string }): JSX.Element {
  const prefix = PACKAGE.exec(name)?.[0] ?? "";
  return (
    <span class={`label ${kind}`}>
      {prefix && <span class="package cut">{prefix}</span>}
      <span class="cut">{name.slice(prefix.length)}</span>
    </span>
  );
}

const format = (amount: Amount, value: number): string =>
  amount.is_duration && amount.unit === "s"
    ? formatDuration(value)
    : formatOf(amount)(value, amount.unit);

export function AmountCell({
  amount,
  row,
  isLead,
}: {
  amount: Amount;
  row: Row;
  isLead?: boolean;
}): JSX.Element {
  const value = row[amount.key];
  const percent = amount.percentKey ? numberAt(row, amount.percentKey) : undefined;
  return (
    <span
      role="gridcell"
      data-key={amount.key}
      class={`${amountClass(amount)} ${value ? "" : "is-zero"}`}
    >
      {value !== undefined && (
        <span
          class="value"
          title={isRough(row, amount.key) ? "It rests on few samples" : undefined}
        >
          {isRough(row, amount.key) && "~"}
          {value || amount.type === "real" ? format(amount, Number(value)) : "–"}
        </span>
      )}
      {value !== undefined && percent !== undefined && (
        <>
          <span class="percent">
            {value
              ? formatOf(amount)(percent || Math.sign(Number(value)) * Number.MIN_VALUE, "%")
              : ""}
          </span>
          <span class={isLead ? "bar is-lead" : "bar"}>
            <i style={{ width: `${Math.min(Math.abs(percent), 100)}%` }} />
          </span>
        </>
      )}
    </span>
  );
}

interface HeadingProps {
  title: string;
  class: string;
  isSorted: boolean;
  isAscending?: boolean;
  /** What a click sorts by. An exported file cannot sort. */
  sort: string;
}

export function Heading({
  title,
  class: kind,
  isSorted,
  isAscending,
  sort,
}: HeadingProps): JSX.Element {
  return (
    <span
      role="columnheader"
      class={kind}
      aria-sort={isSorted ? (isAscending ? "ascending" : "descending") : undefined}
    >
      {embedded ? title : <button onClick={() => go({ sort })}>{title}</button>}
    </span>
  );
}

export const amountClass = (amount: Amount): string =>
  amount.percentKey ? "amount with-share" : amount.title.length > 12 ? "amount is-wide" : "amount";
