import { LATE_WINDOW_MS } from "@fencewalk/core";
import type { Arrival } from "../../model/listener.ts";
import { tokensIn } from "../../model/token.ts";
import { Session } from "./session.ts";

const LIMITS = { sessions: 1000, tokens: 100_000, arrivals: 50_000 };
/** An auditing process that still listens is heard from several times in this. */
export const SESSION_IDLE_MS = 2 * 60_000;

interface Claim {
  token: string;
  session: Session;
}

/** Which auditing process waits for which token. Anything else that arrives is not kept. */
export class Registry {
  private readonly sessions = new Map<string, Session>();
  private readonly claimsOf = new Map<Session, Set<Claim>>();
  /** Two entries of one config may name the same witness, and then both claim each token. */
  private readonly claimsOn = new Map<string, Claim[]>();
  /** With the times at which they expire, in that order. */
  private readonly released = new Map<Claim, number>();
  private claims = 0;
  private readonly room: { arrivals: number };

  constructor(
    private readonly limits = LIMITS,
    private readonly nowMs = () => performance.now(),
  ) {
    this.room = { arrivals: limits.arrivals };
  }

  /** The session of that id, a new one if it is not known, or none if there is no room. */
  open(id: string): Session | undefined {
    this.expire();
    let session = this.sessions.get(id);
    if (!session && this.sessions.size >= this.limits.sessions) return undefined;
    session ??= new Session(this.room, 0);
    session.seenAtMs = this.nowMs();
    this.sessions.set(id, session);
    return session;
  }

  end(id: string): void {
    const session = this.sessions.get(id);
    if (!session) return;
    for (const claim of this.claimsOf.get(session) ?? []) this.drop(claim);
    this.claimsOf.delete(session);
    this.sessions.delete(id);
    session.end();
  }

  /** Says whether all had room. Released tokens give way, but never those of a running audit. */
  expect(session: Session, tokens: readonly string[]): boolean {
    const fresh = [...new Set(tokens)].filter((token) => !this.find(session, token));
    if (this.claims - this.released.size + fresh.length > this.limits.tokens) return false;
    for (const oldest of this.released.keys()) {
      if (this.claims + fresh.length <= this.limits.tokens) break;
      this.drop(oldest);
    }
    const own = this.claimsOf.get(session) ?? new Set();
    this.claimsOf.set(session, own);
    for (const token of fresh) {
      const claim = { token, session };
      own.add(claim);
      this.claimsOn.set(token, (this.claimsOn.get(token) ?? []).concat(claim));
    }
    this.claims += fresh.length;
    return true;
  }

  release(session: Session, tokens: readonly string[]): void {
    for (const claim of tokens.flatMap((token) => this.find(session, token) ?? [])) {
      if (!this.released.has(claim)) this.released.set(claim, this.nowMs() + LATE_WINDOW_MS);
    }
  }

  isAwaiting(): boolean {
    // Without this, the tokens of a process that was killed would count until another one called.
    if (this.claims > 0) this.expire();
    return this.claims > 0;
  }

  /** Says whether the bytes held a token that is known here. */
  hear(bytes: Buffer, arrival: Arrival): boolean {
    const claims = tokensIn(bytes).flatMap((token) => this.claimsOn.get(token) ?? []);
    // The claim's token is kept, since the one that was found is a slice of all the bytes.
    for (const { session, token } of claims) session.note({ ...arrival, token });
    return claims.length > 0;
  }

  close(): void {
    for (const id of this.sessions.keys()) this.end(id);
  }

  private expire(): void {
    const now = this.nowMs();
    for (const [id, { seenAtMs }] of this.sessions) {
      if (now - seenAtMs > SESSION_IDLE_MS) this.end(id);
    }
    for (const [claim, expiresAt] of this.released) {
      if (expiresAt > now) break;
      this.drop(claim);
    }
  }

  private find(session: Session, token: string): Claim | undefined {
    return this.claimsOn.get(token)?.find((claim) => claim.session === session);
  }

  private drop(claim: Claim): void {
    const others = this.claimsOn.get(claim.token)?.filter((each) => each !== claim) ?? [];
    if (others.length > 0) this.claimsOn.set(claim.token, others);
    else this.claimsOn.delete(claim.token);
    this.claimsOf.get(claim.session)?.delete(claim);
    this.released.delete(claim);
    this.claims--;
  }
}
