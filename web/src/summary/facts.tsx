import type { JSX } from "preact";
import type { Summary } from "../api/types";
import { counted, formatCount, formatDate, formatSeconds } from "../format";
import { figure, text } from "./figures";

const MOST_MARKS = 12;

function Facts({ facts }: { facts: [string, string | false][] }): JSX.Element {
  return (
    <dl class="facts">
      {facts.map(
        ([title, value]) =>
          value && (
            <div key={title}>
              <dt>{title}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Quality({ summary }: { summary: Summary }): JSX.Element {
  const count = (key: string): string => formatCount(figure(summary, key));
  return (
    <Facts
      facts={[
        ["Engine", text(summary, "engine")],
        [
          "Samples",
          "lost_samples" in summary &&
            `${count("lost_samples")} lost, ${count("throttled_samples")} throttled, ${count("truncated_samples")} truncated`,
        ],
        [
          "Calls",
          "lost_calls" in summary &&
            `${count("lost_calls")} lost; ${count("traced_functions")} functions with probes, ${count("untraced_functions")} without`,
        ],
        [
          "Allocations",
          "lost_allocations" in summary && `${count("lost_allocations")} records lost`,
        ],
        ["Annotations", "lost_annotations" in summary && `${count("lost_annotations")} lost`],
        [
          "Switches",
          "switches" in summary && `${text(summary, "switches")}; ${count("lost_switches")} lost`,
        ],
      ]}
    />
  );
}

export function Run({ summary }: { summary: Summary }): JSX.Element {
  return (
    <Facts
      facts={[
        ["Command", text(summary, "command")],
        ["Imported", text(summary, "imported_from")],
        [
          "Target",
          figure(summary, "target_pid")
            ? `process ${figure(summary, "target_pid")}`
            : text(summary, "target") === "system" && (text(summary, "cgroup") || "the system"),
        ],
        ["Analysis", text(summary, "analysis")],
        ["Runtime", text(summary, "runtimes")],
        [
          "Started",
          "wall_clock_start" in summary && formatDate(figure(summary, "wall_clock_start")),
        ],
        ["Machine", text(summary, "remote")],
        [
          "Parts",
          "parts" in summary &&
            `${formatCount(figure(summary, "parts"))}, from ${counted(figure(summary, "hosts"), "host")}`,
        ],
        ["parts" in summary ? "First host" : "Host", text(summary, "host")],
        [
          "CPU",
          "cpu_count" in summary &&
            `${figure(summary, "cpu_count")} × ${text(summary, "cpu_model")} ${text(summary, "core_kinds")}`,
        ],
        ["Kernel", `${text(summary, "kernel_release")} ${text(summary, "architecture")}`.trim()],
        [
          "Marks",
          summary.marks
            .slice(0, MOST_MARKS)
            .map(({ time, name }) => `${name} at ${formatSeconds(time)}`)
            .join(", ") +
            (summary.marks.length > MOST_MARKS
              ? `, and ${formatCount(summary.marks.length - MOST_MARKS)} more`
              : ""),
        ],
        ["attune", text(summary, "attune_version")],
      ]}
    />
  );
}
