import type { JSX } from "preact";
import { numberAt, rowsOf, textAt } from "../api/table";
import type { Result, Table } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { formatPercent, formatSeconds } from "../format";
import { selection } from "../place";
import { Legend } from "../widgets/legend";

const MOST_LABELS = 16;

/** Elapsed time by the number of busy CPUs. */
export function Histogram({ result, cpus }: { result: Result; cpus: number }): JSX.Element | null {
  const { answer } = useAnswer<Table>("report/concurrency", { ...selection(result), limit: 0 });
  if (!answer) return null;
  const rows = rowsOf(answer);
  const count = rows.reduce((most, row) => Math.max(most, numberAt(row, "busy_cpus")), cpus) + 1;
  const bars = Array.from({ length: count }, (_, busy) =>
    rows.filter((row) => row.busy_cpus === busy),
  );
  const times = bars.map((parts) =>
    parts.reduce((sum, row) => sum + numberAt(row, "elapsed_time"), 0),
  );
  const longest = Math.max(...times);
  const band = (row: (typeof rows)[number]): string => textAt(row, "band").toLowerCase();
  return (
    <section class="card">
      <h2>
        Elapsed time by busy CPUs
        <Legend names={[...new Set(rows.map(band))]} />
      </h2>
      <div class="histogram">
        {bars.map((parts, busy) => (
          <div key={busy}>
            <small>{busy % Math.ceil(count / MOST_LABELS) === 0 && busy}</small>
            {parts.map((row) => (
              <i
                key={row.band}
                style={{
                  height: (110 * numberAt(row, "elapsed_time")) / longest,
                  background: `var(--${band(row)})`,
                }}
                title={`${busy} busy, ${band(row)}: ${formatSeconds(numberAt(row, "elapsed_time"))}, ${formatPercent(numberAt(row, "elapsed_time_percent"))}`}
              />
            ))}
            <span>{count <= 8 && formatSeconds(times[busy]!)}</span>
          </div>
        ))}
      </div>
    </section>
  );
}
