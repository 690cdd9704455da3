import { z } from "zod";
import { fields } from "./fields.ts";

const { time, role } = fields;

export const sessionSchema = z
  .object({
    name: z.string().describe("The token's name."),
    role,
    key: z
      .string()
      .optional()
      .describe(
        "Given once, when the session starts. Send it as x-fencewalk-session, beside the cookie.",
      ),
  })
  .meta({ id: "Session" });
export type SessionView = z.infer<typeof sessionSchema>;

export const tokenSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    role,
    sandboxes: z
      .string()
      .nullish()
      .describe("For a runner: the pattern of the names for which it may upload, if it has one."),
    createdAt: time,
    expiresAt: time.nullish().describe("The last moment at which it works, if it expires."),
    lastUsedAt: time.nullable().describe("To the minute."),
    revokedAt: time.nullable(),
  })
  .meta({ id: "Token" });
export type TokenView = z.infer<typeof tokenSchema>;

export const newTokenSchema = tokenSchema
  .extend({ token: z.string().describe("Shown only this once.") })
  .meta({ id: "NewToken" });
export type NewToken = z.infer<typeof newTokenSchema>;

export const actionSchema = z
  .object({
    id: z.string(),
    at: time,
    actor: z.string().describe("The name of the token that was used."),
    tokenId: z.string().nullable().describe("Null for FENCEWALK_TOKEN."),
    action: z.string().describe("Such as sandbox.pause or token.revoke."),
    subject: z.string().describe("What was changed, such as a sandbox's name."),
    detail: z.string().nullable(),
  })
  .meta({ id: "Action", description: "A change that was made through the API." });
export type ActionView = z.infer<typeof actionSchema>;
