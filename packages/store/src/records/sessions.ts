import type { TokenView } from "@fencewalk/core";
import { and, desc, eq, gt, inArray, isNull, lte, or } from "drizzle-orm";
import type { Database } from "../database.ts";
import { sessions, tokens } from "../schema.ts";
import { isLive, noteUse } from "./tokens.ts";

const MAX_SESSIONS_PER_TOKEN = 200;

/** Also clears away those that have expired, and the token's oldest if it has too many. */
export async function addSession(
  database: Database,
  session: typeof sessions.$inferInsert,
  now: Date,
): Promise<void> {
  await database.insert(sessions).values(session);
  const surplus = database
    .select({ id: sessions.id })
    .from(sessions)
    .where(session.tokenId ? eq(sessions.tokenId, session.tokenId) : isNull(sessions.tokenId))
    .orderBy(desc(sessions.id))
    .offset(MAX_SESSIONS_PER_TOKEN);
  await database
    .delete(sessions)
    .where(or(lte(sessions.expiresAt, now), inArray(sessions.id, surplus)));
}

/** Gives the session that has one of the hashes, with its token: null for FENCEWALK_TOKEN. */
export async function presentSession(
  database: Database,
  hashes: string[],
  now: Date,
): Promise<{ token: TokenView | null } | undefined> {
  const [row] = await database
    .select({ id: sessions.id, token: tokens })
    .from(sessions)
    .leftJoin(tokens, eq(tokens.id, sessions.tokenId))
    .where(and(inArray(sessions.hash, hashes), gt(sessions.expiresAt, now), isLive(now)));
  return row && { token: row.token && (await noteUse(database, row.token, now)) };
}

export async function removeSession(database: Database, hashes: string[]): Promise<void> {
  await database.delete(sessions).where(inArray(sessions.hash, hashes));
}
