// Sends what is in a spool: each sandbox's in order, and none behind another sandbox's trouble.
import { errorCode, MAX_UPLOAD_BACKOFF_MS, type Upload } from "@fencewalk/core";
import { escapesOnly } from "./bodies.ts";
import { type Entry, firstOfEach } from "./entries.ts";
import { Overtaking } from "./overtaking.ts";
import type { Failure, Outcome, Server } from "./server.ts";
import type { Spool } from "./spool.ts";

/** Leaves room for a caller that looks only once a second. */
const MAX_BACKOFF_MS = MAX_UPLOAD_BACKOFF_MS - 2000;
/** Any other error of reading, such as too many open files, may pass. */
const LASTING_FAULTS = ["EACCES", "EISDIR"];

/** `random` is from 0 to 1. It keeps a fleet from coming back all at once. */
export function backoffMs(failures: number, askedMs: number, random: number): number {
  const ownMs = Math.min(1000 * 2 ** (failures - 1), MAX_BACKOFF_MS) * (1 - random / 4);
  return Math.min(Math.max(ownMs, askedMs), MAX_BACKOFF_MS);
}

interface Hold {
  failures: number;
  untilMs: number;
  last?: Failure;
}

const FREE: Hold = { failures: 0, untilMs: 0 };

function lengthened({ failures }: Hold, last: Failure): Hold {
  const waitMs = backoffMs(failures + 1, last.retryAfterMs ?? 0, Math.random());
  return { failures: failures + 1, untilMs: performance.now() + waitMs, last };
}

/** Hears of every try. `file` is where a refused upload was set aside. */
export type TryListener = (entry: Entry, outcome: Outcome, file?: string) => void;

export class Uploader {
  private serverHold = FREE;
  private readonly sandboxHolds = new Map<string, Hold>();
  private readonly overtaking: Overtaking;

  constructor(
    private readonly spool: Spool,
    private readonly server: Pick<Server, "send">,
    private readonly onTry: TryListener,
  ) {
    this.overtaking = new Overtaking(spool, server);
  }

  /** Goes on until all is sent or held back. One call at a time. Never rejects. */
  async sendDue(signal: AbortSignal): Promise<void> {
    this.spool.save();
    const mayTry = (): boolean => !signal.aborted && this.serverHold.untilMs <= performance.now();
    while (mayTry()) {
      const due = this.due();
      if (due.length === 0) return;
      for (const entry of due) if (mayTry()) await this.sendOne(entry, signal);
    }
  }

  /** Why a sandbox's uploads wait. */
  obstacleTo(sandbox: string): Failure | undefined {
    const own = this.holdOf(sandbox).last;
    return own?.holdsAll === false ? own : (this.serverHold.last ?? own);
  }

  /** Lets the next `sendDue` try everything at once. */
  endHolds(): void {
    for (const hold of [this.serverHold, ...this.sandboxHolds.values()]) hold.untilMs = 0;
  }

  /** What failed comes last, in case it is the upload itself that breaks the connection. */
  private due(): Entry[] {
    const waiting = this.spool.list();
    const leaking = new Set(
      waiting.flatMap(({ sandbox, hasEscape }) => (hasEscape ? sandbox : [])),
    );
    const rank = ({ sandbox }: Entry): number =>
      2 * this.holdOf(sandbox).failures + Number(!leaking.has(sandbox));
    return firstOfEach(waiting)
      .filter(({ sandbox }) => this.holdOf(sandbox).untilMs <= performance.now())
      .sort((a, b) => rank(a) - rank(b));
  }

  private holdOf(sandbox: string): Hold {
    return this.sandboxHolds.get(sandbox) ?? FREE;
  }

  private async sendOne(entry: Entry, signal: AbortSignal): Promise<void> {
    let upload: Upload | undefined;
    try {
      upload = this.spool.read(entry);
    } catch (error) {
      return this.settle(entry, unreadable(error));
    }
    if (upload === undefined) return;
    const startedMs = performance.now();
    const outcome = await this.server.send(upload, signal);
    const rest = outcome.result === "refused" && outcome.isContentAtFault && escapesOnly(upload);
    if (rest) this.spool.add(rest);
    if (outcome.result !== "failed") this.overtaking.forget(entry);
    else if (
      outcome.mayBeItsOwn &&
      (await this.overtaking.afterFailure(entry, startedMs, signal))
    ) {
      outcome.cause += " Its sandbox's escapes were sent ahead.";
    }
    this.settle(entry, outcome);
  }

  private settle(entry: Entry, outcome: Outcome): void {
    if (outcome.result === "failed") {
      this.sandboxHolds.set(entry.sandbox, lengthened(this.holdOf(entry.sandbox), outcome));
      if (outcome.holdsAll) this.serverHold = lengthened(this.serverHold, outcome);
    } else {
      this.sandboxHolds.delete(entry.sandbox);
      this.serverHold = FREE;
    }
    if (outcome.result === "recorded") this.spool.remove(entry);
    const file = outcome.result === "refused" ? this.spool.setAside(entry) : undefined;
    this.onTry(entry, outcome, file);
  }
}

function unreadable(error: unknown): Outcome {
  if (error instanceof SyntaxError) return { result: "refused", cause: "Its file is damaged." };
  const cause = `Its file cannot be read (${errorCode(error)}).`;
  if (LASTING_FAULTS.includes(errorCode(error))) return { result: "refused", cause };
  return { result: "failed", cause, holdsAll: false, mayPass: true };
}
