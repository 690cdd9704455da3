import type { Acceptance, FindingView } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { serviceNowMs } from "../api/clock.ts";
import { request, withQuery } from "../api/request.ts";
import { ActionDialog, type Fields } from "../components/action.tsx";
import { Field } from "../components/field.tsx";
import { Fact, Panel } from "../components/layout.tsx";
import { Due } from "../components/time.tsx";
import { DAY_MS, dated } from "../rules/words.ts";

const USUAL_DAYS = 30;

const dayIn = (days: number): string =>
  new Date(serviceNowMs() + days * DAY_MS).toISOString().slice(0, 10);

function Accept({ finding }: { finding: FindingView }): ReactNode {
  const act = async ({ reason, until }: Fields): Promise<string> => {
    await request("acceptances", {
      method: "POST",
      body: { findingId: finding.id, reason, until },
    });
    return `Accepted until the end of ${until}.`;
  };
  return (
    <ActionDialog opener="Accept…" title="Accept this escape" confirm="Accept" act={act}>
      <p>
        The door in <strong>{finding.sandbox}</strong> stays open, and stays on these pages. It
        sends no alert until the acceptance ends.
      </p>
      <p>
        This covers the check’s later findings too. If the door is closed and opens again before the
        last day, nobody is alerted. To end it sooner, revoke it under Acceptances.
      </p>
      <Field label="Reason">
        {(control) => <textarea {...control} name="reason" required maxLength={1000} rows={3} />}
      </Field>
      <Field label="Last day" hint="The day ends in UTC.">
        {(control) => (
          <input
            {...control}
            name="until"
            type="date"
            required
            min={dayIn(0)}
            max="9999-12-31"
            defaultValue={dayIn(USUAL_DAYS)}
          />
        )}
      </Field>
    </ActionDialog>
  );
}

export function Revoke({ id, opener }: { id: string; opener: string }): ReactNode {
  const act = async (): Promise<string> => {
    await request(`acceptances/${id}`, { method: "DELETE" });
    return "Revoked the acceptance.";
  };
  return (
    <ActionDialog opener={opener} title="Revoke this acceptance?" confirm="Revoke" act={act}>
      <p>The findings that it covers will alert again, unless another acceptance covers them.</p>
    </ActionDialog>
  );
}

export function AcceptOrRevoke({ finding }: { finding: FindingView }): ReactNode {
  if (finding.state !== "open") return null;
  if (!finding.accepted) return <Accept finding={finding} />;
  const id = finding.acceptance?.id;
  return id && <Revoke key={id} id={id} opener="Revoke acceptance…" />;
}

/** A resolved finding keeps the terms that it had, which may have ended since. */
export function AcceptancePanel({
  acceptance,
  finding,
}: {
  acceptance: Acceptance;
  finding: FindingView;
}): ReactNode {
  const { reason, author, until, source } = acceptance;
  const isOpen = finding.state === "open";
  const list = withQuery("/acceptances", { sandbox: finding.sandbox });
  return (
    <Panel
      title={isOpen ? "Acceptance" : "It was accepted"}
      tools={<Link href={list}>Those in force</Link>}
    >
      <dl className="facts">
        <Fact term="Reason">{reason}</Fact>
        <Fact term="By">{author}</Fact>
        <Fact term="Ends">
          {isOpen &&
            (until ? (
              <>
                <Due at={until} /> <span className="quiet aside">{dated(until)}</span>
              </>
            ) : (
              "Never"
            ))}
        </Fact>
        <Fact term="Source">
          {source === "config" && "The config. To revoke it, take it out of “accept” there."}
        </Fact>
      </dl>
    </Panel>
  );
}
