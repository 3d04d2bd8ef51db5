import type { JSX } from "preact";
import type { Result, Timeline } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { go, selection } from "../place";
import { Canvas, type Painter } from "../widgets/canvas";
import { useViewport } from "../widgets/viewport";
import { cpusInSight, paintArea, paintSelection, paintTicks } from "./paint";
import { Scale } from "./scale";
import { useSelection } from "./use_selection";

/** The use of CPUs over the whole run, above every view, to pick a time from. */
export function Overview({ result }: { result: Result }): JSX.Element {
  const { ref, width, height } = useViewport();
  const scale = new Scale(result, width);
  const { answer } = useAnswer<Timeline>(
    "timeline/rows",
    width
      ? { ...selection(result), "time-filter": undefined, columns: Math.ceil(width / 2), rows: 0 }
      : undefined,
  );
  const { range, handlers } = useSelection(scale, result);
  const paint = (painter: Painter): void => {
    if (!answer || result.end <= result.begin) return;
    paintTicks(painter, scale, 9);
    paintArea(painter, scale, answer, answer.busy_cpus, {
      y: 17,
      height: height - 17,
      most: cpusInSight(answer),
      fill: "cpu",
    });
    paintSelection(painter, scale, range);
  };
  return (
    <div
      class="overview"
      ref={ref}
      title="CPU use over time. Drag to select a range, and click to drop it."
    >
      <Canvas
        width={width}
        height={height}
        paint={paint}
        role="img"
        aria-label="CPU use over time"
        {...handlers(() => go({ "time-filter": undefined }))}
      />
    </div>
  );
}
