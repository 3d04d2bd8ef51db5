/** A tree that is fetched as it is unfolded: nested groups first, and then calls. */
import { ask, embedded, type Parameters } from "../api/client";
import { amountsOf, leadOf, numberAt, rowsOf, type Amount, type Row } from "../api/table";
import type { Table } from "../api/types";

const PAGE = 200;
const OPEN_FROM_PERCENT = 10;

export interface Plan {
  question: Parameters;
  keys: string[];
  report: "top-down" | "bottom-up";
  sort: string;
  search: string;
}

export interface TreeNode {
  row: Row;
  table: Table;
  /** What its row is a value of. */
  key: string;
  parent?: TreeNode;
  depth: number;
  children: TreeNode[];
  /** How many children have not been fetched; 1 if there is no telling. */
  missing: number;
  isOpen: boolean;
}

export interface Tree {
  plan: Plan;
  root: TreeNode;
  amounts: Amount[];
  leadKey: string;
  selected?: TreeNode;
}

function lineage(node: TreeNode): TreeNode[] {
  const nodes = [];
  for (let at = node; at.parent; at = at.parent) nodes.push(at);
  return nodes.reverse();
}

/** The parameters that narrow a question to a node. */
export function within(plan: Plan, node: TreeNode): Parameters {
  const nodes = lineage(node);
  return {
    ...plan.question,
    pin: nodes.slice(0, plan.keys.length).map(({ key, row }) => `${key}=${row.id}`),
    trail: nodes
      .filter(({ key }) => key === "function")
      .map(({ row }) => row.id)
      .join(","),
  };
}

/** A group has no calls beneath it, so all that it has is its total. */
function asTotals(row: Row, table: Table): Row {
  const amounts = table.columns.filter(({ type }) => ["time", "count", "percent"].includes(type));
  const selves = amounts.filter(({ key }) => !key.includes("_total"));
  const moved = selves.flatMap(({ key }) => [
    [key, undefined],
    [key.replace(/(_percent)?$/, "_total$1"), row[key]],
  ]);
  return { ...row, ...(Object.fromEntries(moved) as Row) };
}

async function fetchGroups(plan: Plan, node: TreeNode, key: string, limit: number): Promise<void> {
  const sort =
    plan.sort === "name"
      ? key
      : plan.report === "top-down"
        ? plan.sort.replace("_total", "")
        : plan.sort;
  const table = await ask<Table>("report/hotspots", {
    ...within(plan, node),
    trail: undefined,
    "group-by": key,
    sort,
    limit,
    search: node.parent ? "" : plan.search,
  });
  node.table = node.parent ? node.table : table;
  node.missing = table.rows_omitted;
  node.children = rowsOf(table).map((row) => ({
    row: plan.report === "top-down" ? asTotals(row, table) : row,
    table,
    key,
    parent: node,
    depth: node.depth + 1,
    children: [],
    missing: numberAt(row, String(plan.question.metric)) > 0 ? 1 : 0,
    isOpen: false,
  }));
}

/** Hangs a tree in preorder beneath `node`. Its first rows are the trail that leads there. */
function graft(plan: Plan, node: TreeNode, table: Table): void {
  const trailLength = lineage(node).filter(({ key }) => key === "function").length;
  const rows = rowsOf(table);
  const open = [node];
  node.children = [];
  node.missing = trailLength ? numberAt(rows[trailLength - 1] ?? {}, "children") : 0;
  for (const row of rows.slice(trailLength)) {
    open.length = numberAt(row, "depth") - trailLength + 1;
    const parent = open.at(-1)!;
    const child = {
      row,
      table,
      key: "function",
      parent,
      depth: parent.depth + 1,
      children: [],
      missing: plan.search ? 0 : numberAt(row, "children"),
      isOpen: false,
    };
    parent.children.push(child);
    parent.missing = Math.max(0, parent.missing - 1);
    parent.isOpen ||=
      Boolean(plan.search) ||
      (plan.report === "top-down" && numberAt(row, table.lead) >= OPEN_FROM_PERCENT);
    open.push(child);
  }
}

async function fetchCalls(plan: Plan, node: TreeNode, bounds: Parameters): Promise<void> {
  const sort =
    plan.sort === "name"
      ? "function"
      : plan.report === "bottom-up"
        ? plan.sort.replace("_total", "")
        : plan.sort;
  const search = plan.keys.length ? "" : plan.search;
  const table = await ask<Table>(`report/${plan.report}`, {
    ...within(plan, node),
    sort,
    search,
    ...bounds,
  });
  node.table = node.parent ? node.table : table;
  graft({ ...plan, search }, node, table);
  if (!node.parent && !search && !embedded)
    node.missing = Number(
      table.rows_omitted > 0 &&
        !bounds.depth &&
        node.children.reduce((sum, { row }) => sum + numberAt(row, table.lead), 0) < 99.99,
    );
}

/** Fetches a further page of its children, and keeps what is unfolded beneath those it has. */
export async function fetchMore(plan: Plan, node: TreeNode): Promise<void> {
  if (embedded) return;
  const known = new Map(node.children.map((child) => [child.row.id, child]));
  const limit = node.children.length * 2 + PAGE;
  const key = plan.keys[node.depth + 1];
  await (key ? fetchGroups(plan, node, key, limit) : fetchCalls(plan, node, { depth: 1, limit }));
  node.children = node.children.map((child) => known.get(child.row.id) ?? child);
}

export async function unfold(plan: Plan, node: TreeNode): Promise<void> {
  if (node.missing && !node.children.length) await fetchMore(plan, node);
  node.isOpen = true;
}

/** Returns the end of the path. */
export async function unfoldHeaviest(plan: Plan, from: TreeNode): Promise<TreeNode> {
  const weight = ({ row, table }: TreeNode): number => numberAt(row, table.lead);
  for (let node = from; ;) {
    const hasCalls = node.depth + 1 >= plan.keys.length;
    if (hasCalls && node.missing && !node.children.length && !embedded)
      await fetchCalls(plan, node, { limit: PAGE });
    await unfold(plan, node);
    const next = node.children.reduce<TreeNode | undefined>(
      (best, child) => (best && weight(best) >= weight(child) ? best : child),
      undefined,
    );
    if (!next) return node;
    node = next;
  }
}

export async function fetchTree(plan: Plan): Promise<Tree> {
  const root = {
    row: {},
    key: "",
    depth: -1,
    children: [],
    missing: 0,
    isOpen: true,
  } as unknown as TreeNode;
  await (plan.keys[0]
    ? fetchGroups(plan, root, plan.keys[0], PAGE)
    : fetchCalls(plan, root, { limit: 2 * PAGE }));
  const hasOtherColumns = plan.keys.length > 0 && plan.report === "top-down";
  const model = hasOtherColumns
    ? await ask<Table>("report/top-down", { ...plan.question, depth: 1, limit: 1 })
    : root.table;
  return {
    plan,
    root,
    amounts: amountsOf(model),
    leadKey: leadOf(model).key,
    selected: root.children[0],
  };
}

/** A line is a node, or stands for the children of that node that are yet to be fetched. */
export interface Line {
  node: TreeNode;
  isMore: boolean;
}

export function linesOf(root: TreeNode): Line[] {
  const lines: Line[] = [];
  const waiting: Line[] = [{ node: root, isMore: false }];
  for (let line; (line = waiting.pop());) {
    const { node, isMore } = line;
    if (node !== root || isMore) lines.push(line);
    if (isMore || !node.isOpen) continue;
    if (node.missing) waiting.push({ node, isMore: true });
    for (const child of node.children.toReversed()) waiting.push({ node: child, isMore: false });
  }
  return lines;
}
