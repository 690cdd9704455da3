import type { CurrentState } from "@fencewalk/core/states";
import type { SandboxView } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { Badge } from "../components/badge.tsx";
import { Warning } from "../components/notice.tsx";
import { Ago } from "../components/time.tsx";

export function SandboxBadges({ sandbox }: { sandbox: SandboxView }): ReactNode {
  const { state, stale, blind, paused, idleSince, retiredAt } = sandbox;
  const states = new Set<CurrentState>([state]);
  if (retiredAt) states.add("retired");
  if (stale && !paused && !retiredAt) states.add("stale");
  if (idleSince && !stale && !retiredAt) states.add("idle");
  if (blind) states.add("blind");
  if (paused) states.add("paused");
  return (
    <span className="badges">
      {[...states].map((each) => (
        <Badge key={each} state={each} />
      ))}
    </span>
  );
}

/** Why what is known of a sandbox may no longer hold. */
export function SandboxWarning({ sandbox }: { sandbox: SandboxView }): ReactNode {
  const { name, blindSince, blindReason, stale, paused, lastAuditAt, retiredAt } = sandbox;
  if (retiredAt || !(blindSince || stale)) return null;
  return (
    <Warning>
      {blindSince ? (
        <>
          <strong>
            {name} went blind <Ago at={blindSince} />.
          </strong>{" "}
          {blindReason}
        </>
      ) : (
        <>
          <strong>
            {lastAuditAt ? (
              <>
                {name} was last audited <Ago at={lastAuditAt} />.
              </>
            ) : (
              `${name} was idle when last seen.`
            )}
          </strong>{" "}
          {paused
            ? "It is paused, so nothing is known of it now. Resume it for a current result."
            : "The next audit is overdue: see Health."}
        </>
      )}
    </Warning>
  );
}

/** A finding keeps a sandbox from green though its last audit saw no escape, which needs a word. */
export function OpenNote({ sandbox }: { sandbox: SandboxView }): ReactNode {
  if (sandbox.retiredAt && sandbox.state !== "retired") {
    return <p>It is retired, and its findings stay open until a person closes them.</p>;
  }
  if (sandbox.state !== "open") return null;
  return <p>A finding is open, and stays so until audits confirm its fix or a person closes it.</p>;
}

export function IdleNote({ sandbox }: { sandbox: SandboxView }): ReactNode {
  const { idleSince, stale, retiredAt } = sandbox;
  if (!idleSince || stale || retiredAt) return null;
  return (
    <p>
      It went idle <Ago at={idleSince} />: no instance is running. The next is audited as it starts.
    </p>
  );
}
