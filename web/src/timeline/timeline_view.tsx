import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Result, ThreadRow, Timeline } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { formatReading } from "../format";
import {
  adjust,
  filters,
  go,
  rangeOf,
  selection,
  setting,
  textOfRange,
  toFunction,
  toggleFilter,
  type Range,
} from "../place";
import { Canvas, type Painter } from "../widgets/canvas";
import { Toggle } from "../widgets/controls";
import { useKeys } from "../widgets/keys";
import { Legend } from "../widgets/legend";
import { Failure } from "../widgets/status";
import { useViewport } from "../widgets/viewport";
import {
  cpusInSight,
  mostOf,
  paintArea,
  paintIssue,
  paintLane,
  paintSelection,
  paintThread,
  paintTicks,
  paintWake,
  ROW_HEIGHT,
  spanAt,
  STATES,
} from "./paint";
import { Scale, zoomed } from "./scale";
import { StackChart } from "./stack_chart";
import { LaneTooltip, MomentTooltip, type Spot } from "./tooltips";
import { useSelection } from "./use_selection";

const LABELS_WIDTH = 220;
const AXIS_HEIGHT = 22;
const CPU_HEIGHT = 48;
/** Rows are fetched in steps of this many, so that most scrolling needs no request. */
const ROW_STEP = 16;
/** More arrows than this hide the rows, and then only those of the row under the pointer show. */
const MOST_ARROWS = 80;
/** More lanes than this get most of the room. */
const MANY_LANES = 10;

function RowLabel({ row }: { row: ThreadRow }): JSX.Element {
  if (!row.id)
    return (
      <div class="process">
        <b class="cut">{row.name}</b>
        <small>PID {row.pid}</small>
      </div>
    );
  const filter = `thread=${row.tid}`;
  const isCharted = setting("stacks") === String(row.id);
  return (
    <div class={row.is_chosen ? "thread" : "thread is-unchosen"}>
      <input
        type="checkbox"
        aria-label={`Filter by ${row.name} ${row.tid}`}
        checked={filters().includes(filter)}
        onChange={() => toggleFilter(filter)}
      />
      <button
        class="cut"
        title="Its stacks over time"
        aria-pressed={isCharted}
        onClick={() => go({ stacks: isCharted ? undefined : row.id })}
      >
        {row.name}
      </button>
      <small>{row.tid}</small>
    </div>
  );
}

export function TimelineView({ result }: { result: Result }): JSX.Element {
  const { ref, width: outerWidth, height, top } = useViewport();
  const [overLanes, setOverLanes] = useState<Spot>();
  const [overRows, setOverRows] = useState<Spot>();
  const whole = { begin: result.begin, end: Math.max(result.end, result.begin + 1e-3) };
  const sight = rangeOf("zoom", whole) ?? whole;
  const width = Math.max(1, outerWidth - LABELS_WIDTH);
  const scale = new Scale(sight, width);
  const firstRow = Math.floor(top / ROW_HEIGHT / ROW_STEP) * ROW_STEP;
  const rowsWanted = (Math.ceil(innerHeight / ROW_HEIGHT / ROW_STEP) + 1) * ROW_STEP;
  const { answer, error } = useAnswer<Timeline>(
    "timeline/rows",
    outerWidth
      ? {
          ...selection(result),
          "time-filter": textOfRange(sight),
          columns: Math.min(width, 4096),
          "first-row": firstRow,
          rows: Math.min(rowsWanted, 200),
        }
      : undefined,
  );
  const { range, handlers } = useSelection(scale, whole);

  const show = (next: Range): void =>
    adjust({
      zoom: next.end - next.begin < whole.end - whole.begin ? textOfRange(next) : undefined,
    });
  const zoom =
    (factor: number, shift = 0, x = (overRows ?? overLanes)?.offsetX ?? width / 2) =>
    (): void =>
      show(zoomed(sight, whole, factor, scale.time(x), shift));
  const zoomToSelection = range && ((): void => go({ zoom: textOfRange(range) }));
  const zoomOut = (): void => go({ zoom: undefined });
  useKeys({
    w: zoom(0.5),
    s: zoom(2),
    a: zoom(1, -0.25),
    d: zoom(1, 0.25),
    z: zoomToSelection,
    x: () => go({ "time-filter": textOfRange(sight) }),
    Escape: zoomOut,
  });
  const onWheel = (event: WheelEvent): void => {
    const across = event.shiftKey
      ? event.deltaX + event.deltaY
      : Math.abs(event.deltaX) > Math.abs(event.deltaY)
        ? event.deltaX
        : 0;
    if (!event.ctrlKey && !event.metaKey && !across) return;
    event.preventDefault();
    const x = event.clientX - ref.current!.getBoundingClientRect().left - LABELS_WIDTH;
    (across
      ? zoom(1, across / width)
      : zoom(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 100), 0, x))();
  };

  const lanes = answer?.lanes ?? [];
  const rowAt = (spot: Spot | undefined): ThreadRow | undefined =>
    spot && answer?.rows[Math.floor((spot.offsetY + top) / ROW_HEIGHT) - answer.first_row];
  const hovered = rowAt(overRows);
  const laneAt = (spot: Spot | undefined): number =>
    spot ? Math.floor((spot.offsetY - AXIS_HEIGHT - CPU_HEIGHT) / ROW_HEIGHT) : -1;
  const laneIndex = laneAt(overLanes);
  const pointed = spanAt(lanes[laneIndex], scale, overLanes?.offsetX ?? 0);
  const clickLane = (event: PointerEvent): void => {
    const issue = spanAt(lanes[laneAt(event)], scale, event.offsetX)?.issue;
    go(
      issue?.function
        ? { ...toFunction("source", { ...issue }), metric: "device_time" }
        : { "time-filter": undefined },
    );
  };
  const paintLanes = (painter: Painter): void => {
    paintTicks(painter, scale, AXIS_HEIGHT / 2);
    if (!answer) return;
    paintArea(painter, scale, answer, answer.busy_cpus, {
      y: AXIS_HEIGHT + 2,
      height: CPU_HEIGHT - 2,
      most: cpusInSight(answer),
      fill: "cpu",
    });
    lanes.forEach((lane, i) =>
      paintLane(painter, scale, answer, lane, AXIS_HEIGHT + CPU_HEIGHT + i * ROW_HEIGHT),
    );
    if (pointed)
      paintIssue(
        painter,
        scale,
        pointed,
        painter.height,
        AXIS_HEIGHT + CPU_HEIGHT + laneIndex * ROW_HEIGHT,
      );
    paintSelection(painter, scale, range);
  };
  const paintRows = (painter: Painter): void => {
    paintTicks(painter, scale);
    if (!answer) return;
    answer.rows.forEach((row, i) => {
      const y = (answer.first_row + i) * ROW_HEIGHT - top;
      if (y < -ROW_HEIGHT || y > height) return;
      painter.pen.globalAlpha = row.id && !row.is_chosen ? 0.25 : 1;
      painter.pen.fillStyle = painter.colour("raised");
      if (row.id) paintThread(painter, scale, answer, row, y);
      else painter.pen.fillRect(0, y, width, ROW_HEIGHT);
    });
    painter.pen.globalAlpha = 1;
    const wakes =
      answer.wakes.length <= MOST_ARROWS
        ? answer.wakes
        : answer.wakes.filter(({ row }) => answer.rows[row - answer.first_row] === hovered);
    if (!setting("no-arrows")) for (const wake of wakes) paintWake(painter, scale, wake, top);
    if (pointed?.issue)
      paintIssue(painter, scale, pointed, (pointed.issue.row + 0.45) * ROW_HEIGHT - top);
    paintSelection(painter, scale, range);
  };
  const pointing = (
    setSpot: (spot: Spot | undefined) => void,
    onClick?: (event: PointerEvent) => void,
  ): JSX.DOMAttributes<HTMLCanvasElement> => ({
    ...handlers(onClick),
    onPointerMove: (event) => {
      handlers().onPointerMove(event);
      setSpot(event);
    },
    onPointerLeave: () => setSpot(undefined),
  });
  const charted = answer?.rows.find(({ id }) => String(id) === setting("stacks"));

  return (
    <main class="timeline" onWheel={onWheel}>
      <div class="toolbar">
        <button aria-label="Zoom in" title="Key: w" onClick={zoom(0.5)}>
          +
        </button>
        <button aria-label="Zoom out" title="Key: s" onClick={zoom(2)}>
          −
        </button>
        <button disabled={!range} onClick={zoomToSelection}>
          Zoom to selection
        </button>
        <button disabled={!setting("zoom")} onClick={zoomOut}>
          Reset zoom
        </button>
        {result.has_waits && <Toggle label="Hide wakers" name="no-arrows" />}
        <span class="hint cut">Drag to select a time. Click a row for its stacks.</span>
        <span class="spacer" />
        <Legend names={result.has_waits ? [...STATES, "critical"] : ["running"]} />
      </div>
      {error && <Failure error={error} />}
      <section class={lanes.length > MANY_LANES ? "lanes are-many" : "lanes"}>
        <div class="labels">
          <div class="cpu-label">
            <b>{result.has_cpu_time ? "CPU use" : "CPU use is not sampled"}</b>
            {answer && result.has_cpu_time && <small>0 to {cpusInSight(answer)}</small>}
          </div>
          {lanes.map((lane, i) => (
            <div key={i} class="lane">
              <span class="cut">{lane.title}</span>
              {lane.readings && (
                <small title="The peak in sight">
                  {formatReading(mostOf(lane.readings), lane.unit.replace(/^(?!bytes).*\//, "/"))}
                </small>
              )}
            </div>
          ))}
        </div>
        <Canvas
          width={width}
          height={AXIS_HEIGHT + CPU_HEIGHT + lanes.length * ROW_HEIGHT}
          paint={paintLanes}
          role="img"
          aria-label="CPU use and markers"
          {...pointing(setOverLanes, clickLane)}
        />
      </section>
      <div class="threads" ref={ref} tabIndex={0} role="group" aria-label="Threads">
        <section style={{ height: Math.max(height, (answer?.row_count ?? 0) * ROW_HEIGHT) }}>
          <div class="labels" style={{ paddingTop: (answer?.first_row ?? 0) * ROW_HEIGHT }}>
            {answer?.rows.map((row, i) => (
              <RowLabel key={answer.first_row + i} row={row} />
            ))}
            {answer?.row_count === 0 && <p class="hint">No thread has samples here.</p>}
          </div>
          <Canvas
            width={width}
            height={height}
            paint={paintRows}
            role="img"
            aria-label="What each thread did"
            {...pointing(setOverRows, (event) => go({ stacks: rowAt(event)?.id || undefined }))}
          />
        </section>
      </div>
      {setting("stacks") && outerWidth > 0 && (
        <StackChart
          result={result}
          threadId={setting("stacks")}
          threadName={charted ? `${charted.name} ${charted.tid}` : "Thread"}
          scale={scale}
        />
      )}
      {overRows && hovered && hovered.id > 0 && (
        <MomentTooltip key={hovered.id} result={result} row={hovered} scale={scale} at={overRows} />
      )}
      {overLanes && answer && (
        <LaneTooltip answer={answer} lane={lanes[laneIndex]} scale={scale} at={overLanes} />
      )}
    </main>
  );
}
