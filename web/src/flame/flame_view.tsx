import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { embedded } from "../api/client";
import { textAt } from "../api/table";
import type { Result, Table } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { formatPercent } from "../format";
import { go, metricOf, question, setting } from "../place";
import { Search, Toggle } from "../widgets/controls";
import { useKeys } from "../widgets/keys";
import { Legend } from "../widgets/legend";
import { Empty, Failure, NoSamples, Notes } from "../widgets/status";
import { FlameGraph, ResetZoom } from "./flame_graph";
import { framesOf } from "./layout";

const KINDS = ["native", "system", "managed", "interpreted", "inlined", "kernel"];
/** About what a screen can tell apart. A zoom fetches the detail beneath. */
const DETAIL = { limit: 6000, "min-percent": 0.04 };

export function FlameView({ result }: { result: Result }): JSX.Element {
  const route = setting("inverted") ? "report/bottom-up" : "report/top-down";
  const addsUp = result.metrics.find(({ key }) => key === metricOf(result))?.adds_up ?? true;
  const { answer, error, isStale } = useAnswer<Table>(
    route,
    addsUp ? { ...question(result), ...DETAIL, trail: setting("trail") } : undefined,
  );
  const found = useAnswer<Table>(
    "report/top-down",
    setting("search") && !embedded
      ? { ...question(result), search: setting("search"), limit: 1 }
      : undefined,
  );
  const frames = useMemo(() => answer && framesOf(answer), [answer]);
  useKeys({
    i: embedded
      ? undefined
      : () => go({ inverted: setting("inverted") ? undefined : "on", trail: undefined }),
  });
  const kinds = new Set(frames?.map(({ row }) => textAt(row, "kind")));
  return (
    <main aria-busy={isStale}>
      <div class="toolbar">
        <Search placeholder="Search by function" />
        {!embedded && <Toggle label="Invert" name="inverted" alsoClears="trail" />}
        <ResetZoom />
        {found.answer && (
          <span class="found">{formatPercent(found.answer.found_percent)} in or under matches</span>
        )}
        <span class="spacer" />
        <Legend names={KINDS.filter((kind) => kinds.has(kind))} />
      </div>
      {!addsUp ? (
        <Empty title="This metric has no flame graph">
          Its values do not add up. Choose another.
        </Empty>
      ) : error ? (
        <Failure error={error} />
      ) : (
        answer &&
        frames &&
        (frames.length > 1 ? (
          <>
            <FlameGraph table={answer} frames={frames} />
            <Notes notes={answer.notes} />
          </>
        ) : (
          <NoSamples />
        ))
      )}
    </main>
  );
}
