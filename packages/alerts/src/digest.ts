// What people are told of one event or of a group, whichever way it reaches them.
import { type Probe, plainText, type Severity } from "@fencewalk/core";
import { type Body, type Entry, findingUrl, worstFirst } from "./payload.ts";

export interface Context {
  catalogue: readonly Probe[];
  serviceUrl?: string;
}

export interface Link {
  href: string;
  text: string;
}

export interface Section {
  /** They may quote a sandbox. */
  lines: string[];
  links: Link[];
}

export interface Digest {
  /** Made of names from the config and the catalogue, so it quotes no sandbox. */
  headline: string;
  sandboxes: string[];
  severity?: Severity;
  /** The most important first. */
  sections: Section[];
}

const MAX_LINKS = 5;
const MAX_LINE_LENGTH = 700;

const PROOFS = {
  witness: "seen by a witness",
  canary: "shown by a canary",
  reported: "reported by the scout",
};

const RESOLUTIONS = {
  fixed: "Fixed: it is contained again.",
  retired: "Retired: it left the plan, which does not show that it was shut.",
  closed: "Closed by a person: no audit showed that it was shut.",
};

const MARKS: Record<string, (entry: Entry) => unknown> = {
  regression: (entry) => entry.regression,
  flapping: (entry) => entry.flapping,
  "no longer accepted": (entry) => entry.acceptanceEndedAt && !entry.resolution,
};

type Placed = Entry & { sandbox: string };

const distinct = <T>(items: T[]): T[] => [...new Set(items)];

/** As many as fit in about `room` characters, and a count of the rest. */
function listed(items: string[], room: number, separator = ", ", omitted = 0): string {
  let length = 0;
  const shown = items
    .map((item) => plainText(item, Math.min(room, 300)))
    .filter((item, index) => {
      length += item.length + separator.length;
      return index === 0 || length <= room;
    });
  const rest = items.length - shown.length + omitted;
  return shown.join(separator) + (rest > 0 ? `${separator}and ${rest} more` : "");
}

function probeSection(worst: Placed, all: Placed[], isGroup: boolean, context: Context): Section {
  const { probe, severity, proof, resolution, sandbox } = worst;
  const described = context.catalogue.find(({ id }) => id === probe);
  const marks = Object.entries(MARKS).flatMap(([mark, holds]) => (all.some(holds) ? mark : []));
  const traits = [probe, severity, ...marks];
  const fix = described?.fix ?? worst.fix;
  const sandboxes = distinct(all.map((each) => each.sandbox));
  const evidence = `Proof (${PROOFS[proof ?? "reported"]}${isGroup ? `, in ${sandbox}` : ""})`;
  const lines = [
    `${described?.title ?? worst.title ?? probe} (${traits.join(", ")})`,
    `Target: ${listed(distinct(all.map(({ target }) => target)), 300)}`,
    ...(isGroup ? [`In: ${listed(sandboxes, 200)}`] : []),
    ...(resolution
      ? distinct(all.map((each) => RESOLUTIONS[each.resolution ?? resolution]))
      : [`${evidence}: ${worst.reason ?? "see the finding."}`, ...(fix ? [`Fix: ${fix}`] : [])]),
  ];
  const links = all.slice(0, MAX_LINKS).flatMap(({ id }) => {
    const href = findingUrl(context.serviceUrl, id);
    return href ? { href, text: `Finding ${id}` } : [];
  });
  return { lines: lines.map((line) => plainText(line, MAX_LINE_LENGTH)), links };
}

function overview(bodies: Body[], sandboxes: string[]): string[] {
  const data = bodies.map((body) => body.data);
  const changes = distinct(data.flatMap((each) => each.changes.map(({ summary }) => summary)));
  const omittedChanges = Math.max(...data.map((each) => each.omittedChanges));
  const reasons = distinct(data.flatMap((each) => each.reason ?? []));
  const isRegression = data.some((each) => each.findings.some((finding) => finding.regression));
  const lines = sandboxes.length > 1 ? [`Sandboxes: ${listed(sandboxes, 1200)}`] : [];
  if (reasons.length > 0) lines.push(`Why: ${listed(reasons, 600, " ")}`);
  if (changes.length > 0) lines.push(`What changed: ${listed(changes, 900, "; ", omittedChanges)}`);
  else if (bodies[0]?.type === "findings.opened") {
    lines.push(
      isRegression
        ? "What changed: nothing that Fencewalk records of the sandbox."
        : "What changed: unknown, since it was never seen contained.",
    );
  }
  return lines;
}

function headlineOf(type: Body["type"], sandboxes: string[], findings: Placed[]): string {
  const where = sandboxes.length === 1 ? sandboxes[0] : `${sandboxes.length} sandboxes`;
  const what = listed(distinct(findings.map(({ probe }) => probe)), 60);
  const isRetired = findings.every(({ resolution }) => resolution === "retired");
  return {
    "findings.opened": `Opened in ${where}: ${what}`,
    "findings.resolved": `${isRetired ? "Retired" : "Resolved"} in ${where}: ${what}`,
    "findings.accepted": `Accepted in ${where}: ${what}`,
    "sandbox.blind": `Fencewalk cannot measure ${where}`,
    "sandbox.restored": `No longer reported as blind: ${where}`,
    "alert.test": "Test of Fencewalk's alerts: nothing is wrong",
  }[type];
}

/** The bodies have one type. */
export function digestOf(bodies: [Body, ...Body[]], context: Context): Digest {
  const sandboxes = distinct(bodies.map(({ data }) => data.sandbox));
  const findings = bodies
    .flatMap(({ data }) => data.findings.map((entry) => ({ ...entry, sandbox: data.sandbox })))
    .sort(worstFirst);
  const byProbe = distinct(findings.map(({ probe }) => probe)).flatMap((probe) => {
    const all = findings.filter((each) => each.probe === probe);
    return all[0] ? probeSection(all[0], all, sandboxes.length > 1, context) : [];
  });
  const omitted = bodies.reduce((sum, { data }) => sum + data.omittedFindings, 0);
  const lines = overview(bodies, sandboxes);
  if (omitted > 0) lines.push(`Milder findings that are not shown: ${omitted}`);
  const { serviceUrl } = context;
  const links = serviceUrl && !byProbe.length ? [{ href: serviceUrl, text: "Dashboard" }] : [];
  return {
    headline: headlineOf(bodies[0].type, sandboxes, findings),
    sandboxes,
    severity: findings[0]?.severity,
    sections: [{ lines, links }, ...byProbe],
  };
}
