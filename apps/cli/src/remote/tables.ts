import type { CauseView, FindingView, SandboxView } from "@fencewalk/core";
import { type AnswerPage, ago, type Cell, stateCell } from "./answer-page.ts";

/** A cause has the notes of a finding, but for flapping. */
export function notesOf(
  given: Pick<CauseView, "resolution" | "accepted" | "regression" | "retiredSandbox"> & {
    flapping?: boolean;
  },
): string[] {
  const { resolution, accepted, regression, flapping } = given;
  const flags = Object.entries({
    accepted,
    regression,
    flapping,
    "sandbox retired": !resolution && given.retiredSandbox,
  });
  return [
    ...(resolution ? [resolution] : []),
    ...flags.flatMap(([word, holds]) => (holds ? word : [])),
  ];
}

export function findingsTable(page: AnswerPage, findings: FindingView[]): void {
  page.table(
    ["ID", "SEVERITY", "SANDBOX", "PROBE", "TARGET", "OPENED", "NOTES"],
    findings.map((finding): Cell[] => {
      const { id, severity, sandbox, probe, target, openedAt, state, accepted } = finding;
      const weight: Cell = state === "open" && !accepted ? ["red", severity] : severity;
      return [id, weight, sandbox, probe, target, ago(openedAt), notesOf(finding).join(", ")];
    }),
  );
}

function sandboxNotes(sandbox: SandboxView): string {
  const { paused, stale, state, idleSince, blindReason, profile, target, retiredAt } = sandbox;
  return [
    paused && state !== "paused" && "paused",
    retiredAt !== null && state !== "retired" && "retired",
    stale && !retiredAt && (state === "escaped" || state === "open") && "stale",
    idleSince !== null && !stale && !retiredAt && `went idle ${ago(idleSince)}`,
    profile !== null && `registered: ${profile}, ${target}`,
    blindReason !== null && `blind: ${blindReason}`,
  ]
    .filter(Boolean)
    .join("; ");
}

export function sandboxesTable(page: AnswerPage, sandboxes: SandboxView[]): void {
  page.table(
    ["SANDBOX", "STATE", "LAST AUDIT", "NOTES"],
    sandboxes.map((sandbox) => [
      sandbox.name,
      stateCell(sandbox.state),
      ago(sandbox.lastAuditAt),
      sandboxNotes(sandbox),
    ]),
  );
}
