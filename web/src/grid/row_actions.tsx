import type { JSX } from "preact";
import { embedded } from "../api/client";
import { textAt, type Row } from "../api/table";
import { FILTER_COLUMNS, filters, go, toFunction } from "../place";
import type { KeyMap } from "../widgets/keys";

/** What can be done with a row that is a value of `key`, by the keys that do it. */
export function actionsOn(key: string, row: Row | undefined): KeyMap {
  if (!row || embedded) return {};
  if (key === "function")
    return {
      Enter: () => go(toFunction("source", row)),
      c: () => go(toFunction("caller-callee", row)),
      f: () => go({ focus: row.function }),
    };
  const value =
    key === "source_line"
      ? `${row.source_file}:${row.source_line}`
      : textAt(row, FILTER_COLUMNS[key] ?? key);
  return { f: () => go({ filter: [...new Set([...filters(), `${key}=${value}`])] }) };
}

export function ActionButtons({ actions }: { actions: KeyMap }): JSX.Element {
  const titles = { Enter: "Source", c: "Callers and callees", f: "Filter" };
  return (
    <div class="actions">
      {Object.entries(titles).map(
        ([key, title]) =>
          actions[key] && (
            <button key={key} title={`Key: ${key}`} onClick={actions[key]}>
              {title}
            </button>
          ),
      )}
    </div>
  );
}
