import { leadOf, numberAt, rowsOf, type Row } from "../api/table";
import type { Table } from "../api/types";

/** Its place across is in units of the metric. Frame 0 stands above the roots. */
export interface Frame {
  row: Row;
  parent?: Frame;
  children: Frame[];
  depth: number;
  start: number;
  weight: number;
}

export function framesOf(table: Table): Frame[] {
  const key = leadOf(table).key;
  const top: Frame = {
    row: { function: "All", kind: "unknown" },
    children: [],
    depth: 0,
    start: 0,
    weight: 0,
  };
  const frames = [top];
  const open = [top];
  for (const row of rowsOf(table)) {
    const depth = numberAt(row, "depth") + 1;
    const parent = open[depth - 1]!;
    const before = parent.children.at(-1);
    const frame = {
      row,
      parent,
      children: [],
      depth,
      start: before ? before.start + before.weight : parent.start,
      weight: numberAt(row, key),
    };
    parent.children.push(frame);
    frames.push((open[depth] = frame));
  }
  top.weight = table.total;
  Object.assign(top.row, { [key]: table.total, [table.lead]: 100 });
  return frames;
}

export function trailOf(frame: Frame): string {
  const ids = [];
  for (let at = frame; at.parent; at = at.parent) ids.push(at.row.id);
  return ids.reverse().join(",");
}

/** The last frame of the trail that is there. */
export function frameAtTrail(top: Frame, trail: string): Frame {
  let frame = top;
  for (const id of trail.split(",")) {
    const child = frame.children.find(({ row }) => String(row.id) === id);
    if (!child) break;
    frame = child;
  }
  return frame;
}
