// Why a database that may still answer reads records nothing.
import { errorCode, errorMessage } from "@fencewalk/core";
import { sql } from "drizzle-orm";
import { type Database, rowsFor } from "./database.ts";
import { withoutQuery } from "./store.ts";

export interface WriteFault {
  /** A sentence without any path, which a caller who has no token may read. */
  summary: string;
  /** What is wrong, and where. */
  detail: string;
  fix: string;
}

export type WriteRefusal = "full" | "read-only";

/** Postgres has a code for a full disk, but none for a full quota. */
export function showsFullDisk(error: unknown): boolean {
  const isCoded = ["53100", "ENOSPC", "EDQUOT"].includes(errorCode(error));
  return isCoded || /no space left on device|quota exceeded/i.test(errorMessage(error));
}

/**
 * An update often fits into a page that is there, and so proves nothing. This query has too little
 * memory, so Postgres must write a new file of about 100 kB. That takes no right, and leaves nothing.
 */
export async function tryWriting(database: Database): Promise<WriteRefusal | undefined> {
  try {
    const [row] = await database
      .transaction(async (transaction) => {
        await transaction.execute(sql`set local work_mem = '64kB'`);
        return rowsFor<{ readOnly: string }>(
          transaction,
          sql`select current_setting('transaction_read_only') as "readOnly", count(*)
          from generate_series(1, 8000)`,
        );
      })
      .catch(withoutQuery);
    return row?.readOnly === "on" ? "read-only" : undefined;
  } catch (error) {
    if (showsFullDisk(error)) return "full";
    if (/read-only file system/i.test(errorMessage(error))) return "read-only";
    throw error;
  }
}

const SERVER_FAULTS: Record<WriteRefusal, WriteFault> = {
  full: {
    summary: "The database's disk is full.",
    detail: "The disk of the Postgres server in DATABASE_URL is full.",
    fix: "Free some space there, or enlarge the disk.",
  },
  "read-only": {
    summary: "The database is read-only.",
    detail: "The Postgres server in DATABASE_URL is read-only.",
    fix: "Check that it is the primary, that default_transaction_read_only is off, and that its disk has room.",
  },
};

export async function findServerFault(database: Database): Promise<WriteFault | undefined> {
  const refusal = await tryWriting(database);
  return refusal && SERVER_FAULTS[refusal];
}
