import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { THEME_CHANGE } from "../theme";

export interface Painter {
  pen: CanvasRenderingContext2D;
  width: number;
  height: number;
  /** By the name of a variable of the theme. */
  colour: (name: string) => string;
}

interface Props extends JSX.HTMLAttributes<HTMLCanvasElement> {
  width: number;
  height: number;
  paint: (painter: Painter) => void;
}

/** Is painted anew at each render. */
export function Canvas({ width, height, paint, ...rest }: Props): JSX.Element {
  const ref = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const repaint = (): void => {
      const canvas = ref.current!;
      canvas.width = Math.round(width * devicePixelRatio);
      canvas.height = Math.round(height * devicePixelRatio);
      const pen = canvas.getContext("2d")!;
      const style = getComputedStyle(canvas);
      const colours: Record<string, string> = {};
      pen.scale(devicePixelRatio, devicePixelRatio);
      pen.font = `11.5px ${style.fontFamily}`;
      pen.textBaseline = "middle";
      paint({
        pen,
        width,
        height,
        colour: (name) => (colours[name] ??= style.getPropertyValue(`--${name}`)),
      });
    };
    repaint();
    addEventListener(THEME_CHANGE, repaint);
    return () => removeEventListener(THEME_CHANGE, repaint);
  });
  return <canvas ref={ref} style={{ width, height }} {...rest} />;
}

/** As much of it as fits. A namespace goes first. */
export function paintLabel(
  { pen }: Painter,
  text: string,
  x: number,
  y: number,
  room: number,
): void {
  if (room < 22) return;
  let shown = text;
  const tail = text.replace(/^[\w:.$]*(?:::|\.)(?=[\w$]+(?:::|\.)[\w$<>]+$)/, "");
  if (pen.measureText(shown).width > room) shown = tail;
  for (let width; (width = pen.measureText(shown).width) > room && shown.length > 2;)
    shown = `${shown.slice(0, Math.min(shown.length - 2, (shown.length * room) / width))}…`;
  pen.fillText(shown, x, y);
}
