import type { JSX } from "preact";

/** `colour` is the name of a variable of the theme. */
export function Swatch({ colour }: { colour: string }): JSX.Element {
  return <i class="swatch" style={{ background: `var(--${colour})` }} />;
}

export function Legend({ names }: { names: string[] }): JSX.Element {
  return (
    <span class="legend">
      {names.map((name) => (
        <span key={name}>
          <Swatch colour={name} />
          {name}
        </span>
      ))}
    </span>
  );
}
