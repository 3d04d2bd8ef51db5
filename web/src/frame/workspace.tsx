import type { JSX } from "preact";
import { embedded, encode } from "../api/client";
import type { Result } from "../api/types";
import { CodeView } from "../code/code_view";
import { CompareView } from "../compare/compare_view";
import { FlameView } from "../flame/flame_view";
import { CallerCalleeView } from "../grid/caller_callee_view";
import { TableView } from "../grid/table_view";
import { TreeView } from "../grid/tree_view";
import { go, link, selection, setting, toView } from "../place";
import { PipelineView } from "../summary/pipeline";
import { SummaryView } from "../summary/summary_view";
import { Overview } from "../timeline/overview";
import { TimelineView } from "../timeline/timeline_view";
import { useKeys } from "../widgets/keys";
import { Empty } from "../widgets/status";
import { FilterBar } from "./filter_bar";
import { Header } from "./header";

interface View {
  name: string;
  title: string;
  Page: (props: { result: Result; name: string }) => JSX.Element;
}

const OWN_PAGES: View[] = [
  { name: "summary", title: "Summary", Page: SummaryView },
  { name: "bottom-up", title: "Bottom-up", Page: TreeView },
  { name: "top-down", title: "Top-down", Page: TreeView },
  { name: "caller-callee", title: "Caller / callee", Page: CallerCalleeView },
  { name: "flame-graph", title: "Flame graph", Page: FlameView },
  { name: "timeline", title: "Timeline", Page: TimelineView },
  { name: "source", title: "Source", Page: CodeView },
];
const PARTS_OF_PAGES = ["hotspots", "assembly", "concurrency"];

/** A report without a page of its own is shown as a table. */
const pageOf = ({ name, title }: Omit<View, "Page">): View => ({
  name,
  title,
  Page: name === "pipeline" ? PipelineView : TableView,
});

function viewsOf(result: Result): View[] {
  if (embedded) {
    const held = Object.keys(embedded.reports);
    const isExport = held.length > 1;
    const pages = OWN_PAGES.filter(({ name }) =>
      name === "flame-graph"
        ? isExport
        : held.includes(name) &&
          (name === "summary" || name === "top-down" || name === "bottom-up"),
    );
    return pages.length
      ? pages
      : result.reports.filter(({ name }) => held.includes(name)).map(pageOf);
  }
  const others = result.reports.filter(
    ({ name }) => !PARTS_OF_PAGES.includes(name) && !OWN_PAGES.some((page) => page.name === name),
  );
  return [
    ...OWN_PAGES.filter(({ name }) => name !== "timeline" || result.has_times),
    ...others.map(pageOf),
    { name: "compare", title: "Compare", Page: CompareView },
  ];
}

export function Workspace({ result }: { result: Result }): JSX.Element {
  const views = viewsOf(result);
  const name = setting("view") || views[0]!.name;
  const view = views.find((candidate) => candidate.name === name);
  useKeys(Object.fromEntries(views.map((other, i) => [i + 1, () => go(toView(other.name))])));
  return (
    <>
      <Header>
        <nav>
          {views.map((other) => (
            <a
              key={other.name}
              href={link(toView(other.name))}
              aria-current={other === view ? "page" : undefined}
            >
              {other.title}
            </a>
          ))}
        </nav>
        <span class="result-name" title={result.command}>
          <b>{result.name}</b> {result.command}
        </span>
        {!embedded && (
          <a
            class="button"
            download="profile.html"
            title="One file with the summary, call tree and flame graph of what is chosen"
            href={`api/export?${encode({ ...selection(result), metric: setting("metric") })}`}
          >
            Export
          </a>
        )}
      </Header>
      {!embedded && <FilterBar result={result} view={name} />}
      {!embedded &&
        result.has_cpu_time &&
        result.has_times &&
        name !== "timeline" &&
        name !== "compare" && <Overview result={result} />}
      {view ? (
        <view.Page key={name} result={result} name={name} />
      ) : (
        <Empty title={`This result has no view called ${name}`}>Choose one above.</Empty>
      )}
    </>
  );
}
