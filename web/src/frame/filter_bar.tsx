import type { JSX } from "preact";
import type { Result } from "../api/types";
import { formatDuration, shortName } from "../format";
import { asksForTask, filters, go, metricOf, rangeOf, setting, STACK_SETTINGS } from "../place";
import { Chip, Choice } from "../widgets/controls";
import { Menu } from "../widgets/menu";
import { ValuePicker } from "./value_picker";

const PICKED_KEYS = ["process", "thread", "module", "task", "frame"];

function Check({
  label,
  name,
  off,
  on,
}: {
  label: string;
  name: string;
  off?: string;
  on?: string;
}): JSX.Element {
  const isOn = setting(name) === (on ?? "");
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={isOn}
        onChange={() => go({ [name]: isOn ? off : on, trail: undefined })}
      />
      {label}
    </label>
  );
}

function StackOptions({ result }: { result: Result }): JSX.Element {
  const changed = STACK_SETTINGS.filter(setting).length;
  const choose = (name: string) => (value: string) => go({ [name]: value, trail: undefined });
  return (
    <Menu label="Stacks" badge={changed}>
      {() => (
        <div class="options">
          <Check label="Inlined functions" name="inline-mode" off="off" />
          <Check label="Fold recursion" name="fold-recursion" on="on" />
          <Choice
            label="System code"
            value={setting("call-stack-mode")}
            onChoose={choose("call-stack-mode")}
            options={[
              ["", "Show all"],
              ["user-plus-one", "Only the first call"],
              ["user-only", "Charge to the caller"],
            ]}
          />
          {result.has_managed_code && (
            <Choice
              label="Managed mode"
              value={setting("managed-mode")}
              onChoose={choose("managed-mode")}
              options={[
                ["", "Mixed"],
                ["managed", "Only methods"],
                ["native", "Only native code"],
              ]}
            />
          )}
        </div>
      )}
    </Menu>
  );
}

function Field({
  name,
  label,
  example,
  hint,
}: Record<"name" | "label" | "example" | "hint", string>): JSX.Element {
  return (
    <input
      class="time-filter"
      aria-label={label}
      placeholder={`${label}, as ${example}`}
      title={hint}
      key={setting(name)}
      defaultValue={setting(name)}
      onChange={(event) => go({ [name]: event.currentTarget.value.trim() })}
    />
  );
}

export function FilterBar({ result, view }: { result: Result; view: string }): JSX.Element {
  const range = rangeOf("time-filter", result);
  const unpicked = filters().filter((filter) => !PICKED_KEYS.includes(filter.split("=")[0]!));
  const isFiltered = filters().length > 0 || setting("time-filter") || setting("focus");
  const usesMetric = [
    "bottom-up",
    "top-down",
    "caller-callee",
    "flame-graph",
    "source",
    "compare",
  ].includes(view);
  return (
    <div class="filter-bar" role="toolbar" aria-label="Filters">
      {result.keys
        .filter(({ key }) => PICKED_KEYS.includes(key))
        .sort((a, b) => PICKED_KEYS.indexOf(a.key) - PICKED_KEYS.indexOf(b.key))
        .map(({ key, title }) => (
          <ValuePicker key={key} result={result} filterKey={key} title={title} />
        ))}
      {result.has_times && (
        <Field
          name="time-filter"
          label="Time"
          example="1.5:4"
          hint="BEGIN:END, in seconds. Or drag across the chart below."
        />
      )}
      {asksForTask() && result.is_sampled && (
        <Field
          name="slowest"
          label="Slowest"
          example="10 or 1%"
          hint="Only so many instances of the task or frame."
        />
      )}
      <StackOptions result={result} />
      <span class="chips">
        {range && (
          <Chip
            text={`${formatDuration(range.end - range.begin)} selected`}
            clear={{ "time-filter": undefined }}
          />
        )}
        {setting("focus") && (
          <Chip text={`through ${shortName(setting("focus"))}`} clear={{ focus: undefined }} />
        )}
        {unpicked.map((filter) => (
          <Chip
            key={filter}
            text={filter}
            clear={{ filter: filters().filter((other) => other !== filter) }}
          />
        ))}
        {isFiltered && (
          <button
            class="plain"
            onClick={() =>
              go({ filter: [], "time-filter": undefined, focus: undefined, slowest: undefined })
            }
          >
            Clear filters
          </button>
        )}
      </span>
      {usesMetric && result.has_waits && <Check label="Idle waits" name="idle" on="on" />}
      {usesMetric && (
        <Choice
          label="Metric"
          value={metricOf(result)}
          options={result.metrics.map(({ key, title }) => [key, title])}
          onChoose={(metric) => go({ metric, sort: undefined })}
        />
      )}
    </div>
  );
}
