// A runner's uploads: kept at once, sent in the background, and logged when something changes.
import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "@fencewalk/core";
import type { Upload } from "@fencewalk/core/views";
import { escapesIn, sandboxOf } from "../uploads/bodies.ts";
import type { Dropped, Entry } from "../uploads/entries.ts";
import type { Outcome, Server } from "../uploads/server.ts";
import { Spool } from "../uploads/spool.ts";
import { Uploader } from "../uploads/uploader.ts";

/** For the end of a back-off, and for what other processes have left. */
const LOOK_GAP_MS = 1000;
/** Stands for the server among the sandboxes' names. */
const ALL = "";

export class BackgroundUploads {
  private readonly spool: Spool;
  private readonly uploader: Uploader;
  /** The cause that was logged for each that waits. */
  private readonly troubles = new Map<string, string>();
  private readonly cutOff = new AbortController();
  private wakeup = new AbortController();
  private isStopping = false;
  private readonly sending: Promise<void>;

  constructor(
    server: Server,
    folder: string,
    private readonly log: Log,
  ) {
    this.spool = new Spool(folder, (dropped) => this.logDropped(dropped));
    this.uploader = new Uploader(this.spool, server, (...tried) => this.logTry(...tried));
    this.sending = this.send();
  }

  keep(upload: Upload): void {
    const { spool } = this;
    const faultBefore = spool.writeFault;
    spool.add(upload);
    if (spool.writeFault && !faultBefore) {
      this.log.warn({ folder: spool.folder, cause: spool.writeFault }, "keeping results in memory");
    }
    this.wakeup.abort();
  }

  /** Tries all once more. Escapes that are on no disk get the whole time. Says whether none is lost. */
  async stop(withinMs: number): Promise<boolean> {
    const { spool, uploader, log, cutOff } = this;
    const timer = setTimeout(() => cutOff.abort(), withinMs);
    this.isStopping = true;
    this.wakeup.abort();
    await this.sending;
    const atRisk = (): Upload[] =>
      spool.inMemoryOnly().filter((each) => escapesIn(each).length > 0);
    for (;;) {
      uploader.endHolds();
      await uploader.sendDue(cutOff.signal);
      if (atRisk().length === 0 || cutOff.signal.aborted) break;
      await sleep(LOOK_GAP_MS);
    }
    clearTimeout(timer);
    for (const upload of atRisk()) {
      const fields = { sandbox: sandboxOf(upload), escapes: escapesIn(upload) };
      log.error(fields, "stopping with escapes that are on no disk");
    }
    const waiting = spool.list().length - spool.inMemoryOnly().length;
    if (waiting > 0) log.warn({ waiting, folder: spool.folder }, "left results for the next start");
    return atRisk().length === 0;
  }

  private async send(): Promise<void> {
    while (!this.isStopping) {
      this.wakeup = new AbortController();
      await this.uploader.sendDue(this.cutOff.signal);
      await sleep(LOOK_GAP_MS, undefined, { signal: this.wakeup.signal }).catch(() => {});
    }
  }

  private logTry({ sandbox, id }: Entry, outcome: Outcome, file?: string): void {
    const { log, troubles } = this;
    if (outcome.result === "failed") {
      const { cause, holdsAll, mayPass } = outcome;
      const subject = holdsAll ? ALL : sandbox;
      if (troubles.get(subject) === cause) return;
      troubles.set(subject, cause);
      const fields = { sandbox: subject || undefined, cause };
      log[mayPass ? "warn" : "error"](fields, "could not upload; keeping the results");
      return;
    }
    if (troubles.delete(ALL)) log.info({}, "uploading again");
    if (troubles.delete(sandbox)) log.info({ sandbox }, "uploading again");
    if (outcome.result === "refused") {
      log.error({ sandbox, uploadId: id, cause: outcome.cause, file }, "an upload was refused");
    }
  }

  private logDropped(dropped: readonly Dropped[]): void {
    const escapes = dropped.filter(({ hasEscape, isRepeat }) => hasEscape && !isRepeat).length;
    const fields = { dropped: dropped.length, escapes, folder: this.spool.folder };
    this.log[escapes > 0 ? "error" : "warn"](fields, "dropped results, since too many wait");
  }
}
