import { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { type Database, DRIZZLE_OPTIONS } from "../database.ts";
import { tryWriting, type WriteFault } from "../write-fault.ts";
import { createDatabase } from "./create.ts";
import { faultOf, fullDisk, hasRoom, refusalOf } from "./disk.ts";
import { openDurablePglite } from "./pglite.ts";

/** A start holds up the whole process for a moment, and seldom works on a disk that is still full. */
const RESTART_PAUSE_MS = { withRoom: 2000, withoutRoom: 30_000 };

interface Events {
  notification: [channel: string, payload: string];
  stop: [error: Error];
}

/**
 * The database in a data folder. If Postgres stops, a later call starts it again, as a server's
 * postmaster would, and it recovers every commit from its log. Until then, calls fail with the cause.
 */
export class EmbeddedPostgres extends EventEmitter<Events> {
  /** Drizzle calls only `query` and `transaction`. */
  readonly database: Database = drizzle({ client: this as unknown as PGlite, ...DRIZZLE_OPTIONS });
  private session: Promise<PGlite> | undefined;
  private stopped: Error | undefined;
  private stoppedAt = 0;
  private isClosed = false;
  private readonly settings: string[] = [];

  private constructor(private readonly folder: string) {
    super();
    // Each pool's worker listens.
    this.setMaxListeners(0);
  }

  /** The caller holds the folder's lock. */
  static async open(folder: string, blankDatabase: string): Promise<EmbeddedPostgres> {
    const files = join(folder, "postgres");
    if (!existsSync(files)) await createDatabase(files, blankDatabase);
    return EmbeddedPostgres.openExisting(folder);
  }

  static async openExisting(folder: string): Promise<EmbeddedPostgres> {
    const postgres = new EmbeddedPostgres(folder);
    await postgres.running().catch((error) => {
      throw refusalOf(faultOf(folder, error));
    });
    return postgres;
  }

  query: PGlite["query"] = async (...words) => (await this.running()).query(...words);
  exec: PGlite["exec"] = async (...words) => (await this.running()).exec(...words);
  transaction: PGlite["transaction"] = async (work) => (await this.running()).transaction(work);

  /** Runs a `set` or a `listen`, now and after every restart. */
  async configure(statement: string): Promise<void> {
    this.settings.push(statement);
    await this.exec(statement);
  }

  async findFault(): Promise<WriteFault | undefined> {
    try {
      if (!hasRoom(this.folder)) return fullDisk(this.folder);
      const refusal = await tryWriting(this.database);
      if (refusal === "full") return fullDisk(this.folder);
      return refusal && faultOf(this.folder, "its file system is read-only");
    } catch (error) {
      return faultOf(this.folder, this.stopped ?? error);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const pglite = await this.session?.catch(() => undefined);
    if (!this.stopped) await pglite?.close();
  }

  private async running(): Promise<PGlite> {
    if (this.isClosed) throw new Error("the database is closed");
    if (this.stopped && !this.mayRestart()) throw this.stopped;
    if (this.stopped || !this.session) this.session = this.start();
    return this.session;
  }

  private mayRestart(): boolean {
    const pauseMs = RESTART_PAUSE_MS[hasRoom(this.folder) ? "withRoom" : "withoutRoom"];
    return performance.now() - this.stoppedAt >= pauseMs;
  }

  private async start(): Promise<PGlite> {
    const folder = join(this.folder, "postgres");
    this.stopped = undefined;
    const pglite = await openDurablePglite(folder, (error) => {
      this.stopped = error;
      this.stoppedAt = performance.now();
      this.emit("stop", error);
    });
    pglite.onNotification((channel, payload) => this.emit("notification", channel, payload));
    for (const statement of this.settings) await pglite.exec(statement);
    return pglite;
  }
}
