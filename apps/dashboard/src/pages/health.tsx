import type { HealthView, PoolView, ProcessView, WitnessView } from "@fencewalk/core/views";
import { type ReactNode, useContext } from "react";
import { useHealth } from "../api/shared.ts";
import { Badge, DoubtContext } from "../components/badge.tsx";
import { Banner } from "../components/banner.tsx";
import { Panel, useTitle } from "../components/layout.tsx";
import { Empty, Warning } from "../components/notice.tsx";
import { type Column, Table } from "../components/table.tsx";
import { Ago } from "../components/time.tsx";
import { processState, type State } from "../rules/states.ts";
import { capitalised, counted, figure, fineDuration } from "../rules/words.ts";
import { PageOf } from "./not-found.tsx";

function Named({ name, note }: { name: string; note: string | null }): ReactNode {
  return (
    <>
      <span className="strong">{name}</span> <span className="quiet">{note}</span>
    </>
  );
}

function workOf({ host, pid, pools, concurrency }: ProcessView): string {
  const place = `on ${host}, process ${pid}`;
  return concurrency === null
    ? place
    : `${place}, ${concurrency} at a time, for ${pools.join(", ")}`;
}

type ProcessRow = ProcessView & { state: State };

const PROCESSES: Column<ProcessRow>[] = [
  { head: "State", kind: "bare", cell: ({ state }) => <Badge state={state} /> },
  {
    head: "Process",
    kind: "main",
    cell: (each) => (
      <Named name={each.role === "api" ? "API" : capitalised(each.role)} note={workOf(each)} />
    ),
  },
  { head: "Version", cell: ({ version }) => version },
  { head: "Started", cell: ({ startedAt }) => <Ago at={startedAt} /> },
  { head: "Last seen", cell: ({ seenAt }) => <Ago at={seenAt} /> },
];

const POOLS: Column<PoolView & { state: State }>[] = [
  { head: "State", kind: "bare", cell: ({ state }) => <Badge state={state} /> },
  { head: "Pool", kind: "main", cell: ({ name }) => <Named name={name} note={null} /> },
  { head: "Sandboxes", cell: ({ sandboxes }) => figure(sandboxes) },
  { head: "Workers", cell: ({ workers }) => figure(workers) },
  { head: "Running", cell: ({ running }) => figure(running) },
  { head: "Waiting", cell: ({ waiting }) => figure(waiting) },
  { head: "Lag", cell: ({ lagMs }) => fineDuration(lagMs) },
];

const WITNESSES: Column<WitnessView>[] = [
  { head: "State", kind: "bare", cell: ({ state }) => <Badge state={state} /> },
  {
    head: "Witness",
    kind: "main",
    cell: ({ name, detail }) => <Named name={name} note={detail} />,
  },
  { head: "Vantage", cell: ({ vantage }) => vantage },
  { head: "Runs", cell: ({ standalone }) => (standalone ? "on its own" : "in the worker") },
  { head: "Checked", cell: ({ checkedAt }) => <Ago at={checkedAt} /> },
];

function Health({ health }: { health: HealthView }): ReactNode {
  const { problems, processes, pools, witnesses, storage, asOf, config, writable } = health;
  // A process may be unable to report while the database takes no writes, so its silence says nothing.
  const known = (state: State): State => (state === "down" && !writable ? "unknown" : state);
  useTitle("Health");
  const verdict = problems.length > 0 ? `has ${counted(problems.length, "problem")}` : "is healthy";
  const isDoubted = useContext(DoubtContext);
  const title = isDoubted ? "The service’s health is not known." : `The service ${verdict}.`;
  return (
    <>
      <Banner state={problems.length > 0 ? "ailing" : "up"} title={title}>
        As of <Ago at={asOf} />. Its storage is{" "}
        {storage === "embedded" ? "embedded" : "Postgres and Redis"}.
        {config && (
          <>
            {" "}
            Its config was adopted <Ago at={config.adoptedAt} />.
          </>
        )}
      </Banner>
      {problems.map((problem) => (
        <Warning key={problem}>{problem}</Warning>
      ))}
      <Panel title="Scheduler, workers and API">
        <Table
          label="Processes"
          rows={processes.map((each) => ({ ...each, state: known(processState(each, config)) }))}
          keyOf={({ id }) => id}
          columns={PROCESSES}
          empty={<Empty title="No process has reported.">Start a scheduler and a worker.</Empty>}
        />
      </Panel>
      <Panel title="Pools">
        <Table
          label="Pools"
          rows={pools.map((each) => ({ ...each, state: known(each.workers > 0 ? "up" : "down") }))}
          keyOf={({ name }) => name}
          columns={POOLS}
          empty={<Empty title="No pool has a sandbox or a worker." />}
        />
      </Panel>
      <Panel title="Witnesses">
        <Table
          label="Witnesses"
          rows={witnesses}
          keyOf={({ name }) => name}
          columns={WITNESSES}
          empty={
            <Empty title="There is no witness.">
              Without one in the config, most egress checks are skipped.
            </Empty>
          }
        />
      </Panel>
    </>
  );
}

export function HealthPage(): ReactNode {
  return (
    <PageOf what="health" live={useHealth()}>
      {(health) => <Health health={health} />}
    </PageOf>
  );
}
