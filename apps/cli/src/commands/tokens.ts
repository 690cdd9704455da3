import {
  hasExpired,
  plainText,
  type Role,
  suggest,
  type TokenView,
  UsageError,
} from "@fencewalk/core";
import { newTokenSchema, tokenSchema } from "@fencewalk/core/views";
import { ago, type RemoteFlags, show } from "../remote/answer-page.ts";
import { Client } from "../remote/client.ts";

function stateOf({ revokedAt, expiresAt = null }: TokenView): string {
  if (revokedAt) return `revoked ${ago(revokedAt)}`;
  if (hasExpired(expiresAt, new Date())) return `expired ${ago(expiresAt)}`;
  return expiresAt ? `active until ${expiresAt.slice(0, 16).replace("T", " ")} UTC` : "active";
}

export async function listTokens(flags: RemoteFlags): Promise<void> {
  show(flags, await new Client(flags.url).list("tokens", tokenSchema), (page, { items }) => {
    if (items.length === 0) {
      page.print(0, 'No token is stored. "fencewalk tokens create NAME" makes one.');
      return;
    }
    page.table(
      ["NAME", "ROLE", "CREATED", "LAST USED", "STATE"],
      items.map((token) => [
        token.name,
        token.sandboxes ? `${token.role} for ${token.sandboxes}` : token.role,
        ago(token.createdAt),
        ago(token.lastUsedAt),
        stateOf(token),
      ]),
    );
  });
}

/** Standard output has only the token, so that a script can take it. */
export async function createToken(
  name: string,
  flags: RemoteFlags & { role: Role; sandboxes?: string; expires?: string },
): Promise<void> {
  const { role, sandboxes, expires: expiresAt } = flags;
  const request = { method: "POST", body: { name, role, sandboxes, expiresAt } } as const;
  const made = await new Client(flags.url).call("tokens", newTokenSchema, request);
  process.stderr.write(
    `The ${made.role} token "${plainText(made.name)}" is shown only this once.\n`,
  );
  show(flags, made, (page, { token }) => page.lines.push(token));
}

export async function revokeToken(name: string, flags: RemoteFlags): Promise<void> {
  const client = new Client(flags.url);
  const { items } = await client.list("tokens", tokenSchema);
  const active = items.filter(({ revokedAt }) => revokedAt === null);
  const token = active.find((each) => each.name === name);
  if (!token) {
    const names = active.map((each) => plainText(each.name));
    throw new UsageError(
      `No active token is called "${plainText(name)}".\n  ${suggest(name, names)}`,
    );
  }
  const path = `tokens/${encodeURIComponent(token.id)}`;
  const revoked = await client.call(path, tokenSchema, { method: "DELETE" });
  show(flags, revoked, (page, view) => page.print(0, `Revoked "${view.name}", and its logins.`));
}
