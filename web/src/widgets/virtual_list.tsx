import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { handleKeys, type KeyMap } from "./keys";
import { useViewport } from "./viewport";

const ROW_HEIGHT = 24;
const SPARE_ROWS = 4;

interface Props {
  label: string;
  role: "grid" | "treegrid";
  count: number;
  header: ComponentChildren;
  row: (index: number) => JSX.Element;
  /** The row that is kept in sight. */
  current: number;
  keys: KeyMap;
}

/** Only the rows in sight are in the document. */
export function VirtualList({
  label,
  role,
  count,
  header,
  row,
  current,
  keys,
}: Props): JSX.Element {
  const { ref, top, height } = useViewport();
  useLayoutEffect(() => {
    const list = ref.current!;
    const [above, below] = [
      current * ROW_HEIGHT - list.scrollTop,
      (current + 2) * ROW_HEIGHT + 6 - list.scrollTop - list.clientHeight,
    ];
    if (current < 0 || (above >= 0 && below <= 0)) return;
    const step = above < 0 ? above : below;
    list.scrollTop += Math.abs(step) <= 2 * ROW_HEIGHT ? step : above - list.clientHeight / 3;
    list.dispatchEvent(new Event("scroll"));
  }, [current]);
  const first = Math.max(0, Math.min(count, Math.floor(top / ROW_HEIGHT)) - SPARE_ROWS);
  const end = Math.min(count, Math.ceil((top + height) / ROW_HEIGHT) + SPARE_ROWS);
  return (
    <div
      class="list"
      ref={ref}
      role={role}
      aria-label={label}
      aria-rowcount={count}
      tabIndex={0}
      onKeyDown={handleKeys(keys)}
    >
      <div class="list-width">
        <div class="row heading" role="row">
          {header}
        </div>
        <div
          class="list-rows"
          style={{ paddingTop: first * ROW_HEIGHT, height: count * ROW_HEIGHT }}
        >
          {Array.from({ length: end - first }, (_, i) => row(first + i))}
        </div>
      </div>
    </div>
  );
}
