import { EventEmitter } from "node:events";
import { setImmediate as yieldToTimers } from "node:timers/promises";
import { types } from "@electric-sql/pglite";
import type { PgPool, PgPoolClient, PgQueryResult } from "bullmq";
import type { EmbeddedPostgres } from "./postgres.ts";

/** As node-postgres has it, which is what BullMQ expects. */
const PARSERS = { [types.INT8]: (text: string) => text };

/** Stands in for a node-postgres pool and for its clients. They all share PGlite's one session. */
export class PglitePool extends EventEmitter implements PgPool, PgPoolClient {
  private stopListening: (() => void) | undefined;

  constructor(private readonly postgres: EmbeddedPostgres) {
    super();
  }

  async query<Row>(text: string, parameters?: readonly unknown[]): Promise<PgQueryResult<Row>> {
    // PGlite answers without touching the event loop, so a busy queue would starve every timer.
    await yieldToTimers();
    const result = parameters?.length
      ? await this.postgres.query(text, [...parameters], { parsers: PARSERS })
      : (await this.postgres.exec(text, { parsers: PARSERS })).at(-1);
    const rows = (result?.rows ?? []) as Row[];
    return { rows, rowCount: result?.affectedRows || rows.length };
  }

  async connect(): Promise<PgPoolClient> {
    const client = new PglitePool(this.postgres);
    const notify = (channel: string, payload: string): void => {
      client.emit("notification", { channel, payload });
    };
    // As after a lost connection, BullMQ then takes another client and listens again.
    const fail = (error: Error): void => {
      if (client.listenerCount("error") > 0) client.emit("error", error);
    };
    this.postgres.on("notification", notify).on("stop", fail);
    client.stopListening = () => this.postgres.off("notification", notify).off("stop", fail);
    return client;
  }

  release(): void {
    this.stopListening?.();
  }

  async end(): Promise<void> {
    this.release();
  }
}
