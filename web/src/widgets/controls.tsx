import type { JSX } from "preact";
import type { Parameters } from "../api/client";
import { adjust, go, setting } from "../place";

interface ChoiceProps {
  label: string;
  value: string;
  /** Each value with its title. */
  options: [string, string][];
  onChoose: (value: string) => void;
}

export function Choice({ label, value, options, onChoose }: ChoiceProps): JSX.Element {
  const known = options.some(([option]) => option === value)
    ? options
    : [...options, [value, value]];
  return (
    <label class="choice">
      <span>{label}</span>
      <select
        aria-label={label}
        value={value}
        onChange={(event) => onChoose(event.currentTarget.value)}
      >
        {known.map(([option, title]) => (
          <option key={option} value={option}>
            {title}
          </option>
        ))}
      </select>
    </label>
  );
}

/** Switches a setting between `value` and nothing. */
export function Toggle({
  label,
  name,
  value = "on",
  alsoClears,
}: {
  label: string;
  name: string;
  value?: string;
  alsoClears?: string;
}): JSX.Element {
  const isOn = setting(name) === value;
  return (
    <button
      aria-pressed={isOn}
      onClick={() =>
        go({ [name]: isOn ? undefined : value, ...(alsoClears && { [alsoClears]: undefined }) })
      }
    >
      {label}
    </button>
  );
}

export function Search({ placeholder }: { placeholder: string }): JSX.Element {
  return (
    <input
      type="search"
      class="search"
      aria-label="Search"
      placeholder={placeholder}
      value={setting("search")}
      spellcheck={false}
      onInput={(event) => adjust({ search: event.currentTarget.value })}
      onKeyDown={(event) => {
        if (event.key === "Enter" || event.key === "ArrowDown")
          document.querySelector<HTMLElement>("main [tabindex]")?.focus();
      }}
    />
  );
}

export function Chip({ text, clear }: { text: string; clear: Parameters }): JSX.Element {
  return (
    <button class="chip" title={text} aria-label={`Remove ${text}`} onClick={() => go(clear)}>
      <span>{text}</span>×
    </button>
  );
}
