import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";
import { embedded } from "../api/client";
import { toggleTheme } from "../theme";
import { useKeys } from "../widgets/keys";

const KEYS: [string, [string, string][]][] = [
  [
    "Anywhere",
    [
      ["1 … 9", "go to a view"],
      ["/", "search"],
      ["T", "light or dark"],
      ["?", "this list"],
    ],
  ],
  [
    "Grids",
    [
      ["↑ ↓ ← →", "move, fold and unfold"],
      ["*", "unfold the heaviest path"],
      ["Enter", "source and assembly"],
      ["C", "callers and callees"],
      ["F", "filter by the row"],
    ],
  ],
  [
    "Flame graph",
    [
      ["↑ ↓ ← →", "move"],
      ["Space", "zoom"],
      ["Enter", "source and assembly"],
      ["Esc", "zoom out"],
      ["I", "invert"],
    ],
  ],
  [
    "Timeline",
    [
      ["W S", "zoom, as does Ctrl with the wheel"],
      ["A D", "pan, as does Shift with the wheel"],
      ["Z", "zoom to the selection"],
      ["X", "select what is in sight"],
      ["Esc", "zoom out"],
    ],
  ],
  [
    "Source",
    [
      ["H", "the hottest line"],
      ["N P", "the next and previous hottest"],
      ["↑ ↓", "move"],
    ],
  ],
];

export function Header({ children }: { children?: ComponentChildren }): JSX.Element {
  const help = useRef<HTMLDialogElement>(null);
  const showHelp = (): void => help.current?.showModal();
  useKeys({
    "?": showHelp,
    t: toggleTheme,
    "/": () => document.querySelector<HTMLElement>(".search")?.focus(),
  });
  return (
    <header>
      <a
        class="brand"
        href={embedded ? "#" : "#view=results"}
        title={embedded ? undefined : "All results, and a new analysis"}
      >
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path d="M1 11h14v4H1zM1 6h10v4H1zM4 1h5v4H4z" />
        </svg>
        attune
      </a>
      {children ?? <span class="spacer" />}
      <button
        class="icon"
        aria-label="Light or dark"
        title="Light or dark (T)"
        onClick={toggleTheme}
      >
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path
            fill-rule="evenodd"
            d="M8 1a7 7 0 100 14A7 7 0 008 1zm0 1.4v11.2a5.6 5.6 0 000-11.2z"
          />
        </svg>
      </button>
      <button class="icon" aria-label="Keys" title="Keys (?)" onClick={showHelp}>
        ?
      </button>
      <dialog ref={help} aria-label="Keys" onClick={() => help.current?.close()}>
        {KEYS.map(([where, keys]) => (
          <section key={where}>
            <h2>{where}</h2>
            <dl>
              {keys.map(([key, action]) => (
                <div key={key}>
                  <dt>
                    <kbd>{key}</kbd>
                  </dt>
                  <dd>{action}</dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </dialog>
    </header>
  );
}
