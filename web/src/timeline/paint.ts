/** An answer is drawn by its own times, so that it can stand in while a zoom is being fetched. */
import type { Lane, Layer, Span, ThreadRow, Timeline, Wake } from "../api/types";
import type { Range } from "../place";
import { paintLabel, type Painter } from "../widgets/canvas";
import type { Scale } from "./scale";

export const ROW_HEIGHT = 24;
export const STATES: Layer[] = ["running", "spinning", "preempted", "waiting", "idle"];
const LEVELS = 40;
const ZERO = "0".charCodeAt(0);

function edges(scale: Scale, answer: Timeline): (column: number) => number {
  const [left, right] = [scale.x(answer.begin), scale.x(answer.end)];
  return (column) => Math.round(left + ((right - left) * column) / answer.busy_cpus.length);
}

export function paintTicks({ pen, colour, height }: Painter, scale: Scale, labelY?: number): void {
  for (const { time, label } of scale.ticks()) {
    pen.fillStyle = colour("grid-line");
    pen.fillRect(Math.round(scale.x(time)), 0, 1, height);
    pen.fillStyle = colour("dim");
    if (labelY !== undefined) pen.fillText(label, scale.x(time) + 5, labelY);
  }
}

export function paintArea(
  { pen, colour }: Painter,
  scale: Scale,
  answer: Timeline,
  values: (number | null)[],
  box: { y: number; height: number; most: number; fill: string },
): void {
  const edge = edges(scale, answer);
  pen.fillStyle = colour(box.fill);
  values.forEach((value, column) => {
    const height = value ? Math.max(1, (value / (box.most || 1)) * box.height) : 0;
    pen.fillRect(
      edge(column),
      box.y + box.height - height,
      edge(column + 1) - edge(column),
      height,
    );
  });
}

export const mostOf = (values: (number | null)[]): number =>
  values.reduce<number>((most, value) => Math.max(most, value ?? 0), 0);
export const cpusInSight = (answer: Timeline): number =>
  Math.max(1, Math.ceil(mostOf(answer.busy_cpus) - 0.1));

export function paintLane(
  painter: Painter,
  scale: Scale,
  answer: Timeline,
  lane: Lane,
  y: number,
): void {
  const { pen, colour } = painter;
  if (lane.readings)
    paintArea(painter, scale, answer, lane.readings, {
      y: y + 2,
      height: ROW_HEIGHT - 4,
      most: mostOf(lane.readings),
      fill: "counter",
    });
  lane.spans.forEach((span, i) => {
    const [left, right] = [
      Math.max(0, scale.x(span.start)),
      Math.min(scale.width, scale.x(span.end)),
    ];
    const isInstant = span.start === span.end;
    pen.fillStyle = colour(isInstant ? "accent" : "span");
    pen.fillRect(left, y + 4, Math.max(isInstant ? 2 : 1, right - left), ROW_HEIGHT - 8);
    pen.fillStyle = colour("critical");
    if (span.is_critical) pen.fillRect(left, y + ROW_HEIGHT - 3, Math.max(1, right - left), 3);
    pen.fillStyle = colour(isInstant ? "text" : "on-frame");
    const room = isInstant
      ? scale.x(lane.spans[i + 1]?.start ?? scale.range.end) - left
      : right - left;
    if (span.count === 1) paintLabel(painter, span.name, left + 5, y + ROW_HEIGHT / 2, room - 8);
  });
}

export const spanAt = (lane: Lane | undefined, scale: Scale, x: number): Span | undefined =>
  lane?.spans.find(({ start, end }) => x >= scale.x(start) && x <= scale.x(end)) ??
  lane?.spans.find(({ start, end }) => x >= scale.x(start) - 3 && x <= scale.x(end) + 3);

/** The lanes and the rows each have a part of the line from a call up to the work that it issued. */
export function paintIssue(
  { pen, colour }: Painter,
  scale: Scale,
  { start, issue }: Span,
  bottom: number,
  laneY?: number,
): void {
  if (!issue) return;
  const x = Math.round(scale.x(issue.time)) + 0.5;
  const rest = laneY === undefined ? "V0" : `V${laneY + ROW_HEIGHT / 2}H${scale.x(start)}`;
  pen.strokeStyle = pen.fillStyle = colour("text");
  pen.lineWidth = 1;
  pen.stroke(new Path2D(`M${x} ${bottom}${rest}`));
  if (laneY === undefined) pen.fill(new Path2D(`M${x - 3} ${bottom}a3 3 0 1 0 6 0a3 3 0 1 0-6 0`));
}

/** Each column is split from the bottom up among the states that it held. */
export function paintThread(
  { pen, colour }: Painter,
  scale: Scale,
  answer: Timeline,
  row: ThreadRow,
  y: number,
): void {
  const edge = edges(scale, answer);
  const room = ROW_HEIGHT - 9;
  const layers = STATES.flatMap((state) =>
    row.layers[state] ? { fill: colour(state), levels: row.layers[state] } : [],
  );
  const columns = answer.busy_cpus.length;
  for (let first = 0, end = 1; first < columns; first = end++) {
    while (end < columns && layers.every(({ levels }) => levels[end] === levels[first])) end++;
    let filled = 0;
    for (const { fill, levels } of layers) {
      const level = levels.charCodeAt(first) - ZERO;
      const height = level && Math.min(room - filled, Math.max(1, (level / LEVELS) * room));
      filled += height;
      pen.fillStyle = fill;
      pen.fillRect(edge(first), y + 3 + room - filled, edge(end) - edge(first), height);
    }
  }
  pen.fillStyle = colour("critical");
  for (const run of row.layers.critical?.matchAll(/[^0]+/g) ?? [])
    pen.fillRect(
      edge(run.index),
      y + room + 4,
      edge(run.index + run[0].length) - edge(run.index),
      3,
    );
}

/** From the waker to the thread that it woke. */
export function paintWake({ pen, colour }: Painter, scale: Scale, wake: Wake, top: number): void {
  const x = Math.round(scale.x(wake.time)) + 0.5;
  const [from, to] = [wake.waker_row, wake.row].map((row) => row * ROW_HEIGHT + 10.5 - top) as [
    number,
    number,
  ];
  const back = from < to ? -6 : 6;
  pen.strokeStyle = pen.fillStyle = colour("text");
  pen.lineWidth = 1;
  pen.setLineDash(wake.is_inferred ? [3, 3] : []);
  pen.stroke(new Path2D(`M${x} ${from}V${to + back}`));
  pen.setLineDash([]);
  pen.fill(new Path2D(`M${x} ${to}l-3.5 ${back}h7zM${x - 2} ${from}a2 2 0 1 0 4 0a2 2 0 1 0-4 0`));
}

/** Dims all else. */
export function paintSelection(
  { pen, colour, width, height }: Painter,
  scale: Scale,
  range: Range | undefined,
): void {
  if (!range) return;
  const [left, right] = [range.begin, range.end].map((time) =>
    Math.round(Math.max(-2, Math.min(width + 2, scale.x(time)))),
  ) as [number, number];
  pen.fillStyle = colour("veil");
  pen.fillRect(0, 0, Math.max(0, left), height);
  pen.fillRect(right, 0, Math.max(0, width - right), height);
  pen.fillStyle = colour("accent");
  pen.fillRect(left, 0, 1, height);
  pen.fillRect(right, 0, 1, height);
}
