import { shortName } from "../format";
import { paintLabel, type Painter } from "./canvas";

export const FRAME_HEIGHT = 19;

/** Neighbours of one kind differ a little, and a function always looks the same. */
function shadeOf(name: string): number {
  let hash = 0;
  for (let i = 0; i < Math.min(name.length, 40); i++)
    hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  return 0.78 + (0.22 * (hash % 7)) / 6;
}

export interface FrameBox {
  name: string;
  kind: string;
  x: number;
  y: number;
  width: number;
  isFaded?: boolean;
  isOutlined?: boolean;
}

export function paintFrame(
  painter: Painter,
  { name, kind, x, y, width, isFaded, isOutlined }: FrameBox,
): void {
  const { pen, colour } = painter;
  pen.globalAlpha = isFaded ? 0.25 : shadeOf(name);
  pen.fillStyle = colour(kind);
  pen.beginPath();
  pen.roundRect(x, y, Math.max(width - 1, width / 2), FRAME_HEIGHT - 1, width > 6 ? 2 : 0);
  pen.fill();
  pen.globalAlpha = 1;
  if (isOutlined) {
    pen.strokeStyle = colour("text");
    pen.lineWidth = 1.5;
    pen.stroke();
  }
  pen.fillStyle = colour(isFaded ? "dim" : "on-frame");
  if (width > 20) paintLabel(painter, shortName(name), x + 5, y + FRAME_HEIGHT / 2, width - 9);
}
