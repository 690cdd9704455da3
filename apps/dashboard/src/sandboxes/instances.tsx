import type { InstanceCounts, InstanceView, Page } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useFilters } from "../api/filters.ts";
import { useLive } from "../api/live.ts";
import { Badge } from "../components/badge.tsx";
import { type Option, SelectFilter } from "../components/filter-bar.tsx";
import { Fact, Panel } from "../components/layout.tsx";
import { sandboxPath } from "../components/links.tsx";
import { Empty } from "../components/notice.tsx";
import { PagedTable } from "../components/paged-table.tsx";
import type { Column } from "../components/table.tsx";
import { Ago } from "../components/time.tsx";
import { lookOf } from "../rules/states.ts";
import { figure } from "../rules/words.ts";

type Status = InstanceView["status"];

/** Worst first. */
const STATUSES: Status[] = ["escaped", "inconclusive", "unmeasured", "pending", "contained"];
const OPTIONS: Option[] = [...STATUSES, ["all", "Any status"]];

function auditCell({ status, auditId }: InstanceView): ReactNode {
  if (auditId) return <Link href={`/audits/${auditId}`}>Its audit</Link>;
  const isAudited = status !== "pending" && status !== "unmeasured";
  return <span className="quiet">{isAudited ? "Pruned" : "None"}</span>;
}

const COLUMNS: Column<InstanceView>[] = [
  { head: "Status", kind: "bare", cell: ({ status }) => <Badge state={status} /> },
  { head: "Name", kind: "main", cell: ({ name }) => <code>{name}</code> },
  { head: "Seen", cell: ({ seenAt }) => <Ago at={seenAt} /> },
  { head: "Ended", cell: ({ endedAt }) => (endedAt ? <Ago at={endedAt} /> : "Running") },
  { head: "Audit", cell: auditCell },
];

/** It opens with the escaped ones, which thousands of others would bury. */
export function InstancesPanel(props: { sandbox: string; counts: InstanceCounts }): ReactNode {
  const { running, lastDay } = props.counts;
  const { instances: chosen = "escaped", instancesCursor: cursor } = useFilters().values;
  const status = STATUSES.find((each) => each === chosen);
  const path = `${sandboxPath(props.sandbox)}/instances`;
  const live = useLive<Page<InstanceView>>(path, { status, cursor, limit: 8 });
  const parts = STATUSES.filter((each) => lastDay[each] > 0).map((each) => (
    <span key={each}>
      {figure(lastDay[each])} <Badge state={each} />
    </span>
  ));
  const which = status ? `${lookOf(status).word.toLowerCase()} ` : "";
  return (
    <Panel
      title="Instances"
      tools={<SelectFilter name="instances" label="Status of instances" options={OPTIONS} />}
    >
      <dl className="facts">
        <Fact term="Running">{figure(running)}</Fact>
        <Fact term="Last 24 hours">
          {parts.length > 0 ? <span className="badges tally">{parts}</span> : "None"}
        </Fact>
      </dl>
      <PagedTable
        live={live}
        label="Instances"
        columns={COLUMNS}
        cursorName="instancesCursor"
        empty={<Empty title={`No ${which}instance is on record.`} />}
      />
    </Panel>
  );
}
