import type { ReactNode } from "react";
import { useOverview } from "../api/shared.ts";
import { PageHead, useTitle } from "../components/layout.tsx";
import { Loaded } from "../components/loaded.tsx";
import { useOpenFindings } from "../findings/open-findings.ts";
import { OpenFindingsPanel } from "../findings/open-panel.tsx";
import { GapsPanel, GridPanel, RecentChanges } from "../overview/panels.tsx";
import { Ailments, Summary } from "../overview/summary.tsx";
import { figure } from "../rules/words.ts";
import { useFleetRange } from "../sandboxes/listing.ts";
import { TrendPanel } from "../timeline/trend.tsx";

export function OverviewPage(): ReactNode {
  const live = useOverview();
  const findings = useOpenFindings();
  const range = useFleetRange();
  const open = live.data?.findings.open;
  useTitle(open ? `${figure(open)} open · Overview` : "Overview");
  const leaking = findings.data?.items.map(({ sandbox }) => sandbox) ?? [];
  return (
    <>
      {!live.data && <PageHead title="Overview" />}
      <Loaded live={live}>
        {(overview) => (
          <>
            <Summary overview={overview} leaking={leaking} />
            <Ailments overview={overview} />
            <div className="columns">
              <OpenFindingsPanel findings={findings} acceptedCount={overview.findings.accepted} />
              <div className="stack">
                {range && <TrendPanel range={range} open={overview.findings.open} />}
                <GapsPanel overview={overview} />
              </div>
            </div>
            {range && <GridPanel range={range} total={overview.sandboxes.total} />}
            <RecentChanges />
          </>
        )}
      </Loaded>
    </>
  );
}
