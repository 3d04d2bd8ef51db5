import type { JSX } from "preact";
import { useReducer, useState } from "preact/hooks";
import { embedded } from "../api/client";
import { formatCount } from "../format";
import { listKeys } from "../widgets/keys";
import { Failure } from "../widgets/status";
import { VirtualList } from "../widgets/virtual_list";
import { AmountCell, amountClass, describe, Heading, Label } from "./cells";
import { actionsOn } from "./row_actions";
import { StacksPane } from "./stacks_pane";
import {
  fetchMore,
  linesOf,
  unfold,
  unfoldHeaviest,
  within,
  type Tree,
  type TreeNode,
} from "./tree";

const INDENT = 12;
/** Beyond this, the margin starts over, or a deep tree would leave no room for names. */
const LEVELS_PER_MARGIN = 24;

function Margin({ depth }: { depth: number }): JSX.Element {
  const wraps = depth >= LEVELS_PER_MARGIN;
  return (
    <small
      class="margin"
      style={{ width: (depth % LEVELS_PER_MARGIN) * INDENT + (wraps ? 28 : 0) }}
    >
      {wraps && depth}
    </small>
  );
}

export function TreeGrid({ tree, title }: { tree: Tree; title: string }): JSX.Element {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const [error, setError] = useState<Error>();
  const [moreOf, setMoreOf] = useState<TreeNode>();
  const { plan, root, amounts, leadKey, selected } = tree;
  const lines = linesOf(root);
  const current = lines.findIndex(({ node, isMore }) =>
    isMore ? node === moreOf : !moreOf && node === selected,
  );

  const after = (work: Promise<unknown>): void => void work.then(() => redraw(), setError);
  const select = (node: TreeNode): void => {
    tree.selected = node;
    setMoreOf(undefined);
    redraw();
  };
  const fold = (node: TreeNode): void => {
    node.isOpen = false;
    select(node);
  };
  const showMore = (node: TreeNode): void => {
    setMoreOf(undefined);
    after(fetchMore(plan, node));
  };
  const actions = selected ? actionsOn(selected.key, selected.row) : {};
  const keys = {
    ...listKeys(current, lines.length, (i) =>
      lines[i]!.isMore ? setMoreOf(lines[i]!.node) : select(lines[i]!.node),
    ),
    ...(moreOf
      ? { Enter: () => showMore(moreOf), ArrowRight: () => showMore(moreOf) }
      : selected && {
          ...actions,
          ArrowRight: () =>
            selected.isOpen && selected.children[0]
              ? select(selected.children[0])
              : after(unfold(plan, selected)),
          ArrowLeft: () =>
            selected.isOpen && selected.children.length
              ? fold(selected)
              : select(selected.depth ? selected.parent! : selected),
          "*": () => after(unfoldHeaviest(plan, selected).then(select)),
        }),
  };

  const header = (
    <>
      <Heading title={title} class="name" isSorted={plan.sort === "name"} isAscending sort="name" />
      {amounts.map((amount) => (
        <Heading
          key={amount.key}
          title={amount.title}
          class={amountClass(amount)}
          isSorted={(plan.sort || leadKey) === amount.key}
          sort={amount.key}
        />
      ))}
    </>
  );

  const row = (index: number): JSX.Element => {
    const { node, isMore } = lines[index]!;
    if (isMore)
      return (
        <div
          key={index}
          class="row more"
          role="row"
          aria-selected={index === current}
          onClick={() => showMore(node)}
        >
          <span class="name" role="gridcell">
            <Margin depth={node.depth + 1} />
            <i class="twisty" />
            {node.parent || plan.keys.length ? `${formatCount(node.missing)} more` : "more"}
            {embedded ? ", too light for this file" : "…"}
          </span>
        </div>
      );
    const { name, fullName, details } = describe(node.table, node.row);
    const canOpen = node.missing > 0 || node.children.length > 0;
    const isFound = plan.search && fullName.toLowerCase().includes(plan.search.toLowerCase());
    return (
      <div
        key={index}
        class="row"
        role="row"
        aria-level={node.depth + 1}
        aria-selected={index === current}
        aria-expanded={canOpen ? node.isOpen : undefined}
        onClick={() => select(node)}
        onDblClick={actionsOn(node.key, node.row).Enter}
      >
        <span class="name" role="gridcell" title={fullName}>
          <Margin depth={node.depth} />
          <i
            class="twisty"
            onClick={() => (node.isOpen ? fold(node) : after(unfold(plan, node)))}
            onDblClick={(event) => event.stopPropagation()}
          />
          <Label
            name={name}
            class={`${isFound ? "is-found" : ""} ${node.row.kind === "inlined" ? "is-inlined" : ""}`}
          />
          <small class="details cut">
            {node.row.kind === "inlined" && "inlined · "}
            {details}
          </small>
        </span>
        {amounts.map((amount) => (
          <AmountCell
            key={amount.key}
            amount={amount}
            row={node.row}
            isLead={amount.key === leadKey}
          />
        ))}
      </div>
    );
  };

  if (error) return <Failure error={error} />;
  return (
    <div class="split">
      <VirtualList
        label={title}
        role="treegrid"
        count={lines.length}
        header={header}
        row={row}
        current={current}
        keys={keys}
      />
      {selected && !embedded && (
        <StacksPane
          title={describe(selected.table, selected.row).name}
          direction={plan.report === "top-down" ? "roots" : "leaves"}
          question={within(plan, selected)}
          actions={actions}
        />
      )}
    </div>
  );
}
