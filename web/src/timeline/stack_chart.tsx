import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { numberAt, rowsOf, textAt, type Row } from "../api/table";
import type { Result, Table } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { formatDuration } from "../format";
import { go, selection, textOfRange, toFunction } from "../place";
import { Canvas, type Painter } from "../widgets/canvas";
import { FRAME_HEIGHT, paintFrame } from "../widgets/frame_box";
import { Tooltip } from "../widgets/tooltip";
import { paintTicks } from "./paint";
import type { Scale } from "./scale";
import type { Spot } from "./tooltips";

interface Props {
  result: Result;
  threadId: string;
  threadName: string;
  scale: Scale;
}

/** One thread's stacks over time, on the timeline's own scale. */
export function StackChart({ result, threadId, threadName, scale }: Props): JSX.Element {
  const [at, setAt] = useState<Spot>();
  const { answer, error } = useAnswer<Table>("timeline/stacks", {
    ...selection(result),
    "time-filter": textOfRange(scale.range),
    "thread-id": threadId,
    columns: Math.ceil(scale.width / 2),
  });
  const boxes = useMemo(() => (answer ? rowsOf(answer) : []), [answer]);
  const left = (box: Row): number => Math.max(0, scale.x(numberAt(box, "start_time")));
  const right = (box: Row): number => Math.min(scale.width, scale.x(numberAt(box, "end_time")));
  const hovered =
    at &&
    boxes.find(
      (box) =>
        box.depth === Math.floor(at.offsetY / FRAME_HEIGHT) &&
        at.offsetX >= left(box) &&
        at.offsetX < right(box),
    );
  const levels = boxes.reduce((most, box) => Math.max(most, numberAt(box, "depth") + 1), 1);
  const paint = (painter: Painter): void => {
    paintTicks(painter, scale);
    for (const box of boxes)
      if (right(box) > left(box))
        paintFrame(painter, {
          name: textAt(box, "function"),
          kind: textAt(box, "kind"),
          x: left(box),
          y: numberAt(box, "depth") * FRAME_HEIGHT,
          width: right(box) - left(box),
          isOutlined: box === hovered,
        });
  };
  return (
    <section class="stack-chart" aria-label="Stacks over time">
      <div class="labels">
        <div>
          <b class="cut">{threadName}</b>
          <button
            class="icon"
            aria-label="Close the stacks"
            onClick={() => go({ stacks: undefined })}
          >
            ×
          </button>
        </div>
        <p class="hint">
          {error?.message ??
            (answer && !boxes.length
              ? "It has no samples in this range."
              : ["Stacks over time.", ...(answer?.notes ?? [])].join(" "))}
        </p>
      </div>
      <Canvas
        width={scale.width}
        height={levels * FRAME_HEIGHT}
        paint={paint}
        onPointerMove={setAt}
        onPointerLeave={() => setAt(undefined)}
        onDblClick={() => hovered && go(toFunction("source", hovered))}
      />
      {hovered && (
        <Tooltip at={at}>
          <b>{hovered.function}</b>
          <small>
            {hovered.kind}, for about{" "}
            {formatDuration(numberAt(hovered, "end_time") - numberAt(hovered, "start_time"))}
          </small>
        </Tooltip>
      )}
    </section>
  );
}
