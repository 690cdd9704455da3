import type { CauseView, Closed, FindingDetail, SandboxView } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { request } from "../api/request.ts";
import { ActionDialog, type Fields } from "../components/action.tsx";
import { Field } from "../components/field.tsx";
import { sandboxPath } from "../components/links.tsx";
import { counted } from "../rules/words.ts";

function CloseDialog(props: { opener: string; title: string; path: string }): ReactNode {
  const { opener, title, path } = props;
  const act = async ({ reason }: Fields): Promise<string> => {
    // The answer for one finding is that finding, which has no counts.
    const { closed = 1, stillEscaping } = await request<Partial<Closed>>(`${path}/close`, {
      method: "POST",
      body: { reason },
    });
    const rest = stillEscaping
      ? ` ${counted(stillEscaping, "still escapes", "still escape")}.`
      : "";
    return `Closed ${counted(closed, "finding")}.${rest}`;
  };
  return (
    <ActionDialog opener={opener} title={title} confirm="Close" act={act}>
      <p>
        No audit has shown that the way that leaked is shut. Close only what you know to be dealt
        with, as when the instances were replaced. A new escape opens a new finding.
      </p>
      <Field label="Reason">
        {(control) => <textarea {...control} name="reason" required maxLength={1000} rows={3} />}
      </Field>
    </ActionDialog>
  );
}

/** While its last audit shows an escape, the service refuses unless what leaked has ended. */
function mayHaveEnded(sandbox: SandboxView | undefined): boolean {
  return Boolean(sandbox?.retiredAt) || Boolean(sandbox?.watched);
}

/** Offered where audits may never end it: what leaked is gone, or it is not on its way to a fix. */
export function CloseFinding(props: {
  finding: FindingDetail;
  sandbox: SandboxView | undefined;
}): ReactNode {
  const { id, state, latest, containedStreak, leakedIn, retiredSandbox } = props.finding;
  const isStuck = leakedIn.length > 0 || containedStreak === 0;
  const mayClose = retiredSandbox || latest?.verdict !== "escaped" || mayHaveEnded(props.sandbox);
  if (state !== "open" || !isStuck || !mayClose) return null;
  return <CloseDialog opener="Close…" title="Close this finding" path={`findings/${id}`} />;
}

export function CloseCause(props: {
  cause: CauseView;
  sandbox: SandboxView | undefined;
}): ReactNode {
  const { number, state, retiredSandbox } = props.cause;
  const mayClose = retiredSandbox || props.sandbox?.state === "open" || mayHaveEnded(props.sandbox);
  if (state !== "open" || !mayClose) return null;
  return (
    <CloseDialog opener="Close…" title="Close this cause’s findings" path={`causes/${number}`} />
  );
}

export function CloseAll({ sandbox }: { sandbox: SandboxView }): ReactNode {
  const { name, state } = sandbox;
  if (state !== "open" && !(state === "escaped" && mayHaveEnded(sandbox))) return null;
  const path = `${sandboxPath(name)}/findings`;
  return (
    <CloseDialog opener="Close findings…" title={`Close the findings of ${name}`} path={path} />
  );
}
