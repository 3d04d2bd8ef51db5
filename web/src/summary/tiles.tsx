import type { JSX } from "preact";
import { isRough } from "../api/table";
import type { Result, Summary } from "../api/types";
import {
  counted,
  formatAmount,
  formatCount,
  formatDuration,
  formatPercent,
  formatSeconds,
} from "../format";
import { figure, text } from "./figures";

/** Other tiles tell these, or they only make sense for a function. */
const WITHOUT_TILE = [
  "effective_time",
  "wait_count",
  "longest_wait",
  "wall_time",
  "critical_time",
  "caused_wait_time",
  "load_latency",
  "queue_delay",
];

function Tile({
  name,
  title,
  value,
  detail,
}: {
  name: string;
  title: string;
  value: string;
  detail?: string;
}): JSX.Element {
  return (
    <div class="tile" data-key={name}>
      <span>{title}</span>
      <b>{value}</b>
      <small>{detail}</small>
    </div>
  );
}

function figureTiles(
  of: (key: string) => number,
): Record<"name" | "title" | "unit" | "detail", string>[] {
  const bytes = (key: string): string => formatAmount(of(key), "bytes");
  return (
    [
      ["cpi", "CPI", "", `${of("ipc").toFixed(2)} instructions a cycle`],
      ["average_latency", "Latency", "cycles", "cycles a slow load"],
      [
        "target_kernel_time",
        "Kernel time",
        "s",
        `${formatSeconds(of("target_user_time"))} user time`,
      ],
      [
        "target_queued_time",
        "Waiting for a CPU",
        "s",
        `${counted(of("target_threads"), "thread")} at most`,
      ],
      [
        "target_lock_wait_time",
        "Waiting for threads",
        "s",
        counted(of("target_switches"), "switch", "switches"),
      ],
      [
        "target_io_wait_time",
        "Waiting for I/O",
        "s",
        `${bytes("target_read_bytes")} in, ${bytes("target_written_bytes")} out`,
      ],
      ["mpi_time", "In MPI", "s", `the mean of ${counted(of("ranks"), "rank")}`],
      ["mpi_imbalance_time", "Imbalance", "s", "of the slowest rank over the mean"],
      ["serial_time", "Serial", "s", `${formatSeconds(of("region_time"))} in parallel regions`],
      ["potential_gain", "Potential gain", "s", "in parallel regions"],
      [
        "device_busy_time",
        "Device busy",
        "s",
        `${formatSeconds(of("device_overlap_time"))} computing and moving`,
      ],
      ["target_memory", "Peak memory", "bytes", counted(of("target_page_faults"), "page fault")],
    ] as const
  ).map(([name, title, unit, detail]) => ({ name, title, unit, detail }));
}

export function Tiles({ result, summary }: { result: Result; summary: Summary }): JSX.Element {
  const of = (key: string): number => figure(summary, key);
  const mark = (key: string): string => (isRough(summary, key) ? "~" : "");
  const shareOfCpu = (key: string): string =>
    `${formatPercent((100 * of(key)) / (of("cpu_time") || 1))} of CPU time`;
  const details: Record<string, string> = {
    cpu_time: `${counted(of("threads"), "thread")}, ${counted(of("processes"), "process", "processes")}`,
    spin_time: shareOfCpu("spin_time"),
    overhead_time: shareOfCpu("overhead_time"),
    wait_time: `${formatSeconds(of("idle_wait_time"))} of it idle`,
    preempted_time: "ready, not running",
    peak_bytes: "held at once",
    retained_bytes: "never freed",
  };
  const isSlight = (key: string): boolean =>
    (key === "spin_time" || key === "overhead_time") && of(key) < of("cpu_time") / 100;
  const metrics = result.metrics.filter(
    ({ key }) =>
      key === "cpu_time" ||
      key === result.metric ||
      (of(key) && !WITHOUT_TILE.includes(key) && !isSlight(key)),
  );
  const end = of("exit_status")
    ? `exit status ${of("exit_status")}`
    : {
        exit: "until it exited",
        duration: "for the set duration",
        stopped: "until it was stopped",
      }[text(summary, "end_reason")];
  return (
    <div class="tiles">
      {"elapsed_time" in summary && (
        <Tile
          name="elapsed_time"
          title="Elapsed"
          value={formatSeconds(of("elapsed_time"))}
          detail={
            of("elapsed_time") < result.end - result.begin - 1e-6
              ? `of ${formatSeconds(result.end - result.begin)}`
              : (end ?? ("imported_from" in summary ? "as recorded" : "unfinished"))
          }
        />
      )}
      {metrics.map(({ key, title, unit }) => (
        <Tile
          key={key}
          name={key}
          title={title}
          value={mark(key) + formatAmount(of(key), unit)}
          detail={details[key] ?? (unit === "s" || unit === "bytes" ? "in all" : unit)}
        />
      ))}
      {figureTiles(of).map(
        ({ name, title, unit, detail }) =>
          name in summary && (
            <Tile
              key={name}
              name={name}
              title={title}
              value={mark(name) + formatAmount(of(name), unit)}
              detail={detail}
            />
          ),
      )}
      {"average_busy_cpus" in summary && (
        <Tile
          name="average_busy_cpus"
          title="Busy CPUs"
          value={of("average_busy_cpus").toFixed(2)}
          detail={`of ${of("usable_cpus")}, on average`}
        />
      )}
      {of("compiler_time") > 0 && (
        <Tile
          name="compiler_time"
          title="JIT compiler"
          value={formatSeconds(of("compiler_time"))}
          detail={shareOfCpu("compiler_time")}
        />
      )}
      {of("gc_time") > 0 && (
        <Tile
          name="gc_time"
          title="Garbage collection"
          value={formatSeconds(of("gc_time"))}
          detail={shareOfCpu("gc_time")}
        />
      )}
      {of("gc_pause_count") > 0 && (
        <Tile
          name="gc_pause_time"
          title="GC pauses"
          value={formatSeconds(of("gc_pause_time"))}
          detail={`${formatCount(of("gc_pause_count"))}, up to ${formatDuration(of("longest_gc_pause"))}`}
        />
      )}
      {"probe_cost" in summary && (
        <Tile
          name="probe_time"
          title="Probes"
          value={formatSeconds(of("probe_time"))}
          detail={`subtracted; ${formatDuration(of("probe_cost"))} a call`}
        />
      )}
      {result.is_sampled && (
        <Tile
          name="samples"
          title="Samples"
          value={formatCount(of("samples"))}
          detail={"interval" in summary ? `every ${formatDuration(of("interval"))}` : undefined}
        />
      )}
    </div>
  );
}
