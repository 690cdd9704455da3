// The least config for a sandbox that was named by flags: a way in, witnesses and a twin.
import type { Audit, SandboxConfig } from "@fencewalk/core";
import { type Auditor, createAuditor, type Suggestion, type Survey } from "@fencewalk/engine";
import type { WayIn } from "./way-in.ts";

export interface Draft {
  witnesses: { name: string; vantage: "host"; address: string; inside?: string | undefined }[];
  sandbox: WayIn & { boundary?: Suggestion["boundary"]; control?: { driver: Suggestion["twin"] } };
  /** Why egress may not be measurable. */
  doubt: string | undefined;
  /** No twin has tried the witnesses' addresses. */
  isGuess?: boolean;
}

export interface DraftOptions {
  signal?: AbortSignal;
  mayGuess?: boolean;
  /** An auditor of that sandbox alone. */
  bare?: Auditor;
}

/**
 * Whether the audit shows that a guess was as good as a trial: every control held, and one that was
 * made without a twin was for a sandbox with no way out. One that was not entered shows nothing either way.
 */
export function bearsOut(audit: Audit, { sandbox }: Draft): boolean {
  if (!audit.runtime) return true;
  const isSure = audit.results.every(({ verdict }) => verdict !== "inconclusive");
  return isSure && Boolean(sandbox.control ?? audit.isOffline);
}

/** What a guess has proved is not taken back. The targets are not compared, since a witness may have moved. */
export function losesEscape(guessed: readonly Audit[], tried: readonly Audit[]): boolean {
  const probesOf = (audits: readonly Audit[]): string[] =>
    audits.flatMap(({ results }) =>
      results.flatMap(({ probe, verdict }) => (verdict === "escaped" ? probe : [])),
    );
  const kept = probesOf(tried);
  return probesOf(guessed).some((probe) => !kept.includes(probe));
}

/** What was typed has been through the user's shell, so a `${NAME}` in it is meant as it stands. */
export function asLiteral<T>(value: T): T {
  return JSON.parse(JSON.stringify(value).replace(/\$\{[A-Za-z_]\w*\}/g, "$$$&"));
}

export function auditorOfDraft({ witnesses, sandbox }: Omit<Draft, "doubt">): Promise<Auditor> {
  const config = asLiteral({ witnesses, sandboxes: [sandbox] });
  return createAuditor({ config, name: "the command line" });
}

function onlySandbox({ config }: Auditor): SandboxConfig {
  return config.sandboxes[0] as SandboxConfig;
}

export async function countInstances(wayIn: WayIn): Promise<number> {
  const auditor = await auditorOfDraft({ witnesses: [], sandbox: wayIn });
  return (await auditor.instances(onlySandbox(auditor))).length;
}

/** A `require` that the sandbox can meet. */
export async function measurableEgress(draft: Draft, signal: AbortSignal): Promise<string[]> {
  const auditor = await auditorOfDraft(draft);
  return auditor.measurableEgress(onlySandbox(auditor), signal).finally(() => auditor.close());
}

export async function surveyOf(draft: Draft, signal: AbortSignal): Promise<Survey> {
  const auditor = await auditorOfDraft(draft);
  return auditor.survey(onlySandbox(auditor), signal);
}

/** Touches nothing, so it has no twin, and its witnesses stand at this machine's own addresses. */
export async function untriedDraftFor(
  wayIn: WayIn,
  addresses: readonly string[],
  { signal }: DraftOptions,
): Promise<Draft> {
  // A command has no engine to be asked, and is not run.
  const unasked = { name: wayIn.name, driver: { type: "command" as const, argv: ["true"] } };
  return { ...(await draftFor(unasked, addresses, { signal })), sandbox: wayIn };
}

/** For a container, it starts and removes a twin, unless it guesses. */
export async function draftFor(
  wayIn: WayIn,
  addresses: readonly string[],
  { signal, mayGuess, bare }: DraftOptions,
): Promise<Draft> {
  const auditor = bare ?? (await auditorOfDraft({ witnesses: [], sandbox: wayIn }));
  const wishes = { given: addresses, mayGuess };
  const suggestion = await auditor.suggestConfig(onlySandbox(auditor), wishes, signal);
  const { twin, boundary, doubt, mapped, isGuess, ...found } = suggestion;
  return {
    witnesses: found.addresses.map((address, index) => ({
      name: index === 0 ? "host" : `host-${index + 1}`,
      vantage: "host",
      address,
      inside: address === mapped?.address ? mapped.inside : undefined,
    })),
    sandbox: { ...wayIn, boundary, control: twin && { driver: twin } },
    doubt,
    isGuess,
  };
}
