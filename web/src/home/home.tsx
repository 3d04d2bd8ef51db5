import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { ask, encode, type Parameters } from "../api/client";
import type { Choices, Collection, Library } from "../api/types";
import { useAnswer, useLoaded } from "../api/use_answer";
import { formatDate, formatSeconds } from "../format";
import { Header } from "../frame/header";
import { go } from "../place";
import { Failure } from "../widgets/status";
import { NewAnalysis } from "./new_analysis";
import { Progress } from "./progress";

const POLL_MS = 300;

function Results({ library }: { library: Library }): JSX.Element {
  return (
    <section class="card results" aria-label="Results">
      <h2>
        Results<small class="cut">{library.folder}</small>
      </h2>
      {library.results.map((result) => (
        <a key={result.name} href={`#${encode({ result: result.name })}`}>
          <span>
            <b class="cut">{result.name}</b>
            {result.analysis && <span class="tag">{result.analysis}</span>}
            {!result.is_finished && !result.problem && <span class="tag">unfinished</span>}
            <span class="spacer" />
            {result.wall_clock_start > 0 && (
              <small>
                {formatSeconds(result.elapsed_time)} · {formatDate(result.wall_clock_start)}
              </small>
            )}
          </span>
          <small class={result.problem ? "problem" : "cut is-code"}>
            {result.problem || result.command || result.target}
          </small>
        </a>
      ))}
      {!library.results.length && (
        <p class="hint">There are none in this folder yet. Start an analysis.</p>
      )}
    </section>
  );
}

export function Home(): JSX.Element {
  const [collection, setCollection] = useState<Collection | null>(null);
  const [error, setError] = useState<Error>();
  const isBusy = Boolean(collection && collection.state !== "ended");
  const library = useLoaded(String(isBusy), () => ask<Library>("results"));
  const choices = useAnswer<Choices>("collection/choices", {});

  const follow = (next: Collection | null): void => {
    if (isBusy && next?.state === "ended" && next.has_result)
      go({ result: next.result, view: undefined });
    setCollection(next);
  };
  const poll = (): void => void ask<Collection | null>("collection/status").then(follow, setError);
  useLayoutEffect(poll, []);
  useLayoutEffect(() => {
    const timer = isBusy ? setTimeout(poll, POLL_MS) : undefined;
    return () => clearTimeout(timer);
  }, [collection]);
  const act = (action: string, parameters?: Parameters): void => {
    setError(undefined);
    ask<Collection>(`collection/${action}`, parameters, "POST").then(follow, setError);
  };

  const failure = error ?? library.error;
  return (
    <>
      <Header />
      <main class="home">
        <div class="sheet columns">
          <div>
            {failure && <Failure error={failure} />}
            {collection && <Progress collection={collection} act={act} />}
            {library.answer && <Results library={library.answer} />}
          </div>
          <div>
            {choices.answer && (
              <NewAnalysis
                choices={choices.answer}
                folder={library.answer?.folder ?? ""}
                isBusy={isBusy}
                onStart={(parameters) => act("start", parameters)}
              />
            )}
          </div>
        </div>
      </main>
    </>
  );
}
