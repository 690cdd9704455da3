// What is put in an upload, and what can be read from one.
import { hash, randomUUID } from "node:crypto";
import {
  type Audit,
  type Cause,
  type Config,
  essenceOf,
  type InstanceNews,
  type Result,
  type SandboxConfig,
  timingOf,
} from "@fencewalk/core";
import type { Upload, UploadSettings } from "@fencewalk/core/views";
import { shownAcceptances } from "@fencewalk/engine";

export function settingsOf(sandbox: SandboxConfig, config: Config): UploadSettings {
  const { blindAfter, resolveAfter, labels } = sandbox;
  return { blindAfter, resolveAfter, labels, accept: shownAcceptances(sandbox, config) };
}

/** With the schedule, by which the server expects the next upload. */
export function scheduledSettingsOf(sandbox: SandboxConfig, config: Config): UploadSettings {
  return { ...settingsOf(sandbox, config), ...timingOf(sandbox) };
}

export function auditUpload(audit: Audit, settings: UploadSettings): Upload {
  const { policy, probes } = audit.facts?.[0]?.known ?? {};
  const policyHash = policy && hash("sha256", JSON.stringify([policy, probes])).slice(0, 16);
  return { id: randomUUID(), audit, settings: { ...settings, policyHash } };
}

export function newsUpload(
  sandbox: string,
  instanceNews: InstanceNews,
  settings: UploadSettings,
): Upload {
  return { id: randomUUID(), sandbox, instanceNews, settings };
}

/** For escapes that no finished audit holds: the token came late, or the audit was cut short. */
export function escapesUpload(
  sandbox: string,
  { escapes, causes }: { escapes: Result[]; causes: Cause[] },
  settings: UploadSettings | undefined,
  provedAt = new Date().toISOString(),
): Upload {
  return { id: randomUUID(), sandbox, late: { provedAt, escapes, causes }, settings };
}

export function sandboxOf({ audit, sandbox = "" }: Upload): string {
  return audit?.sandbox ?? sandbox;
}

export function escapesIn({ audit, late }: Upload): Result[] {
  return (audit?.results ?? late?.escapes ?? []).filter(({ verdict }) => verdict === "escaped");
}

/** An audit's escapes by themselves, for when the whole cannot be sent. */
export function escapesOnly(upload: Upload, settings?: UploadSettings): Upload | undefined {
  const [{ audit }, escapes] = [upload, escapesIn(upload)];
  if (!audit || escapes.length === 0) return undefined;
  const { sandbox, causes, startedAt } = audit;
  return escapesUpload(sandbox, { escapes, causes }, settings, startedAt);
}

/** What it tells the server, apart from when. */
export function gistOf({ audit, late, instanceNews, settings }: Upload): unknown {
  const results = (audit?.results ?? late?.escapes ?? []).map((each) => [
    ...[each.probe, each.target, each.verdict],
    each.verdict === "escaped" && [each.cause, each.otherCauses, each.samples],
  ]);
  const { at: _, ...news } = audit?.instanceNews ?? instanceNews ?? { at: "" };
  return [results, audit?.facts?.map(({ known }) => essenceOf(known)), news, settings];
}
