import type { CauseView, FindingDetail, SandboxView } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { PACE, useLive } from "../api/live.ts";
import { useProbes } from "../api/shared.ts";
import { Only } from "../components/action.tsx";
import { Badge, SeverityMark } from "../components/badge.tsx";
import { Banner } from "../components/banner.tsx";
import { FixPanel } from "../components/fix.tsx";
import { Fact, Panel, useTitle } from "../components/layout.tsx";
import { CauseLink, ProbeLink, SandboxLink, sandboxPath } from "../components/links.tsx";
import { Ago, Moment } from "../components/time.tsx";
import { AcceptancePanel, AcceptOrRevoke } from "../findings/acceptance.tsx";
import { CloseFinding } from "../findings/closure.tsx";
import { ChangedPanel, ProofPanel } from "../findings/evidence.tsx";
import { FindingTags } from "../findings/tags.tsx";
import { findingState } from "../rules/states.ts";
import { counted, outlivedNote } from "../rules/words.ts";
import { AuditNow } from "../sandboxes/audit-now.tsx";
import { SandboxWarning } from "../sandboxes/badges.tsx";
import { PageOf } from "./not-found.tsx";

function outlookOf(finding: FindingDetail): string | undefined {
  const { resolution, latest, containedStreak, flapping, closure, leakedIn } = finding;
  if (closure)
    return `${closure.author} closed it, with no audit to show it shut: ${closure.reason}`;
  if (resolution === "retired")
    return "The check is no longer made, so the door may still be open.";
  if (resolution) return latest?.verdict === "escaped" ? "It has escaped again since." : undefined;
  if (finding.retiredSandbox) return outlivedNote(finding.retiredSandbox);
  const wait = flapping ? "It keeps reopening, so it takes a longer run to resolve." : undefined;
  if (containedStreak === 0) return wait;
  if (leakedIn.length > 0) {
    return "The running instances are contained, but those that leaked are gone. It resolves once a later one with their image and settings is contained.";
  }
  return `Contained in ${counted(containedStreak, "audit")} in a row. ${wait ?? "It resolves if that holds."}`;
}

function Details({ finding }: { finding: FindingDetail }): ReactNode {
  const { openedAt, lastContainedAt, resolvedAt, acceptanceEndedAt } = finding;
  return (
    <Panel title={`Finding ${finding.id}`}>
      <dl className="facts">
        <Fact term="Severity">
          <SeverityMark severity={finding.severity} isUrgent={findingState(finding) === "open"} />
        </Fact>
        <Fact term="Probe">
          <ProbeLink id={finding.probe} />
        </Fact>
        <Fact term="Leaked in">{finding.leakedIn.join(", ")}</Fact>
        <Fact term="Last contained">
          {lastContainedAt ? <Moment at={lastContainedAt} /> : "Never"}
        </Fact>
        <Fact term="Opened">
          <Moment at={openedAt} />
        </Fact>
        <Fact term="Acceptance ended">
          {acceptanceEndedAt && <Moment at={acceptanceEndedAt} />}
        </Fact>
        <Fact term="Resolved">{resolvedAt && <Moment at={resolvedAt} />}</Fact>
      </dl>
    </Panel>
  );
}

function ItsCause({ number, id }: { number: string; id: string | null }): ReactNode {
  const cause = useLive<CauseView>(`causes/${number}`, {}, PACE.slow).data;
  return (
    <p>
      Its cause: <CauseLink number={number}>{cause?.summary ?? id}</CauseLink>
    </p>
  );
}

function Finding({ finding }: { finding: FindingDetail }): ReactNode {
  const probe = useProbes().find(finding.probe);
  const sandbox = useLive<SandboxView>(sandboxPath(finding.sandbox)).data;
  const title = probe?.title ?? finding.probe;
  useTitle(`${title} in ${finding.sandbox}`);
  const state = findingState(finding);
  const hasReopened = state === "fixed" && finding.latest?.verdict === "escaped";
  const isRetired = Boolean(finding.retiredSandbox ?? sandbox?.retiredAt);
  const mayAudit = !isRetired && sandbox?.source !== "upload";
  const actions = (!isRetired || finding.state === "open") && (
    <Only to="operator" otherwise={isRetired ? "close this" : "audit again or to accept this"}>
      {mayAudit && <AuditNow sandbox={finding.sandbox} check={finding} />}
      {!isRetired && <AcceptOrRevoke finding={finding} />}
      <CloseFinding finding={finding} sandbox={sandbox} />
    </Only>
  );
  return (
    <>
      <Banner state={hasReopened ? "stale" : state} title={title} actions={actions}>
        <p>
          <Badge state={state} /> in <SandboxLink name={finding.sandbox} />, at{" "}
          <code>{finding.target}</code>. {finding.resolvedAt ? "Resolved" : "Opened"}{" "}
          <Ago at={finding.resolvedAt ?? finding.openedAt} />.
          <FindingTags findings={[finding]} />
        </p>
        {finding.causeNumber && <ItsCause number={finding.causeNumber} id={finding.cause} />}
        <p>{outlookOf(finding)}</p>
      </Banner>
      {sandbox && <SandboxWarning sandbox={sandbox} />}
      <div className="columns">
        <div className="stack">
          <ChangedPanel before={finding} />
          <FixPanel fix={finding.fix} rerunIn={mayAudit ? finding.sandbox : null} />
          <ProofPanel finding={finding} />
        </div>
        <div className="stack">
          {finding.acceptance && (
            <AcceptancePanel acceptance={finding.acceptance} subject={finding} />
          )}
          <Details finding={finding} />
          {probe && (
            <Panel title="Why it matters">
              <p className="prose">{probe.matters}</p>
            </Panel>
          )}
        </div>
      </div>
    </>
  );
}

export function FindingPage({ id }: { id: string }): ReactNode {
  const live = useLive<FindingDetail>(`findings/${encodeURIComponent(id)}`);
  return (
    <PageOf what="finding" live={live}>
      {(finding) => <Finding finding={finding} />}
    </PageOf>
  );
}
