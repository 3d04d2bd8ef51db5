import type { JSX } from "preact";
import { embedded } from "../api/client";
import { amountsOf, labelsOf, leadOf, type Row } from "../api/table";
import type { Column, Table } from "../api/types";
import { setting } from "../place";
import { listKeys, type KeyMap } from "../widgets/keys";
import { VirtualList } from "../widgets/virtual_list";
import { AmountCell, amountClass, describe, Heading, Label, labelText } from "./cells";

interface Props {
  title?: string;
  table: Table;
  rows: Row[];
  current: number;
  onSelect: (index: number) => void;
  keys: KeyMap;
  /** Gives every label a column, where the first would have the others as its details. */
  spreadsLabels?: boolean;
  classOf?: (row: Row) => string;
}

function labelClass({ key, type }: Column): string {
  return type === "number" || type === "address"
    ? "short"
    : key === "source_text" || key === "instruction"
      ? "name is-code"
      : "name is-narrow";
}

export function FlatGrid({
  title,
  table,
  rows,
  current,
  onSelect,
  keys,
  spreadsLabels,
  classOf,
}: Props): JSX.Element {
  const amounts = amountsOf(table);
  const labels = labelsOf(table).slice(0, spreadsLabels ? undefined : 1);
  const sorted = setting("sort") || leadOf(table).key;
  const header = (
    <>
      {labels.map((label) => (
        <Heading
          key={label.key}
          title={title ?? label.title}
          class={spreadsLabels ? labelClass(label) : "name"}
          isSorted={sorted === label.key}
          isAscending
          sort={label.key}
        />
      ))}
      {amounts.map((amount) => (
        <Heading
          key={amount.key}
          title={amount.title}
          class={amountClass(amount)}
          isSorted={sorted === amount.key && !embedded}
          sort={amount.key}
        />
      ))}
    </>
  );
  const row = (index: number): JSX.Element => {
    const cells = rows[index]!;
    const { name, fullName, details } = describe(table, cells);
    return (
      <div
        key={index}
        class={classOf ? `row ${classOf(cells)}` : "row"}
        role="row"
        aria-selected={index === current}
        onClick={() => onSelect(index)}
        onDblClick={keys.Enter}
      >
        {spreadsLabels ? (
          labels.map((label) => (
            <span key={label.key} role="gridcell" class={labelClass(label)}>
              <span class="label cut">{labelText(label, cells)}</span>
            </span>
          ))
        ) : (
          <span class="name" role="gridcell" title={fullName}>
            <Label name={name} />
            <small class="details cut">{details}</small>
          </span>
        )}
        {amounts.map((amount) => (
          <AmountCell
            key={amount.key}
            amount={amount}
            row={cells}
            isLead={amount.percentKey === table.lead}
          />
        ))}
      </div>
    );
  };
  return (
    <VirtualList
      label={title ?? "Rows"}
      role="grid"
      count={rows.length}
      header={header}
      row={row}
      current={current}
      keys={{ ...listKeys(current, rows.length, onSelect), ...keys }}
    />
  );
}
