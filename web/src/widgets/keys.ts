import { useLayoutEffect } from "preact/hooks";

export type KeyMap = Record<string, (() => void) | undefined>;

export function handleKeys(keys: KeyMap): (event: KeyboardEvent) => void {
  return (event) => {
    const action = keys[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    event.preventDefault();
    action();
  };
}

/** Anywhere on the page, but where the user is typing. */
export function useKeys(keys: KeyMap): void {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      if (!(event.target as Element).matches("input:not([type=checkbox]), select, textarea"))
        handleKeys(keys)(event);
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}

/** The keys that move through a list. */
export function listKeys(index: number, count: number, select: (index: number) => void): KeyMap {
  const moveTo = (to: number) => (): void => select(Math.max(0, Math.min(count - 1, to)));
  return {
    ArrowDown: moveTo(index + 1),
    ArrowUp: moveTo(index - 1),
    PageDown: moveTo(index + 20),
    PageUp: moveTo(index - 20),
    Home: moveTo(0),
    End: moveTo(count),
  };
}
