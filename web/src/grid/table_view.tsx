import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { embedded } from "../api/client";
import { amountsOf, labelsOf, leadOf, rowsOf } from "../api/table";
import type { Result, Table } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { counted, sentence } from "../format";
import { selection, setting } from "../place";
import { Failure, NoSamples, Notes } from "../widgets/status";
import { describe } from "./cells";
import { FlatGrid } from "./flat_grid";
import { actionsOn } from "./row_actions";
import { StacksPane } from "./stacks_pane";

const MOST_ROWS = 2000;

/** Any report, from its columns alone. */
export function TableView({ result, name }: { result: Result; name: string }): JSX.Element {
  const [current, setCurrent] = useState(0);
  const { answer, error, isStale } = useAnswer<Table>(`report/${name}`, {
    ...selection(result),
    sort: setting("sort"),
    limit: MOST_ROWS,
  });
  const rows = useMemo(() => (answer ? rowsOf(answer) : []), [answer]);
  const row = rows[current];
  const isOfFunctions =
    !embedded && answer && labelsOf(answer)[0]?.key === "function" && amountsOf(answer).length > 0;
  const actions = isOfFunctions ? actionsOn("function", row) : {};
  const purpose = result.reports.find((report) => report.name === name)?.purpose ?? "";
  return (
    <main aria-busy={isStale}>
      <div class="toolbar">
        <b class="cut">{answer?.title}</b>
        <span class="hint">{sentence(purpose)}</span>
      </div>
      {error ? (
        <Failure error={error} />
      ) : (
        answer &&
        (rows.length ? (
          <div class="split">
            <FlatGrid
              table={answer}
              rows={rows}
              current={current}
              onSelect={setCurrent}
              keys={actions}
              spreadsLabels={!isOfFunctions}
            />
            {isOfFunctions && row && (
              <StacksPane
                title={describe(answer, row).name}
                direction="leaves"
                actions={actions}
                question={{
                  ...selection(result),
                  metric: leadOf(answer).key.replace(/_total$/, ""),
                  trail: row.id,
                }}
              />
            )}
          </div>
        ) : (
          <NoSamples />
        ))
      )}
      {answer && rows.length > 0 && (
        <Notes
          notes={[
            ...(answer.rows_omitted
              ? [`Not shown: ${counted(answer.rows_omitted, "further row")}.`]
              : []),
            ...answer.notes,
          ]}
        />
      )}
    </main>
  );
}
