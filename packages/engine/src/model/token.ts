import { randomUUID } from "node:crypto";

export const TOKEN_LENGTH = 32;

/** A token is also a DNS label, so it survives a resolver that changes its letter case. */
export function newToken(): string {
  // A UUID comes from a pool, and so is cheaper. Its two digits that are not random are left out.
  return `fw${randomUUID().replace(/^(.{8})-(.{4})-.(.{3})-.(.{3})-/, "$1$2$3$4")}`;
}

/** A last digit f is not used up: it may be the start of a token that follows one that was cut short. */
export function tokensIn(bytes: Buffer): string[] {
  const found = bytes.toString("latin1").matchAll(/fw[0-9a-f]{29}(?=([0-9a-f]))/gi);
  return Array.from(found, ([start, last]) => (start + last).toLowerCase());
}
