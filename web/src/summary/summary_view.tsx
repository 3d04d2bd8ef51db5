import type { JSX } from "preact";
import { embedded, type Parameters } from "../api/client";
import { amountsOf, labelsOf, leadOf, rowsOf, type Row } from "../api/table";
import type { Finding, Result, Summary, Table } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { shortName } from "../format";
import { AmountCell, describe, Label } from "../grid/cells";
import { link, selection, toEvidence, toFunction } from "../place";
import { Failure, Notes } from "../widgets/status";
import { Quality, Run } from "./facts";
import { Histogram } from "./histogram";
import { Pipeline } from "./pipeline";
import { Tiles } from "./tiles";

function FindingCard({
  result,
  finding: { title, detail, evidence, stacks },
}: {
  result: Result;
  finding: Finding;
}): JSX.Element {
  const view = result.reports.find(({ name }) => name === evidence?.report)?.title ?? "Timeline";
  return (
    <article class="finding">
      <h3>{title}</h3>
      <p>{detail}</p>
      {stacks?.map(({ thread, tid, frames }) => (
        <p key={tid} class="finding-stack">
          <b>
            {thread} {tid}:
          </b>{" "}
          {frames.map(shortName).join(" ← ")}
        </p>
      ))}
      {evidence && !embedded && <a href={link(toEvidence(evidence))}>See it in {view} →</a>}
    </article>
  );
}

function TopList({
  title,
  table,
  to,
}: {
  title: string;
  table: Table | undefined;
  to: (row: Row) => Parameters;
}): JSX.Element | null {
  const amount = table && amountsOf(table).find(({ percentKey }) => percentKey === table.lead);
  if (!table?.rows.length || !amount) return null;
  return (
    <section class="card top-list" aria-label={title}>
      <h2>
        {title}
        <small>{amount.title}</small>
      </h2>
      {rowsOf(table).map((row, index) => {
        const { name, fullName, details } = describe(table, row);
        return (
          <a key={index} class="row" href={embedded ? undefined : link(to(row))}>
            <span class="name" title={fullName}>
              <Label name={name} />
              <small class="details cut">{details}</small>
            </span>
            <AmountCell amount={amount} row={row} isLead />
          </a>
        );
      })}
    </section>
  );
}

function TopSubjects({ table }: { table: Table }): JSX.Element {
  const { key, title } = labelsOf(table)[0]!;
  const to = (row: Row): Parameters =>
    toEvidence({ report: "bottom-up", metric: leadOf(table).key, filter: `${key}=${row[key]}` });
  return <TopList title={`Top ${title.toLowerCase()}s`} table={table} to={to} />;
}

const toInstances = (row: Row): Parameters =>
  toEvidence({
    report: "task-instances",
    ...(row.kind !== "wait" && { filter: `${row.kind}=${row.task}` }),
  });

export function SummaryView({ result }: { result: Result }): JSX.Element {
  const { answer, error, isStale } = useAnswer<Summary>("report/summary", selection(result));
  const toWaits = (row: Row): Parameters =>
    toEvidence({
      report: "bottom-up",
      metric: "wait_time",
      filter: `sync_object=${row.sync_object}`,
    });
  return (
    <main class="summary" aria-busy={isStale}>
      {error ? (
        <Failure error={error} />
      ) : (
        answer && (
          <div class="sheet">
            <Tiles result={result} summary={answer} />
            <div class="columns">
              <div>
                <section class="card" aria-label="Findings">
                  <h2>Findings</h2>
                  {answer.findings.map((finding) => (
                    <FindingCard key={finding.title} result={result} finding={finding} />
                  ))}
                  {!answer.findings.length && <p class="hint">Nothing stands out.</p>}
                </section>
                {answer.bands && <Histogram result={result} cpus={Number(answer.usable_cpus)} />}
                <section class="card" aria-label="Quality of the data">
                  <h2>Quality of the data</h2>
                  <Quality summary={answer} />
                  <Notes notes={answer.notes} />
                </section>
              </div>
              <div>
                <TopList
                  title="Slowest ranks"
                  table={answer.top_ranks}
                  to={() => toEvidence({ report: "ranks" })}
                />
                <TopList
                  title="Parallel regions"
                  table={answer.top_regions}
                  to={() => toEvidence({ report: "regions" })}
                />
                <TopList
                  title="Top functions"
                  table={answer.top_functions}
                  to={(row) => ({
                    ...toFunction("source", row),
                    metric: leadOf(answer.top_functions).key,
                  })}
                />
                <TopList title="Top waits" table={answer.top_waits} to={toWaits} />
                {answer.top_subjects && <TopSubjects table={answer.top_subjects} />}
                <TopList title="Top tasks" table={answer.top_tasks} to={toInstances} />
                {answer.pipeline && <Pipeline table={answer.pipeline} />}
                <section class="card" aria-label="The run">
                  <h2>The run</h2>
                  <Run summary={answer} />
                </section>
              </div>
            </div>
          </div>
        )
      )}
    </main>
  );
}
