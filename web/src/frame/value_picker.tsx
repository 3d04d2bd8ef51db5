import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { leadOf, numberAt, rowsOf, textAt } from "../api/table";
import type { Result, Table } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { formatAmount, formatCount } from "../format";
import { FILTER_COLUMNS, filters, question, toggleFilter } from "../place";
import { Menu } from "../widgets/menu";
import { Failure } from "../widgets/status";

interface Props {
  result: Result;
  filterKey: string;
  title: string;
}

function Values({ result, filterKey, title }: Props): JSX.Element {
  const [search, setSearch] = useState("");
  const others = filters().filter((filter) => !filter.startsWith(`${filterKey}=`));
  const { answer, error } = useAnswer<Table>("report/hotspots", {
    ...question(result),
    filter: others,
    metric: result.has_waits ? "cpu_time" : result.metric,
    "group-by": filterKey,
    search,
  });
  const idColumn = FILTER_COLUMNS[filterKey];
  return (
    <div class="values">
      <input
        type="search"
        aria-label={`Find a ${title.toLowerCase()}`}
        placeholder="Find"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      {error && <Failure error={error} />}
      <div>
        {answer &&
          rowsOf(answer).map((row) => {
            const filter = `${filterKey}=${textAt(row, idColumn ?? filterKey)}`;
            return (
              <label class="check" key={row.id}>
                <input
                  type="checkbox"
                  checked={filters().includes(filter)}
                  onChange={() => toggleFilter(filter)}
                />
                <span class="cut">
                  {row[filterKey]} <small>{idColumn && row[idColumn]}</small>
                </span>
                <small>
                  {formatAmount(numberAt(row, leadOf(answer).key), leadOf(answer).unit)}
                </small>
              </label>
            );
          })}
      </div>
      {answer?.rows.length === 0 && <small>None matches.</small>}
      {answer && answer.rows_omitted > 0 && (
        <small>{formatCount(answer.rows_omitted)} more: type to find one.</small>
      )}
    </div>
  );
}

export function ValuePicker(props: Props): JSX.Element {
  const chosen = filters().filter((filter) => filter.startsWith(`${props.filterKey}=`));
  const badge =
    chosen.length === 1
      ? chosen[0]!.slice(props.filterKey.length + 1)
      : chosen.length && `${chosen.length} chosen`;
  return (
    <Menu label={props.title} badge={badge}>
      {() => <Values {...props} />}
    </Menu>
  );
}
