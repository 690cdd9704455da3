// One upload that always fails must not hold up its sandbox's escapes. Copies of them go ahead, and the
// line stays as it is. That costs the backlog its history, so it is not done for a passing fault.
import type { Upload } from "@fencewalk/core/views";
import { escapesOnly } from "./bodies.ts";
import type { Entry } from "./entries.ts";
import type { Server } from "./server.ts";
import type { Spool } from "./spool.ts";

const FAILURES = 3;
/** After failing for this long, fewer will do: `audit --upload` has time for only one slow try. */
const PATIENCE_MS = 10_000;
/** After each failure, so that other sandboxes get their turn. */
const AT_ONCE = 20;

/** What is known of the upload that heads a sandbox's line. */
interface Jam {
  id: string;
  failures: number;
  sinceMs: number;
  /** These two go by digest, since a repeat tells nothing new. */
  told: Set<string>;
  tries: Map<string, number>;
}

export class Overtaking {
  /** By sandbox. */
  private readonly jams = new Map<string, Jam>();

  constructor(
    private readonly spool: Spool,
    private readonly server: Pick<Server, "send">,
  ) {}

  forget({ sandbox }: Entry): void {
    this.jams.delete(sandbox);
  }

  /** `sinceMs` is when the try began. Says whether any escape has gone ahead of `head`. Never rejects. */
  async afterFailure(head: Entry, sinceMs: number, signal: AbortSignal): Promise<boolean> {
    const known = this.jams.get(head.sandbox);
    const jam: Jam =
      known?.id === head.id
        ? known
        : { id: head.id, failures: 0, sinceMs, told: new Set(), tries: new Map() };
    this.jams.set(head.sandbox, jam);
    if (++jam.failures < FAILURES && performance.now() - jam.sinceMs < PATIENCE_MS) return false;
    for (const entry of this.untold(head, jam).slice(0, AT_ONCE)) {
      jam.tries.set(entry.digest, (jam.tries.get(entry.digest) ?? 0) + 1);
      const copy = this.escapesOf(entry);
      if (!copy || copy.id === head.id) continue;
      const outcome = await this.server.send(copy, signal);
      if (outcome.result === "recorded") jam.told.add(entry.digest);
      if (outcome.result === "failed" && outcome.holdsAll) break;
    }
    return jam.told.size > 0;
  }

  /** The oldest of each kind. Those that failed come last, since they may fail for good. */
  private untold({ sandbox }: Entry, { told, tries }: Jam): Entry[] {
    const firsts = new Map<string, Entry>();
    for (const entry of this.spool.list()) {
      const isNews = entry.hasEscape && !told.has(entry.digest) && !firsts.has(entry.digest);
      if (entry.sandbox === sandbox && isNews) firsts.set(entry.digest, entry);
    }
    const triesOf = ({ digest }: Entry): number => tries.get(digest) ?? 0;
    return [...firsts.values()].sort((a, b) => triesOf(a) - triesOf(b));
  }

  private escapesOf(entry: Entry): Upload | undefined {
    try {
      const upload = this.spool.read(entry);
      return upload?.audit ? escapesOnly(upload, upload.settings) : upload;
    } catch {
      // It is dealt with when its turn comes.
      return undefined;
    }
  }
}
