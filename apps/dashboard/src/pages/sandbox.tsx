import type { ExposurePage, SandboxView, TimelineView } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useLive, usePolled } from "../api/live.ts";
import { type Query, request, withQuery } from "../api/request.ts";
import { useOpenCauses } from "../causes/open-causes.ts";
import { OpenCausesPanel } from "../causes/open-panel.tsx";
import { Banner } from "../components/banner.tsx";
import { ExportButtons } from "../components/export-buttons.tsx";
import { GapList } from "../components/gaps.tsx";
import { Fact, Panel, useTitle } from "../components/layout.tsx";
import { sandboxPath } from "../components/links.tsx";
import { Doubt, Loaded } from "../components/loaded.tsx";
import { Ago, Due, Moment } from "../components/time.tsx";
import { AuditHistory } from "../sandboxes/audit-history.tsx";
import { IdleNote, OpenNote, SandboxBadges, SandboxWarning } from "../sandboxes/badges.tsx";
import { BoundaryPanel } from "../sandboxes/boundary.tsx";
import { SandboxControls } from "../sandboxes/controls.tsx";
import { InstancesPanel } from "../sandboxes/instances.tsx";
import { Timeline } from "../timeline/check-timeline.tsx";
import { type Range, RangePicker, useRange } from "../timeline/range.tsx";
import { Totals } from "../timeline/totals.tsx";
import { PageOf } from "./not-found.tsx";

function loadTimeline(name: string, query: Query): Promise<TimelineView> {
  return request(`${sandboxPath(name)}/timeline`, { query });
}

/** The totals are of the very period that the timeline came back with. */
async function loadHistory(name: string, query: Query): Promise<[TimelineView, ExposurePage]> {
  const timeline = await loadTimeline(name, query);
  const { from, to } = timeline;
  return [timeline, await request("exposure", { query: { sandbox: name, from, to } })];
}

function History({
  sandbox,
  range,
  open,
}: {
  sandbox: SandboxView;
  range: Range;
  open: string[];
}): ReactNode {
  const { name, familyStates, stale, blind } = sandbox;
  const load = (): ReturnType<typeof loadHistory> => loadHistory(name, range.window());
  // It is drawn anew as soon as the sandbox has news, however slow the range's pace is.
  const news = JSON.stringify([familyStates, stale, open]);
  const history = usePolled(`timeline ${name} ${range.key} ${news}`, load, range.everyMs);
  const tools = (
    <>
      <RangePicker />
      <ExportButtons of="history" query={{ sandbox: name, ...range.window() }} />
    </>
  );
  return (
    <Panel title="History" tools={tools}>
      <Loaded live={history}>
        {([timeline, exposure]) => (
          <Doubt when={blind}>
            <Totals exposure={exposure} />
            <Timeline timeline={timeline} onZoom={range.zoom} />
          </Doubt>
        )}
      </Loaded>
    </Panel>
  );
}

function SetUp({ sandbox }: { sandbox: SandboxView }): ReactNode {
  const { name, schedule, timezone, nextAuditAt, profile, target, gaps, retiredAt } = sandbox;
  return (
    <Panel
      title="Set-up"
      tools={<Link href={withQuery("/changes", { sandbox: name })}>Its changes</Link>}
    >
      <dl className="facts">
        <Fact term="Schedule">
          {schedule ? (
            <>
              <code>{schedule}</code> <span className="quiet">{timezone}</span>
            </>
          ) : (
            "None. Each upload stands for a day."
          )}
        </Fact>
        <Fact term="Next audit">{nextAuditAt && !retiredAt && <Due at={nextAuditAt} />}</Fact>
        <Fact term="Source">
          {profile ? (
            <>
              The profile <Link href={withQuery("/sandboxes", { profile })}>{profile}</Link>
            </>
          ) : sandbox.source === "upload" ? (
            "Uploads"
          ) : (
            "The config"
          )}
        </Fact>
        <Fact term="Target">{target && <code>{target}</code>}</Fact>
        <Fact term="Retired">{retiredAt && <Moment at={retiredAt} />}</Fact>
        <Fact term="Not covered">{gaps.length > 0 && <GapList gaps={gaps} />}</Fact>
      </dl>
    </Panel>
  );
}

function Sandbox({ sandbox }: { sandbox: SandboxView }): ReactNode {
  const { name, lastAuditAt, lastAuditId } = sandbox;
  useTitle(name);
  const causes = useOpenCauses(name);
  const open = causes.data?.items.map((cause) => `${cause.number} ${cause.openFindings}`) ?? [];
  const range = useRange(
    `sandbox ${name}`,
    async (from) => {
      const { status } = await loadTimeline(name, { from });
      return status.slice(0, 1).map((span) => span.from);
    },
    sandbox.state === "retired" ? sandbox.retiredAt : null,
  );
  return (
    <>
      <Banner state={sandbox.state} title={name} actions={<SandboxControls sandbox={sandbox} />}>
        <SandboxBadges sandbox={sandbox} />{" "}
        {lastAuditId && (
          <Link href={`/audits/${lastAuditId}`}>
            Audited <Ago at={lastAuditAt} />
          </Link>
        )}
        <IdleNote sandbox={sandbox} />
        <OpenNote sandbox={sandbox} />
      </Banner>
      <SandboxWarning sandbox={sandbox} />
      <div className="columns">
        <OpenCausesPanel causes={causes} sandbox={name} />
        <SetUp sandbox={sandbox} />
      </div>
      {sandbox.instances && <InstancesPanel sandbox={name} counts={sandbox.instances} />}
      <BoundaryPanel sandbox={sandbox} />
      {range && <History sandbox={sandbox} range={range} open={open} />}
      <AuditHistory sandbox={name} />
    </>
  );
}

export function SandboxPage({ name }: { name: string }): ReactNode {
  return (
    <PageOf what="sandbox" live={useLive<SandboxView>(sandboxPath(name))}>
      {(sandbox) => <Sandbox sandbox={sandbox} />}
    </PageOf>
  );
}
