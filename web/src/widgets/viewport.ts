import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Viewport {
  ref: RefObject<HTMLDivElement>;
  width: number;
  height: number;
  top: number;
}

/** The size and the scroll position of the element that gets its `ref`. */
export function useViewport(): Viewport {
  const ref = useRef<HTMLDivElement>(null);
  const [box, setBox] = useState({ width: 0, height: 0, top: 0 });
  useLayoutEffect(() => {
    const element = ref.current!;
    const measure = (): void =>
      setBox({ width: element.clientWidth, height: element.clientHeight, top: element.scrollTop });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure);
    measure();
    return () => observer.disconnect();
  }, []);
  return { ref, ...box };
}
