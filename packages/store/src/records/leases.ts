import type { Timing } from "@fencewalk/core";
import { and, eq, type SQL, sql } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import { prepared } from "../prepared.ts";
import { audits, type SandboxRow, type Steady } from "../schema.ts";
import { type Known, knownOf } from "./known.ts";

/** With a sweep every five seconds, work resumes within 30 s of a crash. */
export const WORKER_LEASE_MS = 15_000;

/** Both are null for a sandbox from the config. */
export type Origin = Pick<SandboxRow, "profile" | "target">;

/** A worker's hold on one audit. */
export interface Lease extends Known {
  auditId: string;
  take: number;
  sandboxId: number;
  sandbox: string;
  origin: Origin;
  /** When the audit was due. */
  slot: Date;
  /** As the sandbox's row had it when the audit was taken. Recording checks it again. */
  steady?: Steady & Timing;
}

export type Taking =
  { lease: Lease } | { refusal: "not-free" } | { refusal: "other-policy"; sandbox: string };

export function isHeld(lease: Lease): SQL | undefined {
  return and(
    eq(audits.id, lease.auditId),
    eq(audits.takes, lease.take),
    eq(audits.state, "running"),
  );
}

export interface TakeOptions {
  /** The line that the audit came from. Its sandbox may have moved to another pool since. */
  pool?: string;
  /** False to leave an audit whose lease has ended. */
  mayRetake?: boolean;
}

const given = sql.placeholder;

/** It waits with none running ahead of it, or its worker has gone quiet. */
const isFree = sql`audits.id = ${given("auditId")} and case audits.state
  when 'running' then ${given("mayRetake")}::boolean
    and coalesce(lease_until <= ${given("now")}::text::timestamptz, true)
  when 'queued' then not exists (
    select from fencewalk.audits ahead
    where ahead.sandbox_id = audits.sandbox_id and ahead.state = 'running'
  )
end`;

type Offer = { auditId: string; now: string; mayRetake: boolean };
type Policy = Origin & { name: string; policyHash: string; pool: string };
type Taken = Timing & {
  take: number;
  sandboxId: string | number;
  slotMs: number;
  steady: Steady | null;
};

const lookAt = prepared<Offer, Policy>(
  "look_at_audit",
  sql`select name, sandboxes.policy_hash as "policyHash", profile, target, pool
  from fencewalk.audits join fencewalk.sandboxes on sandboxes.id = sandbox_id where ${isFree}`,
);

// Whoever changes the state of an audit holds its sandbox's row.
const take = prepared<Offer & Policy & { until: string }, Taken>(
  "take_audit",
  sql`with sandbox as (
    select id, policy_hash, schedule, timezone, offset_ms, steady from fencewalk.sandboxes
    where name = ${given("name")} and policy_hash = ${given("policyHash")} and pool = ${given("pool")}
    for no key update
  )
  update fencewalk.audits
  set state = 'running', takes = takes + 1, policy_hash = sandbox.policy_hash,
    lease_until = ${given("until")}::text::timestamptz
  from sandbox where ${isFree}
  returning takes as take, sandbox_id as "sandboxId", steady,
    round(extract(epoch from slot) * 1000)::float8 as "slotMs", schedule, timezone, offset_ms as "offsetMs"`,
);

/** `policyHashOf` tells which policy this worker would run for a sandbox. */
export async function takeAudit(
  database: Database,
  auditId: string,
  now: Date,
  policyHashOf: (sandbox: string, origin: Origin) => string | undefined,
  { pool, mayRetake = true }: TakeOptions = {},
): Promise<Taking> {
  const offer = { auditId, now: now.toISOString(), mayRetake };
  const [policy] = await lookAt(database, offer);
  if (!policy || (pool && pool !== policy.pool)) return { refusal: "not-free" };
  const { name: sandbox, policyHash, profile, target } = policy;
  const origin = { profile, target };
  if (policyHashOf(sandbox, origin) !== policyHash) return { refusal: "other-policy", sandbox };
  const until = later(now, WORKER_LEASE_MS).toISOString();
  const [taken] = await take(database, { ...offer, ...policy, until });
  if (!taken) return { refusal: "not-free" };

  const { schedule, timezone, offsetMs } = taken;
  const sandboxId = Number(taken.sandboxId);
  const steady = taken.steady ? { ...taken.steady, schedule, timezone, offsetMs } : undefined;
  const known = await knownOf(database, sandboxId, steady?.known);
  const hold = { auditId, take: taken.take, slot: new Date(taken.slotMs) };
  return { lease: { ...hold, sandboxId, sandbox, origin, steady, ...known } };
}

/** Extends a lease or, with a moment that has come, gives the audit back. */
export async function holdAudit(database: Database, lease: Lease, until: Date): Promise<void> {
  await database.update(audits).set({ leaseUntil: until }).where(isHeld(lease));
}

export async function noteFailure(
  database: Database,
  lease: Lease,
  failure: string,
): Promise<void> {
  await database.update(audits).set({ failure }).where(isHeld(lease));
}
