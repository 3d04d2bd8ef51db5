import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ask, encode, type Parameters } from "./client";

export interface Outcome<T> {
  answer?: T;
  error?: Error;
  /** It is of an earlier question, and the present one is on its way. */
  isStale: boolean;
}

/** Runs one `load` at a time, always the latest, so that a quick hand builds up no queue. */
export function useLoaded<T>(key: string | undefined, load: () => Promise<T>): Outcome<T> {
  const [settled, setSettled] = useState<{ key?: string; answer?: T; error?: Error }>({});
  const isLoading = useRef(false);
  useLayoutEffect(() => {
    if (key === undefined || key === settled.key || isLoading.current) return;
    isLoading.current = true;
    const settle = (outcome: { answer?: T; error?: Error }): void => {
      isLoading.current = false;
      setSettled({ key, ...outcome });
    };
    load().then(
      (answer) => settle({ answer }),
      (error: Error) => settle({ error }),
    );
  }, [key, settled]);
  return key === undefined ? { isStale: false } : { ...settled, isStale: settled.key !== key };
}

/** Without parameters, it asks nothing. */
export function useAnswer<T>(route: string, parameters: Parameters | undefined): Outcome<T> {
  return useLoaded(parameters && `${route}?${encode(parameters)}`, () => ask<T>(route, parameters));
}
