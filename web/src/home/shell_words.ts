/** Splits as a shell does, and expands nothing. Returns undefined if a quote is left open. */
export function shellWords(line: string): string[] | undefined {
  const word = /(?:'[^']*'|"(?:\\[^]|[^"\\])*"|\\[^]|[^\s'"\\])+/g;
  if (line.replace(word, "").trim()) return undefined;
  return (line.match(word) ?? []).map((typed) =>
    typed.replace(
      /'([^']*)'|"((?:\\[^]|[^"\\])*)"|\\([^])/g,
      (_, single?: string, double?: string, escaped?: string) =>
        single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? "",
    ),
  );
}
