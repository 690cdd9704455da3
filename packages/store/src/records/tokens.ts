import type { Page, Role, TokenView } from "@fencewalk/core";
import { and, desc, eq, gte, isNull, lt, or, type SQL } from "drizzle-orm";
import { type Database, later } from "../database.ts";
import { afterNumber, iso, type PageRequest, toPage } from "../queries/page.ts";
import { sessions, tokens } from "../schema.ts";

type Row = typeof tokens.$inferSelect;

const USE_PRECISION_MS = 60_000;

export const isUnrevoked = isNull(tokens.revokedAt);
const isAdmin = eq(tokens.role, "admin");

export function isLive(now: Date): SQL | undefined {
  return and(isUnrevoked, or(isNull(tokens.expiresAt), gte(tokens.expiresAt, now)));
}

export type TokenLimits = Partial<Pick<Row, "sandboxes" | "expiresAt">>;

function tokenView(row: Row): TokenView {
  return {
    id: String(row.id),
    name: row.name,
    role: row.role,
    sandboxes: row.sandboxes,
    createdAt: row.createdAt.toISOString(),
    expiresAt: iso(row.expiresAt),
    lastUsedAt: iso(row.lastUsedAt),
    revokedAt: iso(row.revokedAt),
  };
}

/** Gives undefined if a token that is not revoked has the name. */
export async function addToken(
  database: Database,
  name: string,
  sha256: string,
  role: Role,
  limits: TokenLimits = {},
): Promise<TokenView | undefined> {
  const [added] = await database
    .insert(tokens)
    .values({ name, sha256, role, ...limits })
    .onConflictDoNothing()
    .returning();
  return added && tokenView(added);
}

/** Writes once a minute at most. A database that refuses writes can still be read, with its health. */
export async function noteUse(database: Database, row: Row, now: Date): Promise<TokenView> {
  if (row.lastUsedAt && later(row.lastUsedAt, USE_PRECISION_MS) > now) return tokenView(row);
  const noting = database.update(tokens).set({ lastUsedAt: now }).where(eq(tokens.id, row.id));
  return tokenView(await noting.then(() => ({ ...row, lastUsedAt: now })).catch(() => row));
}

export async function presentToken(
  database: Database,
  sha256: string,
  now: Date,
): Promise<TokenView | "expired" | undefined> {
  const [row] = await database
    .select()
    .from(tokens)
    .where(and(eq(tokens.sha256, sha256), isUnrevoked));
  if (row?.expiresAt && row.expiresAt < now) return "expired";
  return row && noteUse(database, row, now);
}

export async function hasAdminToken(database: Database, now: Date): Promise<boolean> {
  return (await database.$count(tokens, and(isAdmin, isLive(now)))) > 0;
}

/** Ends its sessions too. One that is already revoked stays as it is. */
export function revokeToken(
  database: Database,
  which: { id: number } | { name: string },
  now: Date,
  { keepAnAdmin }: { keepAnAdmin: boolean },
): Promise<TokenView | "last admin" | undefined> {
  const isIt =
    "id" in which ? eq(tokens.id, which.id) : and(eq(tokens.name, which.name), isUnrevoked);
  return database.transaction(async (transaction) => {
    // Locked, or two admins who revoke each other would each count on the other. One that
    // expires cannot be counted on at all.
    const admins = await transaction
      .select({ id: tokens.id })
      .from(tokens)
      .where(and(isAdmin, isUnrevoked, isNull(tokens.expiresAt)))
      .orderBy(tokens.id)
      .for("no key update");
    const [row] = await transaction.select().from(tokens).where(isIt).for("no key update");
    if (!row || row.revokedAt) return row && tokenView(row);
    if (keepAnAdmin && admins.length === 1 && admins[0]?.id === row.id) {
      return "last admin";
    }
    await transaction.update(tokens).set({ revokedAt: now }).where(eq(tokens.id, row.id));
    await transaction.delete(sessions).where(eq(sessions.tokenId, row.id));
    return tokenView({ ...row, revokedAt: now });
  });
}

/** Newest first, with the revoked ones. */
export async function listTokens(
  database: Database,
  request: PageRequest,
): Promise<Page<TokenView>> {
  const before = afterNumber(request);
  const rows = await database
    .select()
    .from(tokens)
    .where(before === undefined ? undefined : lt(tokens.id, before))
    .orderBy(desc(tokens.id))
    .limit(request.limit + 1);
  return toPage(rows, request, ({ id }) => id, tokenView);
}
