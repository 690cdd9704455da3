// What one audit has of other processes' ports.
import type { WitnessConfig } from "@fencewalk/core";
import { allListeners, type Listener, listenerName, type Trouble } from "../../model/listener.ts";
import { hadLosses, overloaded } from "../listeners/status.ts";
import type { HolderStatus } from "./channel.ts";
import type { Holder } from "./holder.ts";
import type { Link } from "./link.ts";

function holderLost({ name }: WitnessConfig): Trouble {
  return {
    detail: `The Fencewalk process that held the ports of witness ${name} ended during the audit, and may have missed the token.`,
    fix: "Audit again. If it goes on, keep fencewalk serve running, or use a standalone witness.",
  };
}

export class Loan {
  private constructor(
    /** The error codes of what is neither bound nor lent, by name. */
    readonly errors: ReadonlyMap<string, string>,
    /** The holders that it rests on, with their counts at its start. */
    private readonly lenders: ReadonlyMap<Link, HolderStatus | undefined>,
    /** Always the present ones, so that a holder's successor also knows the tokens. */
    private readonly links: ReadonlySet<Link>,
    private readonly own: Holder,
    private readonly abandonedBefore = own.abandoned,
  ) {}

  static async begin(errors: Loan["errors"], links: ReadonlySet<Link>, own: Holder): Promise<Loan> {
    const lenders = [...links].map(async (link) => {
      link.audits++;
      return [link, await link.ask()] as const;
    });
    return new Loan(errors, new Map(await Promise.all(lenders)), links, own);
  }

  /** A holder has gone, so silence at its ports proves nothing. */
  get isBroken(): boolean {
    return [...this.lenders.keys()].some(({ isLost }) => isLost);
  }

  /** A holder that serves many audits may have answered a handshake too late for its token. */
  get wasSlow(): boolean {
    const hasRisen = ([{ status }, before]: [Link, HolderStatus | undefined]): boolean =>
      status?.abandoned !== before?.abandoned;
    return this.own.abandoned !== this.abandonedBefore || [...this.lenders].some(hasRisen);
  }

  get isEnding(): boolean {
    return this.isBroken || [...this.lenders.keys()].some(({ status }) => status?.isLeaving);
  }

  lenderOf(listener: Listener): Link | undefined {
    return [...this.lenders.keys()].find((link) => link.lends(listener));
  }

  without(listeners: readonly Listener[], code: string): Loan {
    const lacking = listeners.map((listener) => [listenerName(listener), code] as const);
    return new Loan(new Map([...this.errors, ...lacking]), this.lenders, this.links, this.own);
  }

  /** As of the last `catchUp`. */
  troubleOf(witness: WitnessConfig): Trouble | undefined {
    for (const [link, before] of this.lenders) {
      if (!allListeners(witness).some((listener) => link.lends(listener))) continue;
      if (link.isLost || !before || !link.status) return holderLost(witness);
      if (hadLosses(before.tally, link.status.tally)) return overloaded(witness);
    }
    return undefined;
  }

  /** Registers the tokens. With none, it fetches all that has come to the ports so far. */
  async catchUp(newTokens: readonly string[]): Promise<void> {
    const message = { expect: [...newTokens], drains: newTokens.length === 0 };
    const asking = [...this.links].map((link) => link.ask(message));
    await Promise.all([...asking, message.drains && this.own.drain()]);
  }

  end(tokens: readonly string[]): void {
    for (const link of this.lenders.keys()) link.audits--;
    for (const link of this.links) void link.ask({ release: [...tokens] });
  }
}
