/** The server's answers. Times are seconds. */

export interface Column {
  key: string;
  title: string;
  unit: string;
  type: "text" | "function" | "path" | "address" | "number" | "count" | "time" | "percent" | "real";
  is_hidden: boolean;
  /** A time that is exact, and may be of nanoseconds. */
  is_duration: boolean;
  /** It is a change. */
  is_signed: boolean;
}

/** A tree is its nodes in preorder, with a `depth` column. */
export interface Table {
  title: string;
  /** The key of the column of percentages that matters most. */
  lead: string;
  columns: Column[];
  rows: (string | number | null)[][];
  rows_omitted: number;
  /** Of the leading metric, in all that was chosen. */
  total: number;
  found_percent: number;
  notes: string[];
}

export interface Metric {
  key: string;
  title: string;
  unit: string;
  adds_up: boolean;
}

export interface Result {
  name: string;
  analysis: string;
  command: string;
  begin: number;
  end: number;
  /** Or else it has sums, from agents or from another tool. */
  is_sampled: boolean;
  has_cpu_time: boolean;
  has_times: boolean;
  has_waits: boolean;
  has_managed_code: boolean;
  metric: string;
  metrics: Metric[];
  reports: { name: string; title: string; purpose: string }[];
  keys: { key: string; title: string }[];
  groupings: string[];
}

export interface Finding {
  title: string;
  detail: string;
  evidence?: Record<string, string> & { report: string };
  stacks?: { thread: string; tid: number; frames: string[] }[];
}

/** It also has the figures that the manual lists. */
export interface Summary {
  findings: Finding[];
  notes: string[];
  marks: { time: number; name: string }[];
  top_functions: Table;
  top_waits?: Table;
  top_subjects?: Table;
  top_tasks?: Table;
  top_ranks?: Table;
  top_regions?: Table;
  pipeline?: Table;
  bands?: unknown[];
  [figure: string]: unknown;
}

export type Layer = "running" | "spinning" | "preempted" | "waiting" | "idle" | "critical";

/** With an id of 0, the heading of a process. A layer has one character for each column. */
export interface ThreadRow {
  id: number;
  name: string;
  pid: number;
  tid: number;
  is_chosen: boolean;
  layers: Partial<Record<Layer, string>>;
}

/** The call that gave a device some work. `row` is that of its thread. */
export interface Issue {
  time: number;
  row: number;
  function: string;
  id: number;
  source_line: number;
  sizes: string;
  bytes: number;
}

export interface Span {
  start: number;
  end: number;
  name: string;
  count: number;
  issue?: Issue;
  is_critical?: boolean;
}

export interface Lane {
  title: string;
  unit: string;
  spans: Span[];
  readings?: (number | null)[];
}

export interface Wake {
  time: number;
  waker_row: number;
  row: number;
  is_inferred: boolean;
}

export interface Timeline {
  begin: number;
  end: number;
  first_row: number;
  row_count: number;
  rows: ThreadRow[];
  busy_cpus: number[];
  wakes: Wake[];
  lanes: Lane[];
}

export interface Moment {
  state: Layer;
  start: number;
  end: number;
  is_estimated: boolean;
  stack: string[];
  task?: string;
  sync_object?: string;
  waker?: { name: string; tid: number; is_inferred: boolean; only_holds: boolean; stack: string[] };
}

export interface Library {
  folder: string;
  named: string;
  results: {
    name: string;
    analysis: string;
    command: string;
    target: string;
    wall_clock_start: number;
    elapsed_time: number;
    is_finished: boolean;
    problem: string;
  }[];
}

export interface Choices {
  analyses: { name: string; purpose: string }[];
  options: { name: string; value: string; help: string }[];
}

export interface Collection {
  state: "starting" | "running" | "paused" | "full" | "ending" | "ended";
  result: string;
  has_result: boolean;
  exit_status: number;
  elapsed_time: number;
  samples: number;
  lost_samples: number;
  output: string;
}
