import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { handleKeys } from "./keys";

/** Its contents exist only while it is open. */
export function Menu({
  label,
  badge,
  children,
}: {
  label: string;
  badge?: string | number;
  children: () => JSX.Element;
}): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const closeIfOutside = (event: Event): void => {
      if (!ref.current?.contains(event.target as Node)) setOpen(false);
    };
    for (const type of ["pointerdown", "focusin"]) addEventListener(type, closeIfOutside);
    return () =>
      ["pointerdown", "focusin"].forEach((type) => removeEventListener(type, closeIfOutside));
  }, []);
  const close = (): void => {
    setOpen(false);
    ref.current?.querySelector("button")?.focus();
  };
  return (
    <div class="menu" ref={ref} onKeyDown={handleKeys({ Escape: isOpen ? close : undefined })}>
      <button
        aria-label={label}
        aria-expanded={isOpen}
        class={badge ? "is-set" : undefined}
        onClick={() => setOpen(!isOpen)}
      >
        {label}
        {badge ? <b>{badge}</b> : null}
      </button>
      {isOpen && <div class="popover">{children()}</div>}
    </div>
  );
}
