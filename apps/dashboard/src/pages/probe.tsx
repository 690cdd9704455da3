import type { FindingView, Page, ProbeCoverage, ProbeView } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useFilters } from "../api/filters.ts";
import { PACE, useLive } from "../api/live.ts";
import { withQuery } from "../api/request.ts";
import { useCatalogue } from "../api/shared.ts";
import { SeverityMark } from "../components/badge.tsx";
import { Fix } from "../components/fix.tsx";
import { Fact, PageHead, Panel } from "../components/layout.tsx";
import { Loaded } from "../components/loaded.tsx";
import { Empty, Warning } from "../components/notice.tsx";
import { Pager } from "../components/pager.tsx";
import { FindingTable } from "../findings/table.tsx";
import { isWebAddress } from "../rules/probe-text.ts";
import { figure, sandboxCount } from "../rules/words.ts";
import { NotFoundPage, PageOf } from "./not-found.tsx";

function Reference({ text }: { text: string }): ReactNode {
  return (
    <p>
      {isWebAddress(text) ? (
        <a href={text} target="_blank" rel="noreferrer">
          {text}
        </a>
      ) : (
        text
      )}
    </p>
  );
}

/** That no finding is open is good news only where the probe ran. */
function Coverage({ coverage }: { coverage: ProbeCoverage }): ReactNode {
  const { measured, inconclusive, skipped } = coverage;
  const gaps = [
    inconclusive > 0 && ` It was inconclusive in ${sandboxCount(inconclusive)}.`,
    skipped > 0 && ` It was skipped in ${sandboxCount(skipped)}.`,
  ];
  if (measured > 0) {
    return (
      <p>
        The last audits measured this in {sandboxCount(measured)}.{gaps}
      </p>
    );
  }
  return (
    <Warning>
      <strong>
        {inconclusive > 0
          ? "This probe has a verdict in no sandbox."
          : "This probe runs in no sandbox."}
      </strong>
      {gaps} Nothing shows that this door is shut.{" "}
      {inconclusive + skipped > 0 ? (
        "A sandbox’s last audit says why."
      ) : (
        <>
          <code>fencewalk plan</code> shows what the config has each sandbox try.
        </>
      )}
    </Warning>
  );
}

function OpenFindings({
  probe,
  total = 0,
}: {
  probe: string;
  total?: number | undefined;
}): ReactNode {
  const query = { probe, state: "open", ...useFilters().pick("cursor"), limit: 25 };
  const findings = useLive<Page<FindingView>>("findings", query);
  const all = <Link href={withQuery("/findings", { probe, state: "all" })}>All its findings</Link>;
  const empty = <Empty title="No finding of this probe is open." />;
  return (
    <Panel title="Open findings" tools={all}>
      <Loaded live={findings}>
        {({ items, next }) => (
          <>
            <FindingTable findings={items} empty={empty} />
            <Pager next={next}>
              {total > items.length && `${figure(items.length)} of ${figure(total)}`}
            </Pager>
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function Probe({ probe }: { probe: ProbeView }): ReactNode {
  const { id, family, references } = probe;
  const coverage = useLive<ProbeCoverage>(
    `probes/${encodeURIComponent(id)}/coverage`,
    {},
    PACE.slow,
  );
  return (
    <>
      <PageHead title={probe.title} trail={<Link href="/probes">Probes</Link>}>
        <p>{probe.tries}</p>
        <Loaded live={coverage}>{(data) => <Coverage coverage={data} />}</Loaded>
      </PageHead>
      <div className="columns">
        <div className="stack">
          <Panel title="Why it matters">
            <p className="prose">{probe.matters}</p>
          </Panel>
          <Panel title="How to close it">
            <div className="prose">
              <Fix fix={probe.fix} fixParts={probe.fixParts} />
            </div>
          </Panel>
        </div>
        <Panel title={id}>
          <dl className="facts">
            <Fact term="Severity">
              <SeverityMark severity={probe.severity} />
            </Fact>
            <Fact term="Family">
              <Link href={withQuery("/probes", { family })}>{family}</Link>
            </Fact>
            <Fact term="ATT&CK">{probe.attack}</Fact>
            <Fact term="References">
              {references.length > 0 &&
                references.map((text) => <Reference key={text} text={text} />)}
            </Fact>
          </dl>
        </Panel>
      </div>
      <OpenFindings probe={id} total={coverage.data?.openFindings} />
    </>
  );
}

export function ProbePage({ id }: { id: string }): ReactNode {
  return (
    <PageOf what="probe" live={useCatalogue()}>
      {(probes) => {
        const probe = probes.find((each) => each.id === id);
        return probe ? <Probe probe={probe} /> : <NotFoundPage what="probe" />;
      }}
    </PageOf>
  );
}
