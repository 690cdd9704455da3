// Keeps every destination in step with what is open. No other code decides who is told what.
import type { EventType, FindingView } from "@fencewalk/core";
import { and, eq, inArray, isNull, ne } from "drizzle-orm";
import { batches, type Database } from "../database.ts";
import { findingView } from "../queries/findings.ts";
import { lockSandbox } from "../records/lock-sandbox.ts";
import { checks, findings, notices, sandboxes } from "../schema.ts";
import { storedNames } from "./line.ts";
import { BLINDNESS, type Listener, type Notice, owedTo, type State } from "./owed.ts";
import { type Announcer, type Posting, post } from "./post.ts";

export interface Occasion {
  at: Date;
  announcer: Announcer;
  /** If it is not the sandbox's last audit. */
  auditId?: string;
  /** Why the sandbox is no longer blind. */
  reason?: string;
}

/** Of one sandbox, or of all. */
async function readStates(database: Database, only?: number): Promise<State[]> {
  const { id, name, profile, upload, lastAuditId, blindReason } = sandboxes;
  const rows = await database
    .select({ id, name, profile, upload, lastAuditId, blindReason })
    .from(sandboxes)
    .where(only ? eq(id, only) : undefined);
  const states = new Map(
    rows.map((sandbox): [number, State] => {
      const open = sandbox.blindReason === null ? [] : [{ id: BLINDNESS, isAccepted: false }];
      return [sandbox.id, { sandbox, open, notices: [] }];
    }),
  );
  const { sandboxId, family } = checks;
  const { severity, accepted } = findings;
  const open = await database
    .select({ sandboxId, id: findings.id, accepted, finding: { severity, family } })
    .from(findings)
    .innerJoin(checks, eq(checks.id, findings.checkId))
    .where(and(isNull(findings.resolvedAt), only ? eq(sandboxId, only) : undefined));
  for (const { finding, ...row } of open) {
    states.get(row.sandboxId)?.open.push({ id: String(row.id), isAccepted: row.accepted, finding });
  }
  const isLive = and(isNull(notices.closedBy), ne(notices.standing, "lapsed"));
  const live = await database
    .select()
    .from(notices)
    .where(and(isLive, only ? eq(notices.sandboxId, only) : undefined));
  for (const notice of live) states.get(notice.sandboxId)?.notices.push(notice);
  return [...states.values()];
}

async function listenersOf(database: Database, announcer: Announcer): Promise<Listener[]> {
  const storedName = await storedNames(database, announcer.addressMarks);
  return announcer.destinations.map((name) => ({
    name: storedName(name),
    hasIncidents: announcer.withIncidents?.includes(name) ?? false,
    wants: (sandbox, finding) => announcer.wants?.(name, sandbox, finding) ?? true,
  }));
}

const isInherited = ({ destination }: Notice): boolean => destination === null;

async function viewsOf(database: Database, ids: string[], sandbox: string): Promise<FindingView[]> {
  const views: FindingView[] = [];
  for (const batch of batches(ids.filter((id) => id !== BLINDNESS).map(Number))) {
    const rows = await database
      .select()
      .from(findings)
      .innerJoin(checks, eq(checks.id, findings.checkId))
      .where(inArray(findings.id, batch))
      .orderBy(checks.id);
    views.push(...rows.map((row) => findingView(row.findings, row.checks, sandbox)));
  }
  return views;
}

async function forget(database: Database, some: Notice[]): Promise<void> {
  for (const batch of batches(some.map(({ id }) => id))) {
    await database.delete(notices).where(inArray(notices.id, batch));
  }
}

function postingOf({ sandbox }: State, listener: Listener, occasion: Occasion): Posting {
  const { at, announcer, auditId = sandbox.lastAuditId } = occasion;
  const to = { destination: listener.name, hasIncidents: listener.hasIncidents };
  return { at, announcer, auditId, ...to, sandboxId: sandbox.id, sandbox: sandbox.name };
}

async function settleOwed(
  database: Database,
  state: State,
  listener: Listener,
  occasion: Occasion,
): Promise<void> {
  const { id: sandboxId, name, blindReason } = state.sandbox;
  const owed = owedTo(listener, state);
  const posting = postingOf(state, listener, occasion);
  if (blindReason !== null && owed.opening.includes(BLINDNESS)) {
    await post(database, { ...posting, reason: blindReason }, "sandbox.blind", []);
  } else if (owed.ending.includes(BLINDNESS)) {
    const reason = occasion.reason ?? "It is no longer blind.";
    await post(database, { ...posting, reason }, "sandbox.restored", []);
  }
  const events: [EventType, string[]][] = [
    ["findings.opened", owed.opening],
    ["findings.accepted", owed.accepting],
    ["findings.resolved", owed.ending],
  ];
  for (const [type, ids] of events) {
    const views = await viewsOf(database, ids, name);
    if (views.length > 0) await post(database, posting, type, views);
  }
  for (const subjects of batches(owed.inherited)) {
    const rows = subjects.map((subject) => ({ sandboxId, destination: listener.name, subject }));
    await database.insert(notices).values(rows);
  }
  for (const ids of batches(owed.toMute.map(({ id }) => id))) {
    await database.update(notices).set({ standing: "accepted" }).where(inArray(notices.id, ids));
  }
  await forget(database, owed.toForget);
}

/** Call it with the sandbox's row held, in the transaction that changed what is open. */
export async function bringIntoStep(
  database: Database,
  sandboxId: number,
  occasion: Occasion,
): Promise<void> {
  for (const state of await readStates(database, sandboxId)) {
    for (const listener of await listenersOf(database, occasion.announcer)) {
      await settleOwed(database, state, listener, occasion);
    }
    await forget(database, state.notices.filter(isInherited));
  }
}

/** For findings that ended before anyone heard of them: tells of their opening, and then of their end. */
export async function tellOfEnded(
  database: Database,
  sandboxId: number,
  ids: string[],
  occasion: Occasion,
): Promise<void> {
  for (const state of await readStates(database, sandboxId)) {
    const views = await viewsOf(database, ids, state.sandbox.name);
    const asOpened = views
      .filter(({ accepted, resolution }) => resolution && !accepted)
      .map((view): FindingView => ({ ...view, state: "open", resolution: null, resolvedAt: null }));
    for (const listener of await listenersOf(database, occasion.announcer)) {
      const wanted = asOpened.filter((finding) => listener.wants(state.sandbox, finding));
      if (wanted.length === 0) continue;
      await post(database, postingOf(state, listener, occasion), "findings.opened", wanted);
    }
  }
  await bringIntoStep(database, sandboxId, occasion);
}

/** Brings every sandbox into step, each in a transaction of its own. */
export async function catchUpAlerts(
  database: Database,
  at: Date,
  announcer: Announcer,
): Promise<void> {
  const listeners = await listenersOf(database, announcer);
  const isOwedAny = (state: State): boolean =>
    listeners.some((each) => Object.values(owedTo(each, state)).some(({ length }) => length > 0));
  const behind = (await readStates(database)).filter(
    (state) => state.notices.some(isInherited) || isOwedAny(state),
  );
  for (const { sandbox } of behind) {
    await database.transaction(async (transaction) => {
      await lockSandbox(transaction, sandbox.id);
      await bringIntoStep(transaction, sandbox.id, { at, announcer });
    });
  }
}
