import type { CauseView, FindingView, Page, SandboxView } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useFilters } from "../api/filters.ts";
import { useLive } from "../api/live.ts";
import { withQuery } from "../api/request.ts";
import { AcceptCause, CauseAcceptances } from "../causes/acceptance.tsx";
import { Only } from "../components/action.tsx";
import { Badge, SeverityMark } from "../components/badge.tsx";
import { Banner } from "../components/banner.tsx";
import { FixPanel } from "../components/fix.tsx";
import { Fact, Panel, useTitle } from "../components/layout.tsx";
import { CauseLink, SandboxLink, sandboxPath } from "../components/links.tsx";
import { Loaded } from "../components/loaded.tsx";
import { Empty } from "../components/notice.tsx";
import { Pager } from "../components/pager.tsx";
import { Ago, Moment } from "../components/time.tsx";
import { CloseCause } from "../findings/closure.tsx";
import { ChangedPanel } from "../findings/evidence.tsx";
import { FindingTable } from "../findings/table.tsx";
import { RegressionTag } from "../findings/tags.tsx";
import { findingState } from "../rules/states.ts";
import { counted, figure, outlivedNote } from "../rules/words.ts";
import { AuditNow } from "../sandboxes/audit-now.tsx";
import { SandboxWarning } from "../sandboxes/badges.tsx";
import { PageOf } from "./not-found.tsx";

function outlookOf({ resolution, findings, openFindings, retiredSandbox }: CauseView): string {
  if (resolution === "fixed") return "Audits found each of its checks contained.";
  if (resolution === "regrouped")
    return "Its findings now count under other causes, and may still be open: see the sandbox.";
  if (resolution) return "Not every finding was seen fixed, so the door may still be open.";
  if (retiredSandbox) return outlivedNote(retiredSandbox);
  if (openFindings === findings)
    return `${counted(findings, "finding shows", "findings show")} it.`;
  return `Still open: ${figure(openFindings)} of its ${counted(findings, "finding")}. It resolves when all have.`;
}

function Details({ cause }: { cause: CauseView }): ReactNode {
  const { number, id, severity, openedAt, resolvedAt } = cause;
  return (
    <Panel
      title={`Cause ${number}`}
      tools={
        <Link href={withQuery("/findings", { cause: id, state: "all" })}>In all sandboxes</Link>
      }
    >
      <dl className="facts">
        <Fact term="Severity">
          <SeverityMark severity={severity} isUrgent={findingState(cause) === "open"} />
        </Fact>
        <Fact term="Id">
          <code>{id}</code>
        </Fact>
        <Fact term="Opened">
          <Moment at={openedAt} />
        </Fact>
        <Fact term="Resolved">{resolvedAt && <Moment at={resolvedAt} />}</Fact>
      </dl>
    </Panel>
  );
}

function Findings({ causeNumber }: { causeNumber: string }): ReactNode {
  const query = { causeNumber, order: "worst", ...useFilters().pick("cursor"), limit: 50 };
  return (
    <Panel title="Its findings">
      <Loaded live={useLive<Page<FindingView>>("findings", query)}>
        {({ items, next }) => (
          <>
            <FindingTable findings={items} empty={<Empty title="None is on record." />} />
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function Cause({ cause }: { cause: CauseView }): ReactNode {
  const sandbox = useLive<SandboxView>(sandboxPath(cause.sandbox)).data;
  useTitle(`${cause.id} in ${cause.sandbox}`);
  const state = findingState(cause);
  // An old alert leads here, and must not read as good news once the cause is back.
  const again = useLive<Page<CauseView>>("causes", {
    sandbox: cause.sandbox,
    id: cause.id,
    state: "open",
  }).data?.items.find(({ number }) => Number(number) > Number(cause.number));
  const isRetired = Boolean(cause.retiredSandbox ?? sandbox?.retiredAt);
  const mayAudit = !isRetired && sandbox?.source !== "upload";
  const actions = (!isRetired || cause.state === "open") && (
    <Only to="operator" otherwise={isRetired ? "close this" : "audit again or to accept this"}>
      {mayAudit && <AuditNow sandbox={cause.sandbox} check={{ causeId: cause.id }} />}
      {!isRetired && <AcceptCause cause={cause} />}
      <CloseCause cause={cause} sandbox={sandbox} />
    </Only>
  );
  return (
    <>
      <Banner
        state={again && cause.resolvedAt ? "stale" : state}
        title={cause.summary}
        actions={actions}
      >
        <p>
          <Badge state={state} /> in <SandboxLink name={cause.sandbox} />.{" "}
          {cause.resolvedAt ? "Resolved" : "Opened"} <Ago at={cause.resolvedAt ?? cause.openedAt} />
          . {cause.regression && <RegressionTag isUrgent={state === "open"} />}
        </p>
        <p>
          {outlookOf(cause)}{" "}
          {again && <CauseLink number={again.number}>It has opened again since.</CauseLink>}
        </p>
      </Banner>
      {sandbox && <SandboxWarning sandbox={sandbox} />}
      <div className="columns">
        <div className="stack">
          <ChangedPanel before={cause} />
          <FixPanel fix={cause.fix} rerunIn={mayAudit ? cause.sandbox : null} />
        </div>
        <div className="stack">
          {cause.state === "open" && !isRetired && <CauseAcceptances cause={cause} />}
          <Details cause={cause} />
        </div>
      </div>
      <Findings causeNumber={cause.number} />
    </>
  );
}

/** Where an alert's link leads. */
export function CausePage({ number }: { number: string }): ReactNode {
  return (
    <PageOf what="cause" live={useLive<CauseView>(`causes/${encodeURIComponent(number)}`)}>
      {(cause) => <Cause cause={cause} />}
    </PageOf>
  );
}
