import type { ComponentChildren, JSX } from "preact";

export interface Pointer {
  clientX: number;
  clientY: number;
}

/** On the side of the pointer that has more room. */
export function Tooltip({
  at,
  children,
}: {
  at: Pointer;
  children: ComponentChildren;
}): JSX.Element {
  const across =
    at.clientX < innerWidth / 2
      ? { left: at.clientX + 14 }
      : { right: innerWidth - at.clientX + 14 };
  const down =
    at.clientY < innerHeight * 0.55
      ? { top: at.clientY + 16 }
      : { bottom: innerHeight - at.clientY + 12 };
  return (
    <div class="tooltip" role="tooltip" style={{ ...across, ...down }}>
      {children}
    </div>
  );
}
