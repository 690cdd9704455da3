import { pipeline } from "node:stream/promises";
import {
  errorCode,
  type FindingDetail,
  plainText,
  rerunCommand,
  suggest,
  UsageError,
} from "@fencewalk/core";
import {
  findingDetailSchema,
  findingSchema,
  probeSchema,
  sandboxSchema,
} from "@fencewalk/core/views";
import { type AnswerPage, ago, type RemoteFlags, show } from "../remote/answer-page.ts";
import { Client } from "../remote/client.ts";
import { findingNotes, findingsTable } from "../remote/tables.ts";

export interface FindingsFlags extends RemoteFlags {
  state: "open" | "resolved" | "all";
  sandbox?: string;
  family?: string;
  severity?: string;
  probe?: string;
  search?: string;
  limit?: number;
}

const TEXT_LIMIT = 100;

function explain(page: AnswerPage, finding: FindingDetail, link: string): void {
  const { sandbox, probe, target, severity, state, acceptance, lastContainedAt, latest } = finding;
  const notes = [severity, state, ...findingNotes(finding)].join(", ");
  page.print(0, `${page.paint("bold", `${sandbox}: ${probe} at ${target}`)} (${notes})`, 2);
  const when = (time: string): string => `${time} (${ago(time)})`;
  const sections = {
    When: [
      `Last contained: ${lastContainedAt ? when(lastContainedAt) : "never"}`,
      `Opened: ${when(finding.openedAt)}`,
      ...(latest ? [`Last audit: ${latest.verdict}, ${when(latest.at)}`] : []),
      ...(finding.resolvedAt ? [`Resolved: ${when(finding.resolvedAt)}`] : []),
    ],
    Proof: [`${finding.reason} [${finding.proof}]`],
    "Leaked in": finding.leakedIn,
    Closed: finding.closure ? [`${finding.closure.reason} (${finding.closure.author})`] : [],
    Control: [finding.control],
    "What changed": finding.changes.map(({ summary }) => summary),
    Accepted: acceptance
      ? [`${acceptance.reason} (until ${acceptance.until ?? "it is removed"})`]
      : [],
    Fix: finding.fix ? [finding.fix] : [],
    "Audit again": [finding.rerun],
    Dashboard: [link],
  };
  for (const [heading, lines] of Object.entries(sections)) {
    if (lines.length > 0) page.print(0, `\n${page.paint("bold", heading)}`);
    for (const line of lines) {
      // Wrapped, the command would be two when it is pasted.
      if (line === finding.rerun) page.lines.push(`  ${line}`);
      else page.print(2, line);
    }
  }
}

export async function explainFinding(id: string, flags: FindingsFlags): Promise<void> {
  if (flags.format === "csv")
    throw new UsageError("--format csv is for lists.\n  Leave out the id.");
  const client = new Client(flags.url);
  const given = await client.call(`findings/${id}`, findingDetailSchema);
  // Behind a proxy, only the caller knows an address that works.
  const finding = { ...given, rerun: rerunCommand(given.sandbox, client.link("").slice(0, -1)) };
  show(flags, finding, (page, view) => explain(page, view, client.link(`findings/${id}`)));
}

/** One that has left the catalogue may still have findings. */
async function requireProbe(client: Client, probe: string): Promise<void> {
  const ids = (await client.list("probes", probeSchema)).items.map(({ id }) => plainText(id));
  if (ids.includes(probe)) return;
  if ((await client.list("findings", findingSchema, { probe }, 1)).items.length > 0) return;
  throw new UsageError(`There is no probe "${plainText(probe)}".\n  ${suggest(probe, ids)}`);
}

export async function listFindings(flags: FindingsFlags): Promise<void> {
  const { format, sandbox, family, severity, probe, search: q } = flags;
  const client = new Client(flags.url);
  // A mistyped name must not read as if nothing were open.
  if (sandbox) await client.call(`sandboxes/${sandbox}`, sandboxSchema);
  if (probe) await requireProbe(client, probe);
  const state = flags.state === "all" ? undefined : flags.state;
  const filter = { state, sandbox, family, severity, probe, q };
  if (format === "csv") {
    if (flags.limit) throw new UsageError("--format csv gives every match.\n  Leave out --limit.");
    const rows = await client.open("exports/findings", { query: { ...filter, format } });
    return pipeline(rows, process.stdout, { end: false }).catch((error) => {
      // A reader such as `head` has had enough.
      if (errorCode(error) !== "EPIPE") client.giveUp(error);
    });
  }
  const order = state === "open" ? "worst" : "newest";
  const limit = flags.limit ?? (format === "text" ? TEXT_LIMIT : Infinity);
  const findings = await client.list("findings", findingSchema, { ...filter, order }, limit);
  show(flags, findings, (page, { items, next }) => {
    if (items.length === 0) {
      page.print(
        0,
        `No ${state ? `${state} ` : ""}finding matches. "fencewalk status" says what was measured.`,
      );
      return;
    }
    findingsTable(page, items);
    const more = next === null ? "" : "There are more: raise --limit. ";
    page.print(0, `\n${more}"fencewalk findings ID" gives the proof and the fix.`);
  });
}
