import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { amountsOf, numberAt, textAt } from "../api/table";
import type { Table } from "../api/types";
import { formatOf, shortName } from "../format";
import { actionsOn } from "../grid/row_actions";
import { go, setting } from "../place";
import { Canvas, type Painter } from "../widgets/canvas";
import { FRAME_HEIGHT, paintFrame } from "../widgets/frame_box";
import { handleKeys } from "../widgets/keys";
import { Tooltip, type Pointer } from "../widgets/tooltip";
import { useViewport } from "../widgets/viewport";
import { frameAtTrail, trailOf, type Frame } from "./layout";

const NARROWEST = 0.4;

function Figures({ table, frame }: { table: Table; frame: Frame }): JSX.Element {
  return (
    <>
      {amountsOf(table)
        .filter(({ key, percentKey }) => percentKey && key in frame.row)
        .map((amount) => (
          <span key={amount.key} class="figure">
            {amount.title} <b>{formatOf(amount)(numberAt(frame.row, amount.key), amount.unit)}</b>{" "}
            {formatOf(amount)(numberAt(frame.row, amount.percentKey!), "%")}
          </span>
        ))}
    </>
  );
}

export function ResetZoom(): JSX.Element {
  return (
    <button disabled={!setting("trail")} onClick={() => go({ trail: undefined })}>
      Reset zoom
    </button>
  );
}

export function FlameGraph({ table, frames }: { table: Table; frames: Frame[] }): JSX.Element {
  const { ref, width, height, top } = useViewport();
  const [hover, setHover] = useState<{ frame: Frame; at: Pointer }>();
  const [cursorTrail, setCursorTrail] = useState<string>();
  const zoomed = frameAtTrail(frames[0]!, setting("trail"));
  const cursor = cursorTrail === undefined ? zoomed : frameAtTrail(frames[0]!, cursorTrail);
  const search = setting("search").toLowerCase();
  const scale = width / zoomed.weight;
  const left = (frame: Frame): number => Math.max(0, (frame.start - zoomed.start) * scale);
  const right = (frame: Frame): number =>
    Math.min(width, (frame.start + frame.weight - zoomed.start) * scale);
  const shown = frames.filter((frame) => right(frame) - left(frame) >= NARROWEST);
  const depth = shown.reduce((deepest, frame) => Math.max(deepest, frame.depth), 0);

  useLayoutEffect(() => {
    const box = ref.current!;
    const y = cursor.depth * FRAME_HEIGHT;
    box.scrollTop = Math.min(y, Math.max(box.scrollTop, y + 2 * FRAME_HEIGHT - box.clientHeight));
  }, [cursor.depth]);

  const paint = (painter: Painter): void => {
    for (const frame of shown) {
      const y = frame.depth * FRAME_HEIGHT - top;
      if (y < -FRAME_HEIGHT || y > height) continue;
      const name = textAt(frame.row, "function");
      const isFaded = search
        ? !frame.parent || !name.toLowerCase().includes(search)
        : frame.depth < zoomed.depth;
      paintFrame(painter, {
        name,
        kind: textAt(frame.row, "kind"),
        x: left(frame),
        y,
        width: right(frame) - left(frame),
        isFaded,
        isOutlined: frame === hover?.frame || (frame === cursor && cursorTrail !== undefined),
      });
    }
  };
  const frameAt = ({ offsetX, offsetY }: MouseEvent): Frame | undefined =>
    shown.find(
      (frame) =>
        frame.depth === Math.floor((offsetY + top) / FRAME_HEIGHT) &&
        offsetX >= left(frame) &&
        offsetX < right(frame),
    );
  const zoom = (frame: Frame | undefined): void => {
    if (!frame) return;
    setCursorTrail(undefined);
    go({ trail: trailOf(frame) });
  };
  const move = (to: Frame | undefined) => (): void => to && setCursorTrail(trailOf(to));
  const level = shown.filter((frame) => frame.depth === cursor.depth);
  const actionsAt = (frame: Frame | undefined): ReturnType<typeof actionsOn> =>
    actionsOn("function", frame?.parent && frame.row);
  const keys = {
    ...actionsAt(cursor),
    ArrowUp: move(cursor.parent),
    ArrowDown: move(cursor.children.find((child) => shown.includes(child))),
    ArrowLeft: move(level[level.indexOf(cursor) - 1]),
    ArrowRight: move(level[level.indexOf(cursor) + 1]),
    " ": () => zoom(cursor),
    Escape: () => zoom(frames[0]),
  };
  return (
    <>
      <div
        class="flame"
        ref={ref}
        tabIndex={0}
        role="application"
        aria-label="Flame graph"
        onKeyDown={handleKeys(keys)}
      >
        <div style={{ height: Math.max(height, (depth + 1) * FRAME_HEIGHT) }}>
          <Canvas
            width={width}
            height={height}
            paint={paint}
            class={hover ? "is-pointing" : undefined}
            onPointerMove={(event) => {
              const frame = frameAt(event);
              setHover(frame && { frame, at: event });
            }}
            onPointerLeave={() => setHover(undefined)}
            onClick={(event) => zoom(frameAt(event))}
            onDblClick={(event) => actionsAt(frameAt(event)).Enter?.()}
          />
        </div>
      </div>
      <div class="status-line" aria-live="polite">
        <b class="cut">{shortName(textAt(cursor.row, "function"))}</b>
        <Figures table={table} frame={cursor} />
      </div>
      {hover && (
        <Tooltip at={hover.at}>
          <b>{hover.frame.row.function}</b>
          {hover.frame.parent && (
            <small>
              {[hover.frame.row.module, hover.frame.row.kind].filter(Boolean).join(" · ")}
            </small>
          )}
          <Figures table={table} frame={hover.frame} />
        </Tooltip>
      )}
    </>
  );
}
