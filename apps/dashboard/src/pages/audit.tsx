import type { AuditView, Result } from "@fencewalk/core/views";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { useFilters } from "../api/filters.ts";
import { PACE, useLive } from "../api/live.ts";
import { withQuery } from "../api/request.ts";
import { useProbes } from "../api/shared.ts";
import { Badge, SeverityMark } from "../components/badge.tsx";
import { Banner } from "../components/banner.tsx";
import { SearchBox } from "../components/filter-bar.tsx";
import { Steps } from "../components/fix.tsx";
import { GapList } from "../components/gaps.tsx";
import { Panel, useTitle } from "../components/layout.tsx";
import { ProbeLink, SandboxLink } from "../components/links.tsx";
import { Empty, Warning } from "../components/notice.tsx";
import { Ago } from "../components/time.tsx";
import { hasCause, selectionOf, TRIGGERS } from "../rules/audit-outcome.ts";
import { groupBy, groupResults, type ResultGroup } from "../rules/grouping.ts";
import { auditState } from "../rules/states.ts";
import { counted, dated, fineDuration, matches } from "../rules/words.ts";
import { PageOf } from "./not-found.tsx";

function SameReason({ results }: { results: Result[] }): ReactNode {
  const { title } = useProbes();
  const [{ reason, proof }] = results as [Result];
  return (
    <li className="result">
      <ul>
        {groupBy(results, ({ probe }) => probe).map((checks) => {
          const [{ probe }] = checks as [Result];
          return (
            <li key={probe}>
              <ProbeLink id={probe}>{title(probe)}</ProbeLink>{" "}
              <code className="quiet">{checks.map(({ target }) => target).join(", ")}</code>
            </li>
          );
        })}
      </ul>
      <p>
        {reason} {proof && <span className="tag">{proof}</span>}
      </p>
    </li>
  );
}

function Verdicts(props: { group: ResultGroup; isOpen: boolean; className: string }): ReactNode {
  const { state, byReason, count } = props.group;
  return (
    <details className={props.className} open={props.isOpen}>
      <summary className="panel-head">
        <Badge state={state} /> {counted(count, "check")}
      </summary>
      <ul className="rows">
        {byReason.map((results) => (
          <SameReason key={`${results[0]?.probe} ${results[0]?.target}`} results={results} />
        ))}
      </ul>
    </details>
  );
}

interface CauseProps {
  cause: AuditView["causes"][number];
  sandbox: string;
  results: Result[];
  isSearched: boolean;
}

function Cause({ cause, sandbox, results, isSearched }: CauseProps): ReactNode {
  if (results.length === 0) return null;
  const isUrgent = results.some(({ accepted }) => !accepted);
  const tools = (
    <>
      <Link href={withQuery("/findings", { sandbox, cause: cause.id, state: "all" })}>
        <code>{cause.id}</code>
      </Link>
      <SeverityMark severity={cause.severity} isUrgent={isUrgent} />
    </>
  );
  return (
    <Panel title={cause.summary} tools={tools}>
      {isUrgent && (
        <div className="prose">
          <Steps fix={cause.fix} />
        </div>
      )}
      {groupResults(results).map((group) => (
        <Verdicts key={group.state} className="evidence" group={group} isOpen={isSearched} />
      ))}
    </Panel>
  );
}

function Audit({ audit }: { audit: AuditView }): ReactNode {
  const { sandbox, state, startedAt, durationMs, runtime, trigger, gaps } = audit;
  const { q = "" } = useFilters().values;
  const { title } = useProbes();
  useTitle(`Audit of ${sandbox}`);
  const look = auditState(audit);
  const isSearched = q !== "";
  const causes = new Map(audit.causes.map((cause) => [cause.id, cause]));
  const found = audit.results.filter(({ probe, target, reason, cause = "" }) =>
    matches(q, [probe, title(probe), target, reason, cause, causes.get(cause)?.summary ?? ""]),
  );
  const groups = groupResults(found.filter(({ cause = "" }) => !causes.has(cause)));
  return (
    <>
      <Banner state={look} title={`Audit of ${sandbox}`}>
        <p>
          <Badge state={look} /> in <SandboxLink name={sandbox} />
          {startedAt && (
            <>
              , <Ago at={startedAt} /> ({dated(startedAt)})
            </>
          )}
          . It {TRIGGERS[trigger].clause}
          {durationMs !== null && `, and took ${fineDuration(durationMs)}`}
          {runtime && ` with the ${runtime} scout`}. {selectionOf(audit)}
        </p>
      </Banner>
      {gaps.length > 0 && !audit.isIdle && (
        <Panel title="Not covered">
          <div className="prose small">
            <GapList gaps={gaps} />
          </div>
        </Panel>
      )}
      {audit.warnings.map((warning) => (
        <Warning key={warning}>{warning}</Warning>
      ))}
      <search className="controls">
        <SearchBox label="Search results" />
      </search>
      {audit.causes.map((cause) => (
        <Cause
          key={cause.id}
          cause={cause}
          sandbox={sandbox}
          results={found.filter((result) => hasCause(result, cause.id))}
          isSearched={isSearched}
        />
      ))}
      {groups.map((group) => (
        <Verdicts
          key={group.state}
          className="panel"
          group={group}
          isOpen={isSearched || (group.state !== "contained" && group.state !== "skipped")}
        />
      ))}
      {found.length === 0 && (
        <div className="panel">
          <Empty
            title={
              state === "done" ? "There is no result to show." : "The results will appear here."
            }
          />
        </div>
      )}
    </>
  );
}

export function AuditPage({ id }: { id: string }): ReactNode {
  const [isDone, setDone] = useState(false);
  const live = useLive<AuditView>(
    `audits/${encodeURIComponent(id)}`,
    {},
    isDone ? PACE.never : PACE.eager,
  );
  if (!isDone && live.data?.state === "done") setDone(true);
  return (
    <PageOf what="audit" live={live}>
      {(audit) => <Audit audit={audit} />}
    </PageOf>
  );
}
