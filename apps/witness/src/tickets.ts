import { randomBytes } from "node:crypto";
import { TICKET_BYTES } from "@fencewalk/engine";

/** More than all auditing processes hold at once. One whose ticket was dropped just asks again. */
const MAX_TICKETS = 20_000;

/** Each reply brings a ticket and each request spends one, so a recorded request does nothing. */
export class Tickets {
  /** Oldest first. */
  private readonly unspent = new Set<string>();

  issue(): Buffer {
    const [oldest] = this.unspent;
    if (oldest && this.unspent.size >= MAX_TICKETS) this.unspent.delete(oldest);
    const ticket = randomBytes(TICKET_BYTES);
    this.unspent.add(ticket.toString("hex"));
    return ticket;
  }

  /** Says whether it was still good. */
  spend(ticket: Buffer): boolean {
    return this.unspent.delete(ticket.toString("hex"));
  }
}
