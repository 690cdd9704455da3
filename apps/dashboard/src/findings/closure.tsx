import type { FindingDetail } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { request } from "../api/request.ts";
import { ActionDialog, type Fields } from "../components/action.tsx";
import { Field } from "../components/field.tsx";

/** Offered where audits may never end it: it no longer escapes, and is not on its way to a fix. */
export function CloseFinding({ finding }: { finding: FindingDetail }): ReactNode {
  const { id, state, latest, containedStreak, leakedIn } = finding;
  const isStuck = leakedIn.length > 0 || containedStreak === 0;
  if (state !== "open" || latest?.verdict === "escaped" || !isStuck) return null;
  const act = async ({ reason }: Fields): Promise<string> => {
    await request(`findings/${id}/close`, { method: "POST", body: { reason } });
    return "Closed the finding.";
  };
  return (
    <ActionDialog opener="Close…" title="Close this finding" confirm="Close it" act={act}>
      <p>
        No audit has shown that the way that leaked is shut. Close it only if you know that, as when
        the instances were replaced. A new escape opens a new finding.
      </p>
      <Field label="Reason">
        {(control) => <textarea {...control} name="reason" required maxLength={1000} rows={3} />}
      </Field>
    </ActionDialog>
  );
}
