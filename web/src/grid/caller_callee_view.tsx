import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Parameters } from "../api/client";
import { rowsOf, type Row } from "../api/table";
import type { Result, Table } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { counted, shortName } from "../format";
import { adjust, go, metricOf, question, setting, toFunction } from "../place";
import { Search } from "../widgets/controls";
import { Failure, NoSamples, Notes } from "../widgets/status";
import { FlatGrid } from "./flat_grid";
import { ActionButtons, actionsOn } from "./row_actions";

const MOST_ROWS = 1000;

const centredOn = (row: Row): Parameters => ({ function: row.function, "function-id": row.id });

function Neighbours({
  title,
  table,
  relation,
}: {
  title: string;
  table: Table;
  relation: string;
}): JSX.Element {
  const rows = useMemo(() => rowsOf(table).filter((row) => row.relation === relation), [table]);
  const [current, setCurrent] = useState(-1);
  const row = rows[current];
  return (
    <section>
      <FlatGrid
        title={title}
        table={table}
        rows={rows}
        current={current}
        onSelect={setCurrent}
        keys={{
          ...actionsOn("function", row),
          c: row && (() => go(centredOn(row))),
          " ": row && (() => go(centredOn(row))),
        }}
      />
      {!rows.length && (
        <p class="hint none">
          {relation === "caller" ? "Stacks start here." : "It was never sampled in a call."}
        </p>
      )}
      {row && (
        <div class="actions floating">
          <button onClick={() => go(centredOn(row))}>Centre on it</button>
          <button onClick={() => go(toFunction("source", row))}>Source</button>
        </div>
      )}
    </section>
  );
}

export function CallerCalleeView({ result }: { result: Result }): JSX.Element {
  const sort = setting("sort");
  const functions = useAnswer<Table>("report/hotspots", {
    ...question(result),
    sort: sort || `${metricOf(result)}_total`,
    search: setting("search"),
    limit: MOST_ROWS,
  });
  const relations = useAnswer<Table>("report/caller-callee", {
    ...question(result),
    sort,
    function: setting("function"),
    "function-id": setting("function-id"),
    limit: MOST_ROWS,
  });
  const rows = useMemo(
    () => (functions.answer ? rowsOf(functions.answer) : []),
    [functions.answer],
  );
  const centre =
    relations.answer && rowsOf(relations.answer).find((row) => row.relation === "self");
  const id = Number(setting("function-id") || centre?.id);
  const current = rows.findIndex((row) => row.id === id);
  const omitted = (functions.answer?.rows_omitted ?? 0) + (relations.answer?.rows_omitted ?? 0);
  return (
    <main aria-busy={functions.isStale}>
      <div class="toolbar">
        <Search placeholder="Search by function" />
        <span class="spacer" />
        {centre && (
          <>
            <b class="cut" title={relations.answer?.title}>
              {shortName(String(centre.function))}
            </b>
            <ActionButtons actions={{ ...actionsOn("function", centre), c: undefined }} />
          </>
        )}
      </div>
      <div class="split butterfly">
        {functions.error ? (
          <Failure error={functions.error} />
        ) : (
          functions.answer &&
          (rows.length ? (
            <FlatGrid
              table={functions.answer}
              rows={rows}
              current={current}
              onSelect={(i) => adjust(centredOn(rows[i]!))}
              keys={actionsOn("function", rows[current])}
            />
          ) : (
            <NoSamples />
          ))
        )}
        <div class="neighbours" key={relations.answer} aria-busy={relations.isStale}>
          {relations.error ? (
            <Failure error={relations.error} />
          ) : (
            relations.answer && (
              <>
                <Neighbours title="Callers" table={relations.answer} relation="caller" />
                <Neighbours title="Callees" table={relations.answer} relation="callee" />
              </>
            )
          )}
        </div>
      </div>
      <Notes
        notes={[
          ...(omitted
            ? [`Not shown: ${counted(omitted, "lighter function")}. The search finds them.`]
            : []),
          ...(functions.answer?.notes ?? []),
        ]}
      />
    </main>
  );
}
