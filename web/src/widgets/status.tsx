import type { ComponentChildren, JSX } from "preact";
import { Refusal } from "../api/client";
import { sentence } from "../format";

export function Empty({
  title,
  children,
}: {
  title: string;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Failure({ error }: { error: Error }): JSX.Element {
  return (
    <div class="empty failure" role="alert">
      <h2>{sentence(error.message)}</h2>
      {error instanceof Refusal && <p>{sentence(error.remedy)}</p>}
    </div>
  );
}

export function NoSamples(): JSX.Element {
  return (
    <Empty title="Nothing to show">
      No samples of this metric match. Widen the filters or the search, or choose another metric.
    </Empty>
  );
}

export function Notes({ notes }: { notes: string[] | undefined }): JSX.Element | null {
  return notes?.length ? (
    <ul class="notes">
      {notes.map((note) => (
        <li key={note}>{note}</li>
      ))}
    </ul>
  ) : null;
}
