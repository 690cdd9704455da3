import type { FindingView, Page } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { withQuery } from "../api/request.ts";
import { useProbes } from "../api/shared.ts";
import { SeverityMark } from "../components/badge.tsx";
import { Ago } from "../components/time.tsx";
import {
  type FindingGroup,
  groupFindings,
  type Opening,
  type ProbeRow,
} from "../rules/grouping.ts";
import { firstSentence } from "../rules/probe-text.ts";
import { counted, someOf } from "../rules/words.ts";
import { FindingTags } from "./tags.tsx";

const MAX_GROUPS = 5;
const UNFOLDED_ROWS = 3;
const NAMED_SANDBOXES = 3;

interface Scope {
  /** Given on a sandbox's own page. */
  sandbox?: string;
  /** Not every open finding was loaded, so counts are the least that there are. */
  isPartial: boolean;
}

function tally(members: readonly FindingView[], isPartial: boolean): string {
  return `${isPartial ? "at least " : ""}${counted(members.length, "finding")}`;
}

function Row({ row, sandbox, isPartial }: { row: ProbeRow } & Scope): ReactNode {
  const { lead, members, targets } = row;
  const probe = useProbes().find(lead.probe);
  const all = withQuery("/findings", { probe: lead.probe, sandbox, accepted: "false" });
  return (
    <div className="entry">
      <SeverityMark severity={lead.severity} isUrgent />
      <div>
        <p>
          <Link className="title" href={`/findings/${lead.id}`}>
            {probe?.title ?? lead.probe}
          </Link>{" "}
          <code className="quiet">{someOf(targets, 4)}</code>
        </p>
        {probe && <p className="quiet small">Fix: {firstSentence(probe.fix)}</p>}
      </div>
      {members.length > 1 && (
        <Link className="remark" href={all}>
          {tally(members, isPartial)}
        </Link>
      )}
    </div>
  );
}

/** Each sandbox that the group names has its own time. Of more, the first and the last are told. */
function Opened({ openings }: { openings: Opening[] }): ReactNode {
  const isNamed = openings.length > 1 && openings.length <= NAMED_SANDBOXES;
  const times = openings.flatMap(({ first, last }) => [first, last]).sort();
  const whole = { sandbox: "", first: times[0] ?? "", last: times.at(-1) ?? "" };
  return (
    <ul className="openings quiet small">
      {(isNamed ? openings : [whole]).map(({ sandbox, first, last }) => (
        <li key={sandbox}>
          {sandbox} opened <Ago at={first} />
          {last !== first && (
            <span className="aside">
              the last <Ago at={last} />
            </span>
          )}
        </li>
      ))}
    </ul>
  );
}

function Group({ group, ...scope }: { group: FindingGroup } & Scope): ReactNode {
  const { members, sandboxes, changes, isRegression, openings } = group;
  const where =
    scope.isPartial && sandboxes.length > NAMED_SANDBOXES
      ? `${sandboxes.slice(0, NAMED_SANDBOXES).join(", ")} and others`
      : someOf(sandboxes, NAMED_SANDBOXES);
  const rows = group.rows.map((row) => <Row key={row.lead.probe} row={row} {...scope} />);
  // A fold takes a line itself, so it never hides just one.
  const unfolded = rows.length > UNFOLDED_ROWS + 1 ? UNFOLDED_ROWS : rows.length;
  return (
    <li className="group">
      <div className="spread">
        <p>
          <strong>{scope.sandbox ? tally(members, scope.isPartial) : where}</strong>
          <FindingTags findings={members} />
        </p>
        <Opened openings={openings} />
      </div>
      {isRegression && (
        <p className="entry small">
          <span className="quiet">Changed</span>
          {changes.length > 0 ? (
            <code>{someOf(changes, 2)}</code>
          ) : (
            <span>Nothing inside. Look at its firewall or proxy.</span>
          )}
        </p>
      )}
      {rows.slice(0, unfolded)}
      {rows.length > unfolded && (
        <details className="more">
          <summary>{rows.length - unfolded} more probes get through</summary>
          {rows.slice(unfolded)}
        </details>
      )}
    </li>
  );
}

export function FindingGroups({
  page,
  ...scope
}: {
  page: Page<FindingView>;
  sandbox?: string;
}): ReactNode {
  const groups = groupFindings(page.items);
  const isPartial = page.next !== null;
  const left = groups.slice(MAX_GROUPS).flatMap(({ members }) => members);
  const critical = left.filter(({ severity }) => severity === "critical").length;
  return (
    <>
      <ul className="rows">
        {groups.slice(0, MAX_GROUPS).map((group) => (
          <Group key={group.key} group={group} isPartial={isPartial} {...scope} />
        ))}
      </ul>
      {(left.length > 0 || isPartial) && (
        <p className="panel-foot">
          <span>
            {isPartial ? "More are open." : `${counted(left.length, "more is", "more are")} open.`}
            {critical > 0 && <strong> Some of them are critical.</strong>}
          </span>
          <Link href={withQuery("/findings", { ...scope, accepted: "false", order: "worst" })}>
            See all, worst first
          </Link>
        </p>
      )}
    </>
  );
}
