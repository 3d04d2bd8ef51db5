import type { JSX } from "preact";
import type { Issue, Lane, Moment, Result, ThreadRow, Timeline } from "../api/types";
import { useAnswer } from "../api/use_answer";
import {
  formatAmount,
  formatCount,
  formatDuration,
  formatReading,
  sentence,
  shortName,
} from "../format";
import { selection } from "../place";
import { Swatch } from "../widgets/legend";
import { Tooltip, type Pointer } from "../widgets/tooltip";
import { spanAt } from "./paint";
import type { Scale } from "./scale";

export interface Spot extends Pointer {
  offsetX: number;
  offsetY: number;
}

function Frames({ names, most }: { names: string[]; most: number }): JSX.Element {
  return (
    <ol>
      {names.slice(0, most).map((name, i) => (
        <li key={i} class="cut">
          {shortName(name)}
        </li>
      ))}
    </ol>
  );
}

export function MomentTooltip({
  result,
  row,
  scale,
  at,
}: {
  result: Result;
  row: ThreadRow;
  scale: Scale;
  at: Spot;
}): JSX.Element | null {
  const pixel = `${scale.time(at.offsetX - 1).toFixed(9)}:${scale.time(at.offsetX + 1).toFixed(9)}`;
  const { answer } = useAnswer<Moment | null>("timeline/moment", {
    ...selection(result),
    "time-filter": pixel,
    "thread-id": row.id,
  });
  if (!answer) return null;
  const { state, start, end, task, sync_object, waker, stack, is_estimated } = answer;
  return (
    <Tooltip at={at}>
      <b>
        <Swatch colour={state} />
        {sentence(state)}
        {state !== "running" && ` for ${formatDuration(end - start)}`}
        {sync_object && `: ${sync_object}`}
      </b>
      <small>
        {row.name} {row.tid}, from {start.toFixed(6)} s{task && `, in the task ${task}`}
        {is_estimated && "; the stack is that of a similar wait"}
      </small>
      <Frames names={stack} most={8} />
      {waker && (
        <>
          <b>
            {waker.only_holds ? "Held by" : waker.is_inferred ? "Probably woken by" : "Woken by"}{" "}
            {waker.name} {waker.tid}
          </b>
          <Frames names={waker.stack} most={5} />
        </>
      )}
    </Tooltip>
  );
}

function IssueLines({ issue, start }: { issue: Issue; start: number }): JSX.Element {
  return (
    <>
      {issue.sizes && <small>{issue.sizes}</small>}
      {issue.bytes > 0 && <small>{formatAmount(issue.bytes, "bytes")}</small>}
      {issue.function && (
        <small>
          Issued {formatDuration(start - issue.time)} earlier in {shortName(issue.function)}
          {issue.source_line > 0 && `, line ${issue.source_line}`}; click to go there
        </small>
      )}
    </>
  );
}

/** Without a lane, of the use of CPUs. */
export function LaneTooltip({
  answer,
  lane,
  scale,
  at,
}: {
  answer: Timeline;
  lane?: Lane;
  scale: Scale;
  at: Spot;
}): JSX.Element | null {
  const time = scale.time(at.offsetX);
  const column = Math.floor(
    ((time - answer.begin) / (answer.end - answer.begin)) * answer.busy_cpus.length,
  );
  const reading = lane ? lane.readings?.[column] : answer.busy_cpus[column];
  const span = spanAt(lane, scale, at.offsetX);
  if (span)
    return (
      <Tooltip at={at}>
        <b>
          {span.name || lane?.title}
          {span.count > 1 && ` and ${formatCount(span.count - 1)} more`}
        </b>
        <small>
          {span.end > span.start
            ? `${span.count > 1 ? "within " : ""}${formatDuration(span.end - span.start)}, from`
            : "at"}{" "}
          {span.start.toFixed(6)} s
        </small>
        {span.issue && <IssueLines issue={span.issue} start={span.start} />}
      </Tooltip>
    );
  return typeof reading === "number" ? (
    <Tooltip at={at}>
      <b>{lane ? formatReading(reading, lane.unit) : `${reading.toFixed(2)} CPUs`}</b>
      <small>at {time.toFixed(6)} s</small>
    </Tooltip>
  ) : null;
}
