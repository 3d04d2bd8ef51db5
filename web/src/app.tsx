import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { embedded } from "./api/client";
import type { Library, Result } from "./api/types";
import { useAnswer } from "./api/use_answer";
import { Header } from "./frame/header";
import { Workspace } from "./frame/workspace";
import { Home } from "./home/home";
import { adjust, setting, usePlace } from "./place";
import { Failure } from "./widgets/status";

function OpenResult({ name }: { name: string }): JSX.Element {
  const { answer, error } = useAnswer<Result>("result", { result: name });
  return answer ? (
    <Workspace result={answer} />
  ) : (
    <>
      <Header />
      {error && <Failure error={error} />}
    </>
  );
}

/** A fragment that names nothing leads to the result of the command line, if there is one. */
function Start(): JSX.Element {
  const { answer, error } = useAnswer<Library>("results", {});
  useLayoutEffect(() => {
    if (answer) adjust(answer.named ? { result: answer.named } : { view: "results" });
  }, [answer]);
  return (
    <>
      <Header />
      {error && <Failure error={error} />}
    </>
  );
}

export function App(): JSX.Element {
  usePlace();
  const name = embedded?.result.name ?? setting("result");
  useLayoutEffect(() => {
    document.title = name ? `${name} · attune` : "attune";
  }, [name]);
  return (
    <div class="app">
      {name ? (
        <OpenResult key={name} name={name} />
      ) : setting("view") === "results" ? (
        <Home />
      ) : (
        <Start />
      )}
    </div>
  );
}
