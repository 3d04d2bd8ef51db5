import type { Range } from "../place";

/** Between seconds and pixels. */
export class Scale {
  constructor(
    readonly range: Range,
    readonly width: number,
  ) {}

  get length(): number {
    return this.range.end - this.range.begin;
  }

  x(time: number): number {
    return ((time - this.range.begin) / this.length) * this.width;
  }

  time(x: number): number {
    return this.range.begin + (Math.max(0, Math.min(this.width, x)) / this.width) * this.length;
  }

  /** Round times, about 100 pixels apart. */
  ticks(): { time: number; label: string }[] {
    const rough = (this.length * 100) / Math.max(this.width, 100);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough)!;
    const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
    const first = Math.ceil(this.range.begin / step);
    return Array.from({ length: Math.floor(this.range.end / step) - first + 1 }, (_, i) => ({
      time: (first + i) * step,
      label: `${((first + i) * step).toFixed(digits)} s`,
    }));
  }
}

const SHORTEST = 5e-6;

/** `factor` times as long around `anchor`, moved by `shift` of its length, and inside `whole`. */
export function zoomed(
  range: Range,
  whole: Range,
  factor: number,
  anchor: number,
  shift = 0,
): Range {
  const length = Math.min(
    whole.end - whole.begin,
    Math.max(SHORTEST, (range.end - range.begin) * factor),
  );
  const begin =
    anchor - ((anchor - range.begin) / (range.end - range.begin)) * length + shift * length;
  const inside = Math.max(whole.begin, Math.min(whole.end - length, begin));
  return { begin: inside, end: inside + length };
}
