import type { SandboxView } from "@fencewalk/core/views";
import { Fragment, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import type { Live } from "../api/live.ts";
import { Badge } from "../components/badge.tsx";
import { SandboxLink, sandboxPath } from "../components/links.tsx";
import { Doubt } from "../components/loaded.tsx";
import { Empty } from "../components/notice.tsx";
import { Ago } from "../components/time.tsx";
import { FAMILIES } from "../rules/vocabulary.ts";
import { capitalised } from "../rules/words.ts";
import { Lane } from "../timeline/lane.tsx";
import { TimeAxis } from "../timeline/time-axis.tsx";
import { SandboxBadges } from "./badges.tsx";
import type { Drift } from "./listing.ts";

function History(props: { name: string; drift: Live<Drift>; isFirst: boolean }): ReactNode {
  const { name, drift, isFirst } = props;
  const [, navigate] = useLocation();
  const spans = drift.data?.spans.get(name);
  if (!drift.data || !spans)
    return drift.error && <span className="quiet">Not loaded: {drift.error.message}</span>;
  return (
    <Doubt when={drift.isDoubted}>
      <Lane
        label={`History of ${name}`}
        spans={spans}
        axis={drift.data.axis}
        isTabStop={isFirst}
        onOpen={() => navigate(`/${sandboxPath(name)}`)}
      />
    </Doubt>
  );
}

export function SandboxGrid(props: { sandboxes: SandboxView[]; drift: Live<Drift> }): ReactNode {
  const { sandboxes, drift } = props;
  return (
    <table className="table grid" aria-label="Sandboxes by family" data-lanes>
      <thead>
        <tr>
          <th scope="col">Sandbox</th>
          <th scope="col">State</th>
          {FAMILIES.map((family) => (
            <th key={family} scope="col">
              {capitalised(family)}
            </th>
          ))}
          <th scope="col">Audited</th>
          <th scope="col" className="history">
            <span className="spoken">History</span>
            {drift.data && <TimeAxis axis={drift.data.axis} count={3} />}
          </th>
        </tr>
      </thead>
      <tbody>
        {sandboxes.map((sandbox, index) => (
          <Fragment key={sandbox.name}>
            <tr>
              <th scope="row">
                <SandboxLink name={sandbox.name} />
              </th>
              <td className="status">
                <SandboxBadges sandbox={sandbox} />
              </td>
              {FAMILIES.map((family) => (
                <td key={family} className="cell" data-label={capitalised(family)}>
                  <Badge state={sandbox.familyStates[family]} />
                </td>
              ))}
              <td className="audited quiet">
                <Ago at={sandbox.lastAuditAt} />
              </td>
              <td className="history">
                <History name={sandbox.name} drift={drift} isFirst={index === 0} />
              </td>
            </tr>
            {sandbox.blindReason && (
              <tr className="reason">
                <td colSpan={FAMILIES.length + 4}>
                  <p className="quiet small">{sandbox.blindReason}</p>
                </td>
              </tr>
            )}
          </Fragment>
        ))}
      </tbody>
    </table>
  );
}

export function NoSandboxes(): ReactNode {
  return (
    <Empty title="There is no sandbox yet.">
      Add one under <code>sandboxes</code> in the config, or{" "}
      <Link href="/register">register one</Link>.
    </Empty>
  );
}
