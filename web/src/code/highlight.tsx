import type { JSX } from "preact";

/** Those of C, C++, Rust, Go, Java and C# together: a wrong colour on a name costs little. */
const KEYWORDS =
  `abstract as async auto await bool boolean break byte case catch char class const constexpr continue default
  defer delete do double else enum extends extern false final finally float fn for foreach func go goto if impl implements import in inline int
  interface internal let lock long loop match mut namespace new nil null nullptr override private protected pub public range readonly ref return sealed self short
  signed sizeof static struct switch synchronized template this throw throws trait true try typedef typename union unsafe unsigned using var
  virtual void volatile while`
    .split(/\s+/)
    .join("|");

type Grammar = Record<string, string>;

const SOURCE: Grammar = {
  comment: String.raw`//.*|/\*.*?(?:\*/|$)|^\s*\*(?:\s|/|$).*`,
  string: String.raw`"(?:\\.|[^"\\])*"?|'(?:\\.[^']*|[^'\\])'`,
  keyword: String.raw`^\s*#\s*\w+|\b(?:${KEYWORDS})\b`,
  number: String.raw`\b\d[\w.]*`,
  call: String.raw`\b\w+(?=\()`,
};

const ASSEMBLY: Grammar = {
  keyword: String.raw`^(?:(?:lock|rep\w*|notrack) )?\w+`,
  number: String.raw`\b\d\w*`,
  call: String.raw`\b(?:[xyz]mm\d+|r\d+[dwb]?|[re]?(?:[a-d]x|[sd]i|[sbi]p)l?|[a-d][lh]|[fg]s|k\d)\b`,
};

function highlighter(grammar: Grammar): (text: string) => (string | JSX.Element)[] {
  const kinds = Object.keys(grammar);
  const pattern = new RegExp(
    Object.values(grammar)
      .map((part) => `(${part})`)
      .join("|"),
  );
  return (text) =>
    text.split(pattern).map((piece: string | undefined, i) => {
      const kind = kinds[(i % (kinds.length + 1)) - 1];
      return kind && piece ? (
        <span key={i} class={kind}>
          {piece}
        </span>
      ) : (
        (piece ?? "")
      );
    });
}

export const highlightSource = highlighter(SOURCE);
export const highlightAssembly = highlighter(ASSEMBLY);
