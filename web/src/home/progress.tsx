import type { JSX } from "preact";
import type { Collection } from "../api/types";
import { counted, formatCount } from "../format";

const TITLES: Record<Collection["state"], string> = {
  starting: "Starting",
  running: "Collecting",
  paused: "Paused",
  full: "The data limit is reached",
  ending: "Finishing",
  ended: "Ended",
};

export function Progress({
  collection,
  act,
}: {
  collection: Collection;
  act: (action: string) => void;
}): JSX.Element {
  const { state, result, has_result, exit_status, elapsed_time, samples, lost_samples, output } =
    collection;
  const hasFailed = state === "ended" && !has_result;
  return (
    <section class={`card progress is-${hasFailed ? "failed" : state}`} aria-label="Collection">
      <div>
        <i class="light" />
        <b role="status">{hasFailed ? "The collection failed" : TITLES[state]}</b>
        <span class="hint">
          {state !== "ended"
            ? `${result} · ${elapsed_time.toFixed(1)} s · ${counted(samples, "sample")} · ${formatCount(lost_samples)} lost`
            : has_result && `${result} · exit status ${exit_status}`}
        </span>
        <span class="spacer" />
        {state === "running" && <button onClick={() => act("pause")}>Pause</button>}
        {state === "paused" && <button onClick={() => act("resume")}>Resume</button>}
        {["running", "paused", "full"].includes(state) && (
          <button class="primary" onClick={() => act("stop")}>
            Stop
          </button>
        )}
      </div>
      {output && (
        <div class="output">
          <pre>{output}</pre>
        </div>
      )}
    </section>
  );
}
