import { randomBytes } from "node:crypto";

export const TOKEN_LENGTH = 32;

const TOKEN_BYTES = 15;
/** An audit takes some hundred tokens, and each call for random bytes has a fixed cost. */
const TOKENS_AT_ONCE = 256;

let unspent = Buffer.alloc(0);

/** A token is also a DNS label, so it survives a resolver that changes its letter case. */
export function newToken(): string {
  if (unspent.length === 0) unspent = randomBytes(TOKEN_BYTES * TOKENS_AT_ONCE);
  const digits = unspent.toString("hex", 0, TOKEN_BYTES);
  unspent = unspent.subarray(TOKEN_BYTES);
  return `fw${digits}`;
}

/** A last digit f is not used up: it may be the start of a token that follows one that was cut short. */
export function tokensIn(bytes: Buffer): string[] {
  const found = bytes.toString("latin1").matchAll(/fw[0-9a-f]{29}(?=([0-9a-f]))/gi);
  return Array.from(found, ([start, last]) => (start + last).toLowerCase());
}
