import type { AuditSummary, Page } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useFilters } from "../api/filters.ts";
import { useLive } from "../api/live.ts";
import { Badge } from "../components/badge.tsx";
import { Panel } from "../components/layout.tsx";
import { sandboxPath } from "../components/links.tsx";
import { Empty } from "../components/notice.tsx";
import { PagedTable } from "../components/paged-table.tsx";
import type { Column } from "../components/table.tsx";
import { TRIGGERS } from "../rules/audit-outcome.ts";
import { auditState } from "../rules/states.ts";
import { dated, fineDuration } from "../rules/words.ts";

const COLUMNS: Column<AuditSummary>[] = [
  { head: "Status", kind: "bare", cell: (audit) => <Badge state={auditState(audit)} /> },
  {
    head: "Started",
    kind: "main",
    cell: ({ id, startedAt }) => (
      <Link href={`/audits/${id}`}>{startedAt ? dated(startedAt) : id}</Link>
    ),
  },

  { head: "Took", cell: ({ durationMs }) => durationMs !== null && fineDuration(durationMs) },
  { head: "Trigger", kind: "bare", cell: ({ trigger }) => TRIGGERS[trigger].word },
];

export function AuditHistory({ sandbox }: { sandbox: string }): ReactNode {
  const query = { ...useFilters().pick("cursor"), limit: 6 };
  const audits = useLive<Page<AuditSummary>>(`${sandboxPath(sandbox)}/audits`, query);
  const empty = <Empty title="No audit has finished.">The first comes with its schedule.</Empty>;
  return (
    <Panel title="Audits">
      <PagedTable live={audits} label="Audits" columns={COLUMNS} empty={empty} />
    </Panel>
  );
}
