import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Parameters } from "../api/client";
import { rowsOf, textAt } from "../api/table";
import type { Library, Result, Table } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { FlameGraph, ResetZoom } from "../flame/flame_graph";
import { framesOf } from "../flame/layout";
import { counted } from "../format";
import { FlatGrid } from "../grid/flat_grid";
import { go, question, setting, settings } from "../place";
import { Choice, Search, Toggle } from "../widgets/controls";
import { Legend } from "../widgets/legend";
import { Empty, Failure, Notes } from "../widgets/status";
import { RunPicker } from "./run_picker";

const OF_GRID = { limit: 2000 };
const OF_FLAME_GRAPH = { limit: 20000, "min-percent": 0.005 };

function Grid({ table }: { table: Table }): JSX.Element {
  const [current, setCurrent] = useState(0);
  const rows = useMemo(() => rowsOf(table), [table]);
  return (
    <FlatGrid
      table={table}
      rows={rows}
      current={current}
      onSelect={setCurrent}
      keys={{}}
      classOf={(row) => `is-${textAt(row, "verdict")}`}
    />
  );
}

/** A box is as wide as its amount after, and has the colour of its change. */
function Difference({ table }: { table: Table }): JSX.Element {
  const frames = useMemo(() => framesOf(table), [table]);
  return <FlameGraph table={table} frames={frames} />;
}

/** The open result is what came after. */
export function CompareView({ result }: { result: Result }): JSX.Element {
  const library = useAnswer<Library>("results", {}).answer;
  const [before, after] = [settings("before"), [result.name, ...settings("after")]];
  const isFlame = setting("as") === "flame-graph";
  const parameters: Parameters = {
    ...question(result),
    result: undefined,
    ...(setting("swapped") ? { before: after, after: before } : { before, after }),
    ...(isFlame
      ? OF_FLAME_GRAPH
      : { ...OF_GRID, "group-by": setting("group-by"), sort: setting("sort") }),
  };
  const { answer, error, isStale } = useAnswer<Table>(
    isFlame ? "compare/tree" : "compare/rows",
    before.length ? parameters : undefined,
  );
  const offered = (library?.results ?? [])
    .filter(({ name, problem }) => !problem && !before.includes(name) && !after.includes(name))
    .map(({ name }) => name);
  const isTree = answer?.columns[0]?.key === "depth";
  return (
    <main aria-busy={isStale}>
      <div class="toolbar">
        <RunPicker label="Before" side="before" offered={offered} />
        <RunPicker label="After" side="after" fixed={result.name} offered={offered} />
        <Toggle label="Swap" name="swapped" alsoClears="trail" />
        <Toggle label="Flame graph" name="as" value="flame-graph" alsoClears="trail" />
        {isFlame ? (
          <>
            <Search placeholder="Search by function" />
            <ResetZoom />
            <span class="spacer" />
            <Legend names={["grew", "shrank", "noise"]} />
          </>
        ) : (
          <Choice
            label="Group by"
            value={setting("group-by") || "function"}
            options={result.keys.map(({ key, title }) => [key, title])}
            onChoose={(key) => go({ "group-by": key, sort: undefined })}
          />
        )}
      </div>
      {!before.length ? (
        <Empty title="Choose what came before">
          {offered.length
            ? "With several runs a side, their spread counts as noise too."
            : "There is no other result in the folder where attune gui was started."}
        </Empty>
      ) : error ? (
        <Failure error={error} />
      ) : (
        answer && (
          <>
            <p class="headline">{answer.title}</p>
            {isTree ? <Difference table={answer} /> : <Grid table={answer} />}
            <Notes
              notes={[
                ...(isTree ? ["What is gone has no width; Swap shows it."] : []),
                ...(answer.rows_omitted && !isTree
                  ? [`Not shown: ${counted(answer.rows_omitted, "further row")}.`]
                  : []),
                ...answer.notes,
              ]}
            />
          </>
        )
      )}
    </main>
  );
}
