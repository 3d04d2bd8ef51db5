import type { JSX } from "preact";
import { embedded } from "../api/client";
import type { Result } from "../api/types";
import { useLoaded } from "../api/use_answer";
import { formatPercent } from "../format";
import { go, metricOf, question, setting } from "../place";
import { Choice, Search } from "../widgets/controls";
import { Failure, NoSamples, Notes } from "../widgets/status";
import { fetchTree, type Plan, type Tree } from "./tree";
import { TreeGrid } from "./tree_grid";

const NO_GROUPS = "none";
const OUTER_GROUPINGS = [NO_GROUPS, "thread", "process,thread", "role", "state"];
const KEYS_OF_WAITS = /sync_|waker/;
const KEYS_OF_CODE = /function|module|source|tier/;

/** The last tree of each view, so that Back finds it unfolded as it was left. */
const remembered = new WeakMap<Result, Record<string, Tree>>();

async function recall(result: Result, plan: Plan): Promise<Tree> {
  const trees = remembered.get(result) ?? {};
  const last = trees[plan.report];
  remembered.set(result, trees);
  return (trees[plan.report] =
    last && JSON.stringify(last.plan) === JSON.stringify(plan) ? last : await fetchTree(plan));
}

export function TreeView({ result, name }: { result: Result; name: string }): JSX.Element {
  const report = name === "top-down" ? name : "bottom-up";
  const titleOf = (key: string): string =>
    result.keys.find((known) => known.key === key)?.title ?? "";
  const groupings = (report === "top-down" ? OUTER_GROUPINGS : result.groupings).filter(
    (keys) => keys === NO_GROUPS || keys.split(",").every(titleOf),
  );
  const isOfWaits =
    metricOf(result).includes("wait") && !setting("filter").startsWith("sync_object=");
  const chosen = setting("group-by");
  const grouping = embedded
    ? NO_GROUPS
    : (report === "top-down" && KEYS_OF_CODE.test(chosen) ? "" : chosen) ||
      groupings.find((keys) => isOfWaits || !KEYS_OF_WAITS.test(keys))!;
  const keysOf = (list: string): string[] => (list === NO_GROUPS ? [] : list.split(","));
  const titlesOf = (list: string): string =>
    [
      ...keysOf(list).map((key) => titleOf(key) || key),
      report === "top-down" ? "Calls" : "Callers",
    ].join(" / ");
  const plan: Plan = {
    question: question(result),
    keys: keysOf(grouping),
    report,
    sort: setting("sort"),
    search: setting("search"),
  };
  const { answer, error, isStale } = useLoaded(JSON.stringify(plan), () => recall(result, plan));
  const options = [...new Set([...groupings, grouping])].map((keys): [string, string] => [
    keys,
    titlesOf(keys),
  ]);
  return (
    <main aria-busy={isStale}>
      {!embedded && (
        <div class="toolbar">
          <Choice
            label="Grouping"
            value={grouping}
            options={options}
            onChoose={(keys) => go({ "group-by": keys, sort: undefined, search: undefined })}
          />
          <Search placeholder={`Search by ${titleOf(plan.keys[0] ?? "function").toLowerCase()}`} />
          {plan.search && !plan.keys.length && answer && (
            <span class="found">
              {formatPercent(answer.root.table.found_percent)} in or under matches
            </span>
          )}
        </div>
      )}
      {error ? (
        <Failure error={error} />
      ) : (
        answer &&
        (answer.root.children.length ? (
          <TreeGrid
            key={answer}
            tree={answer}
            title={titlesOf(answer.plan.keys.join() || NO_GROUPS)}
          />
        ) : (
          <NoSamples />
        ))
      )}
      {Boolean(answer?.root.children.length) && <Notes notes={answer?.root.table.notes} />}
    </main>
  );
}
