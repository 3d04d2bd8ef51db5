import type { JSX } from "preact";
import { go, settings } from "../place";
import { Chip, Choice } from "../widgets/controls";

interface Props {
  label: string;
  side: "before" | "after";
  /** The run that the side has in any case. */
  fixed?: string;
  offered: string[];
}

/** The runs of one side of a comparison. */
export function RunPicker({ label, side, fixed, offered }: Props): JSX.Element {
  const chosen = settings(side);
  return (
    <span class="runs">
      <Choice
        label={label}
        value=""
        options={[
          ["", fixed ? `${fixed}, and…` : chosen.length ? "Add a run…" : "Choose a result…"],
          ...offered.map((name): [string, string] => [name, name]),
        ]}
        onChoose={(name) => go({ [side]: [...chosen, name], trail: undefined })}
      />
      {chosen.map((name) => (
        <Chip
          key={name}
          text={name}
          clear={{ [side]: chosen.filter((other) => other !== name), trail: undefined }}
        />
      ))}
    </span>
  );
}
