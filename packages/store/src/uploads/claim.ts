// Which sandbox an upload may write to.
import { MAX_SANDBOXES_PER_TOKEN, matchesPattern, NO_SCHEDULE } from "@fencewalk/core";
import { and, eq, isNull, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { lockRegistry } from "../records/profiles.ts";
import { isLive } from "../records/tokens.ts";
import { type SandboxRow, sandboxes, tokens, type UploadState } from "../schema.ts";

/** The policy hash of a sandbox whose uploads name none. */
const UNKNOWN_POLICY = "unknown";

/** A runner's token. An admin's uploads have none: they may write to any uploaded sandbox, and own none. */
export interface Uploader {
  tokenId: number;
  /** The pattern of names to which it is limited. */
  sandboxes: string | null;
}

export type UploadedRow = SandboxRow & { upload: UploadState };
export type ClaimRefusal = "outside-pattern" | "not-uploaded" | "other-token" | "too-many";

/** In the order in which they are taken. */
const LOCKS = { id: 0x75706c01, name: 0x75706c02, token: 0x75706c03 };

/** Until the transaction ends. It serves where there may be no row to hold yet. */
export async function lockKey(
  database: Database,
  kind: keyof typeof LOCKS,
  key: string,
): Promise<void> {
  await database.execute(sql`select pg_advisory_xact_lock(${LOCKS[kind]}::int, hashtext(${key}))`);
}

/** A pattern is an admin's word that these names are the token's. Without one, it has only its own. */
async function isAnothers(
  database: Database,
  { tokenId: owner }: UploadState,
  uploader: Uploader,
  now: Date,
): Promise<boolean> {
  if (owner === null || owner === uploader.tokenId || uploader.sandboxes !== null) return false;
  return (await database.$count(tokens, and(eq(tokens.id, owner), isLive(now)))) > 0;
}

async function isFull(database: Database, { tokenId }: Uploader): Promise<boolean> {
  await lockKey(database, "token", String(tokenId));
  const isOwn = sql`${sandboxes.upload}->>'tokenId' = ${String(tokenId)}`;
  const count = await database.$count(sandboxes, and(isOwn, isNull(sandboxes.retiredAt)));
  return count >= MAX_SANDBOXES_PER_TOKEN;
}

/** Gives the sandbox's row, held, and makes it if the name is new. A refusal changes nothing. */
export async function claimSandbox(
  database: Database,
  name: string,
  uploader: Uploader | null,
  now: Date,
): Promise<UploadedRow | ClaimRefusal> {
  if (!matchesPattern(uploader?.sandboxes ?? "*", name)) return "outside-pattern";
  await lockRegistry(database, "register");
  await lockKey(database, "name", name);
  const isNamed = eq(sandboxes.name, name);
  const [row] = await database.select().from(sandboxes).where(isNamed).for("no key update");
  if (row && !row.upload) return "not-uploaded";
  if (uploader) {
    if (row?.upload && (await isAnothers(database, row.upload, uploader, now)))
      return "other-token";
    if ((!row || row.retiredAt) && (await isFull(database, uploader))) return "too-many";
  }
  const known = row?.upload ?? { tokenId: null, labels: {}, clockBehindMs: 0 };
  const upload = { ...known, tokenId: uploader?.tokenId ?? known.tokenId };
  if (row) return { ...row, upload };
  const [made] = await database
    .insert(sandboxes)
    .values({ name, upload, schedule: NO_SCHEDULE, policyHash: UNKNOWN_POLICY, nextAuditAt: now })
    // It may have been registered in the same moment.
    .onConflictDoNothing()
    .returning();
  return made ? { ...made, upload } : "not-uploaded";
}
