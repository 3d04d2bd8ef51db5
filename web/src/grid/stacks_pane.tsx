import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Parameters } from "../api/client";
import { leadOf, numberAt, rowsOf, textAt } from "../api/table";
import type { Table } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { baseName, counted, formatAmount, formatCount, formatPercent, shortName } from "../format";
import { link, toFunction } from "../place";
import { Label } from "./cells";
import type { KeyMap } from "../widgets/keys";
import { Swatch } from "../widgets/legend";
import { Failure } from "../widgets/status";
import { ActionButtons } from "./row_actions";

const MOST_STACKS = 20;

function Stacks({ table }: { table: Table }): JSX.Element {
  const [index, setIndex] = useState(0);
  const rows = rowsOf(table);
  const frames = rows.filter((row) => row.stack === index);
  const leaves = rows.filter((row, i) => row.stack !== rows[i - 1]?.stack);
  const [leaf] = frames;
  if (!leaf)
    return <p class="hint">No stack ends in this row: all its time is in what it calls.</p>;
  const lead = leadOf(table);
  return (
    <>
      <div class="stack-shares">
        {leaves.map((other, i) => (
          <button
            key={i}
            tabIndex={-1}
            aria-label={`Stack ${i + 1}`}
            aria-pressed={i === index}
            style={{ width: `${numberAt(other, table.lead)}%` }}
            onClick={() => setIndex(i)}
          />
        ))}
      </div>
      <div class="stack-pager">
        <span>
          <b>{formatPercent(numberAt(leaf, table.lead))}</b> of the row ·{" "}
          {formatAmount(numberAt(leaf, lead.key), lead.unit)}
        </span>
        <button
          class="icon"
          aria-label="Heavier stack"
          disabled={!index}
          onClick={() => setIndex(index - 1)}
        >
          ‹
        </button>
        <small>
          {index + 1} of {formatCount(leaves.length + table.rows_omitted)}
        </small>
        <button
          class="icon"
          aria-label="Lighter stack"
          disabled={index + 1 === leaves.length}
          onClick={() => setIndex(index + 1)}
        >
          ›
        </button>
      </div>
      <ol class="frames">
        {frames.map((frame, i) => (
          <li key={i}>
            <a
              href={link(toFunction("source", frame))}
              title={`${frame.function}\n${frame.module}, ${frame.kind}`}
            >
              <Swatch colour={textAt(frame, "kind")} />
              <Label name={shortName(textAt(frame, "function"))} />
              <small class="cut">
                {frame.source_line
                  ? `${baseName(textAt(frame, "source_file"))}:${frame.source_line}`
                  : frame.module}
              </small>
            </a>
          </li>
        ))}
        {frames.length < numberAt(leaf, "frames") && (
          <li class="hint">
            and {counted(numberAt(leaf, "frames") - frames.length, "outer frame")}
          </li>
        )}
      </ol>
    </>
  );
}

interface Props {
  title: string;
  direction: "roots" | "leaves";
  question: Parameters;
  actions: KeyMap;
}

export function StacksPane({ title, direction, question, actions }: Props): JSX.Element {
  const { answer, error, isStale } = useAnswer<Table>(`report/stacks-from-${direction}`, {
    ...question,
    limit: MOST_STACKS,
  });
  return (
    <aside class="stacks-pane" aria-label="Heaviest stacks" aria-busy={isStale}>
      <h2 class="cut" title={title}>
        {title}
      </h2>
      <ActionButtons actions={actions} />
      <h3>Heaviest stacks</h3>
      {error ? <Failure error={error} /> : answer && <Stacks key={answer} table={answer} />}
    </aside>
  );
}
