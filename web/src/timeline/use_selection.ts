import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { go, rangeOf, textOfRange, type Range } from "../place";
import type { Scale } from "./scale";

const SHORTEST_DRAG = 4;

type Handlers = Pick<JSX.DOMAttributes<HTMLCanvasElement>, "onPointerDown" | "onPointerUp"> & {
  onPointerMove: (event: PointerEvent) => void;
};

/** Dragging across a canvas sets the time filter. `onClick` is for a press that goes nowhere. */
export function useSelection(
  scale: Scale,
  whole: Range,
): { range?: Range; handlers: (onClick?: (event: PointerEvent) => void) => Handlers } {
  const [drag, setDrag] = useState<{ from: number; to: number }>();
  const rangeTo = (to: number): Range | undefined =>
    drag && Math.abs(to - drag.from) >= SHORTEST_DRAG
      ? { begin: scale.time(Math.min(drag.from, to)), end: scale.time(Math.max(drag.from, to)) }
      : undefined;
  return {
    range: (drag && rangeTo(drag.to)) ?? rangeOf("time-filter", whole),
    handlers: (onClick) => ({
      onPointerDown: (event) => {
        if (event.button) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        setDrag({ from: event.offsetX, to: event.offsetX });
      },
      onPointerMove: (event) => drag && setDrag({ ...drag, to: event.offsetX }),
      onPointerUp: (event) => {
        const range = rangeTo(event.offsetX);
        setDrag(undefined);
        if (range && range.end > range.begin) go({ "time-filter": textOfRange(range) });
        else if (drag) onClick?.(event);
      },
    }),
  };
}
