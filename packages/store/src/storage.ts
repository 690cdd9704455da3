import type { AuditQueue } from "./queue.ts";
import type { Store } from "./store.ts";
import type { WriteFault } from "./write-fault.ts";

export interface Storage {
  store: Store;
  queue: AuditQueue;
  isEmbedded: boolean;
  /** Gives the database's time. Throws a UsageError if its schema has become too new. */
  checkIn(): Promise<Date>;
  /** Finds why nothing can be recorded, if that is so. Rejects if a server does not answer. */
  findWriteFault(): Promise<WriteFault | undefined>;
  /** Calls `wake` whenever a process has put alerts in the outbox. While it reconnects, it misses them. */
  watchOutbox(wake: () => void): Promise<void>;
  /** Housekeeping that the database does not do by itself. Call it every few minutes. */
  maintain(): Promise<void>;
  close(): Promise<void>;
}
