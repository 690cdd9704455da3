import { parseDeadline, ROLES, type TokenView, UsageError } from "@fencewalk/core";
import { newTokenSchema, pageSchema, tokenSchema } from "@fencewalk/core/views";
import { z } from "zod";
import { operation } from "../operation.ts";
import { noSuch, oneOf, pageQuery, serialParams } from "../parameters.ts";
import { found, Problem } from "../problem.ts";

const NAME_RULE =
  "give up to 100 letters, digits, spaces and . _ @ -, starting with a letter or digit";
const PATTERN_RULE = "give a sandbox's name in which * stands for any text, such as ci-*";
const EXPIRY_RULE = "give the last day, such as 2027-03-01, or a time with its zone";
const TAKEN = "That name is taken. Choose another.";
const LAST_ADMIN =
  "This is the last admin token that never expires. Make another before you revoke it.";

const tokenBody = z.strictObject({
  name: z
    .string(NAME_RULE)
    .trim()
    .regex(/^[A-Za-z0-9][\w .@-]{0,99}$/, NAME_RULE),
  role: oneOf(ROLES),
  sandboxes: z
    .string(PATTERN_RULE)
    .trim()
    .regex(/^[A-Za-z0-9*][\w.*-]{0,99}$/, PATTERN_RULE)
    .nullish()
    .describe(
      "For a runner: it may upload only for names that match this pattern, whichever token did before. Without it, it may upload for new names, and for those that no other valid runner's token uploaded last.",
    ),
  expiresAt: z
    .string(EXPIRY_RULE)
    .transform(parseDeadline)
    .pipe(z.string(EXPIRY_RULE))
    .nullish()
    .describe(
      "The last day in UTC, or a time with its zone. By default, it never expires. An expired token keeps its name until it is revoked, and the tokens that it made live on.",
    ),
});

const logged = {
  subject: ({ name }: TokenView) => name,
  detail: ({ id, role, sandboxes, expiresAt }: TokenView) =>
    [`token ${id}`, role, sandboxes && `for ${sandboxes}`, expiresAt && `until ${expiresAt}`]
      .filter(Boolean)
      .join(", "),
};

export const tokenRoutes = [
  operation({
    method: "get",
    path: "/tokens",
    operationId: "listTokens",
    summary: "List the stored tokens, newest first",
    role: "admin",
    query: pageQuery,
    answer: { schema: pageSchema(tokenSchema) },
    handle: ({ service, query }) => service.store.listTokens(query),
  }),
  operation({
    method: "post",
    path: "/tokens",
    operationId: "addToken",
    summary: "Make a token, which is shown only this once",
    role: "admin",
    body: tokenBody,
    answer: { status: 201, schema: newTokenSchema },
    problems: { 409: TAKEN },
    log: { action: "token.add", ...logged },
    handle: async ({ service, access, body: { name, role, sandboxes, ...body } }) => {
      const expiresAt = body.expiresAt ? new Date(body.expiresAt) : null;
      if (expiresAt && expiresAt <= service.clock.now()) {
        throw new UsageError("expiresAt: give a time in the future");
      }
      if (sandboxes && role !== "runner") {
        throw new UsageError("sandboxes: only a token with the role runner is limited to names");
      }
      const added = await access.addToken(name, role, { sandboxes, expiresAt });
      if (added) return added;
      throw new Problem(409, TAKEN, { faults: [{ in: "body", field: "name", detail: TAKEN }] });
    },
  }),
  operation({
    method: "delete",
    path: "/tokens/{id}",
    operationId: "revokeToken",
    summary: "Revoke a token, and end its sessions",
    description:
      "It takes effect at once in every process, and frees the name. The last admin token that never expires can be revoked only while `FENCEWALK_TOKEN` is set.",
    role: "admin",
    params: serialParams("token"),
    answer: { schema: tokenSchema },
    problems: { 409: LAST_ADMIN },
    log: { action: "token.revoke", ...logged },
    handle: async ({ access, params }) => {
      const revoked = found(await access.revokeToken(params.id), noSuch("token"));
      if (revoked === "last admin") throw new Problem(409, LAST_ADMIN);
      return revoked;
    },
  }),
];
