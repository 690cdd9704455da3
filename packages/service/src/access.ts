import { createHash, createHmac, randomBytes } from "node:crypto";
import type { NewToken, Role, TokenView } from "@fencewalk/core";
import type { Store, TokenLimits } from "@fencewalk/store";
import type { Service } from "./service.ts";

const GENERATED = "first admin";
const CONFIGURED: Caller = { name: "FENCEWALK_TOKEN", role: "admin", tokenId: null };

export const SESSION_MS = 7 * 24 * 3_600_000;

export interface Caller {
  name: string;
  role: Role;
  /** Null for FENCEWALK_TOKEN. */
  tokenId: number | null;
  /** For a runner: the pattern of the names for which it may upload. */
  sandboxes?: string | null;
}

/**
 * A browser sends a cookie to every port of its host, where a sandbox may listen. So half of a
 * session's secret is a key, which the dashboard keeps in its own origin's storage.
 */
export interface SessionParts {
  cookie: string;
  key: string;
}

/** No part has a dot, so a secret that was stored without a key cannot be made from two parts. */
export function sessionSecret({ cookie, key }: SessionParts): string {
  return `${cookie}.${key}`;
}

function callerOf({ id, name, role, sandboxes }: TokenView): Caller {
  return { name, role, tokenId: Number(id), sandboxes };
}

/** A fast hash will do for what is stored, since each secret has 192 random bits. */
const newSecret = (): string => randomBytes(24).toString("base64url");
const sha256 = (secret: string): string => createHash("sha256").update(secret).digest("hex");

async function mint(
  store: Store,
  name: string,
  role: Role,
  limits?: TokenLimits,
): Promise<NewToken | undefined> {
  const token = `fwk_${newSecret()}`;
  const added = await store.addToken(name, sha256(token), role, limits);
  return added && { ...added, token };
}

/**
 * Gives a new token if there is no admin. A configured token revokes that one, which is the way
 * to replace it when it is lost.
 */
export async function ensureFirstToken(
  { store, clock }: Service,
  configured: string | undefined,
): Promise<string | undefined> {
  if (configured !== undefined) {
    await store.revokeToken({ name: GENERATED }, clock.now(), { keepAnAdmin: false });
    return undefined;
  }
  if (await store.hasAdminToken(clock.now())) return undefined;
  return (await mint(store, GENERATED, "admin"))?.token;
}

/** Tokens and sessions. Only hashes are compared, so timing tells nothing about a secret. */
export class Access {
  readonly #store: Store;
  readonly #clock: Service["clock"];
  readonly #configured: string | undefined;

  /** `configured` is FENCEWALK_TOKEN. */
  constructor({ store, clock }: Pick<Service, "store" | "clock">, configured: string | undefined) {
    this.#store = store;
    this.#clock = clock;
    this.#configured = configured;
  }

  /** The same, as part of a transaction. */
  within(store: Store): Access {
    return new Access({ store, clock: this.#clock }, this.#configured);
  }

  async callerOfToken(token: string): Promise<Caller | "expired" | undefined> {
    const hash = sha256(token);
    if (this.#configured !== undefined && hash === sha256(this.#configured)) return CONFIGURED;
    const stored = await this.#store.presentToken(hash, this.#clock.now());
    return typeof stored === "object" ? callerOf(stored) : stored;
  }

  /** Gives undefined if the name is taken. */
  async addToken(name: string, role: Role, limits: TokenLimits): Promise<NewToken | undefined> {
    const isReserved = [GENERATED, CONFIGURED.name.toLowerCase()].includes(name.toLowerCase());
    return isReserved ? undefined : await mint(this.#store, name, role, limits);
  }

  revokeToken(id: number): ReturnType<Store["revokeToken"]> {
    const keepAnAdmin = this.#configured === undefined;
    return this.#store.revokeToken({ id }, this.#clock.now(), { keepAnAdmin });
  }

  async startSession({ tokenId }: Caller): Promise<SessionParts> {
    const parts = { cookie: newSecret(), key: newSecret() };
    const [secret, now] = [sessionSecret(parts), this.#clock.now()];
    const [plain, keyed = plain] = this.#hashesOf(secret);
    const hash = tokenId === null ? keyed : plain;
    const expiresAt = new Date(now.getTime() + SESSION_MS);
    await this.#store.addSession({ hash, tokenId, expiresAt }, now);
    return parts;
  }

  async callerOfSession(secret: string): Promise<Caller | undefined> {
    const session = await this.#store.presentSession(this.#hashesOf(secret), this.#clock.now());
    return session && (session.token ? callerOf(session.token) : CONFIGURED);
  }

  endSession(secret: string): Promise<void> {
    return this.#store.removeSession(this.#hashesOf(secret));
  }

  /**
   * A session of FENCEWALK_TOKEN is hashed with that token as the key. So it ends when the token
   * changes, and the database holds nothing from which a weak token could be guessed.
   */
  #hashesOf(secret: string): [plain: string] | [plain: string, keyed: string] {
    if (this.#configured === undefined) return [sha256(secret)];
    return [sha256(secret), createHmac("sha256", this.#configured).update(secret).digest("hex")];
  }
}
