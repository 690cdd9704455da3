import { pipeline } from "node:stream/promises";
import {
  errorCode,
  type FindingView,
  type Page,
  plainText,
  rerunCommand,
  suggest,
  UsageError,
  worstFirst,
} from "@fencewalk/core";
import {
  type CauseView,
  causeSchema,
  findingDetailSchema,
  findingSchema,
  probeSchema,
  sandboxSchema,
} from "@fencewalk/core/views";
import { type AnswerPage, printable, type RemoteFlags, show } from "../remote/answer-page.ts";
import { type Links, printCause, printCauseInBrief, printFinding } from "../remote/causes-text.ts";
import { Client } from "../remote/client.ts";
import { findingsTable } from "../remote/tables.ts";

export interface FindingsFlags extends RemoteFlags {
  state: "open" | "resolved" | "all";
  sandbox?: string;
  family?: string;
  severity?: string;
  probe?: string;
  /** A cause's number, or its id. */
  cause?: string;
  search?: string;
  limit?: number;
}

const TEXT_LIMIT = 200;

/** Behind a proxy, only the caller knows an address that works. */
async function linksOf(client: Client, sandbox: string, path: string): Promise<Links> {
  const { source } = await client.call(`sandboxes/${encodeURIComponent(sandbox)}`, sandboxSchema);
  const rerun = rerunCommand(sandbox, client.link("").slice(0, -1), source);
  return { rerun, dashboard: client.link(path) };
}

/** Those that text leads with, in the findings' order. JSON has only the findings. */
async function causesOf(
  client: Client,
  findings: readonly FindingView[],
  { format }: RemoteFlags,
): Promise<CauseView[]> {
  if (format !== "text") return [];
  const causes: CauseView[] = [];
  for (const number of new Set(findings.flatMap(({ causeNumber }) => causeNumber ?? [])))
    causes.push(await client.call(`causes/${number}`, causeSchema));
  return printable(causes);
}

export async function explainFinding(id: string, flags: FindingsFlags): Promise<void> {
  if (flags.format === "csv")
    throw new UsageError("--format csv is for lists.\n  Leave out the id.");
  const client = new Client(flags.url);
  const given = await client.call(`findings/${id}`, findingDetailSchema);
  const [cause] = await causesOf(client, [given], flags);
  const links = await linksOf(client, given.sandbox, `findings/${id}`);
  show(flags, { ...given, rerun: links.rerun }, (page, view) =>
    printFinding(page, view, cause, printable(links)),
  );
}

/** One that has left the catalogue may still have findings. */
async function requireProbe(client: Client, probe: string): Promise<void> {
  const ids = (await client.list("probes", probeSchema)).items.map(({ id }) => plainText(id));
  if (ids.includes(probe)) return;
  if ((await client.list("findings", findingSchema, { probe }, 1)).items.length > 0) return;
  throw new UsageError(`There is no probe "${plainText(probe)}".\n  ${suggest(probe, ids)}`);
}

/** No id is only digits. A cause that never was must not read as one that is shut. */
async function causeFilter(
  client: Client,
  cause: string | undefined,
): Promise<{ cause?: string; causeNumber?: string }> {
  if (cause === undefined) return {};
  if (/^\d+$/.test(cause)) {
    return { causeNumber: (await client.call(`causes/${cause}`, causeSchema)).number };
  }
  if ((await client.list("causes", causeSchema, { id: cause }, 1)).items.length > 0)
    return { cause };
  const remedy = 'Give a number or an id that "fencewalk findings" shows.';
  throw new UsageError(`No sandbox has had the cause "${plainText(cause)}".\n  ${remedy}`);
}

function printList(
  page: AnswerPage,
  { items, next }: Page<FindingView>,
  causes: CauseView[],
  print: (cause: CauseView, own: FindingView[]) => void,
): void {
  const under = (number: string | null): FindingView[] =>
    items.filter(({ causeNumber }) => causeNumber === number);
  for (const cause of causes) {
    print(cause, under(cause.number));
    page.print(0, "");
  }
  if (under(null).length > 0) {
    findingsTable(page, under(null));
    page.print(0, "");
  }
  if (next !== null) page.print(0, "There are more findings: raise --limit.");
}

export async function listFindings(flags: FindingsFlags): Promise<void> {
  const { format, sandbox, family, severity, probe, search: q } = flags;
  const client = new Client(flags.url);
  // A mistyped name must not read as if nothing were open.
  if (sandbox) await client.call(`sandboxes/${sandbox}`, sandboxSchema);
  if (probe) await requireProbe(client, probe);
  const under = await causeFilter(client, flags.cause);
  const state = flags.state === "all" ? undefined : flags.state;
  const filter = { state, sandbox, family, severity, probe, q, ...under };
  if (format === "csv") {
    if (flags.limit) throw new UsageError("--format csv gives every match.\n  Leave out --limit.");
    const rows = await client.open("exports/findings", { query: { ...filter, format } });
    return pipeline(rows, process.stdout, { end: false }).catch((error) => {
      // A reader such as `head` has had enough.
      if (errorCode(error) !== "EPIPE") client.giveUp(error);
    });
  }
  const order = state === "open" || under.causeNumber ? "worst" : "newest";
  const limit = flags.limit ?? (format === "text" ? TEXT_LIMIT : Infinity);
  const findings = await client.list("findings", findingSchema, { ...filter, order }, limit);
  const causes = await causesOf(client, findings.items, flags);
  // A cause's severity leaves out its accepted findings, so their order is not yet its own.
  if (order === "worst") causes.sort(worstFirst);
  const links = new Map<string, Links>();
  for (const { number, sandbox: name } of flags.cause === undefined ? [] : causes) {
    links.set(number, await linksOf(client, name, `causes/${number}`));
  }
  show(flags, findings, (page, view) => {
    if (view.items.length === 0) {
      page.print(
        0,
        `No ${state ? `${state} ` : ""}finding matches. "fencewalk status" says what was measured.`,
      );
      return;
    }
    printList(page, view, causes, (cause, own) => {
      const ownLinks = links.get(cause.number);
      if (!ownLinks) return printCauseInBrief(page, cause, own);
      printCause(page, cause, own, ownLinks);
    });
    const fix = flags.cause ? "" : '"fencewalk findings --cause NUMBER" gives a cause\'s fix.\n';
    page.print(0, `${fix}"fencewalk findings ID" gives a finding's proof.`);
  });
}
