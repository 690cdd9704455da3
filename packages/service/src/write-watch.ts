import type { Log } from "@fencewalk/core";
import type { Storage, WriteFault } from "@fencewalk/store";

/** Anyone may call /readyz, so its calls share their looks. */
const FRESH_MS = 1000;

/** Keeps track of whether the database takes writes, and logs when that changes. */
export class WriteWatch {
  private fault: WriteFault | undefined;
  private mendedAt = -Infinity;
  private look: Promise<WriteFault | undefined> | undefined;
  private lookedAt = -Infinity;

  constructor(
    private readonly storage: Pick<Storage, "findWriteFault">,
    private readonly log: Log,
  ) {}

  /** Gives nothing for a server that is away, which its callers find out by themselves. */
  findFault(): Promise<WriteFault | undefined> {
    if (this.look && performance.now() - this.lookedAt < FRESH_MS) return this.look;
    this.lookedAt = performance.now();
    this.look = this.storage.findWriteFault().then(
      (fault) => this.note(fault),
      () => undefined,
    );
    return this.look;
  }

  /** Since the last fault ended. What has been waiting for longer is that fault's doing. */
  get soundForMs(): number {
    return performance.now() - this.mendedAt;
  }

  private note(fault: WriteFault | undefined): WriteFault | undefined {
    if (fault && fault.detail !== this.fault?.detail) {
      this.log.error({ cause: fault.detail, hint: fault.fix }, "the database cannot be written");
    }
    if (!fault && this.fault) {
      this.log.info({}, "the database can be written again");
      this.mendedAt = performance.now();
    }
    this.fault = fault;
    return fault;
  }
}
