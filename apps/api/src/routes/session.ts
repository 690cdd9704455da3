import { sessionSchema } from "@fencewalk/core/views";
import type { Caller } from "@fencewalk/service";
import type { z } from "zod";
import { operation } from "../operation.ts";

const common = { path: "/session", role: "viewer", answer: { schema: sessionSchema } } as const;

const viewOf = ({ name, role }: Caller): z.infer<typeof sessionSchema> => ({ name, role });

export const sessionRoutes = [
  operation({
    ...common,
    method: "post",
    operationId: "startSession",
    summary: "Exchange a token for a session's cookie and key",
    description:
      "A request needs both: the cookie, which is `HttpOnly` and `SameSite=Strict`, and the key in `x-fencewalk-session`. It must come from the dashboard's own origin, going by `Sec-Fetch-Site` or else `Origin`, and a change also needs `x-fencewalk-csrf: 1`. The cookie is `Secure` if `X-Forwarded-Proto`, `Forwarded`, `Origin` or `service.url` says HTTPS. A session ends after seven days, or with its token, which keeps its 200 newest.",
    // Or a stolen session could be renewed for ever.
    tokenOnly: true,
    log: { action: "session.start", subject: ({ name }) => name },
    handle: async ({ gate: { cookie }, access, caller, context }) => {
      const former = cookie.secretOf(context);
      if (former) await access.endSession(former);
      const parts = await access.startSession(caller);
      cookie.write(context, parts.cookie);
      return { ...viewOf(caller), key: parts.key };
    },
  }),
  operation({
    ...common,
    method: "get",
    operationId: "getSession",
    summary: "Get the name and role of the caller's token",
    handle: ({ caller }) => viewOf(caller),
  }),
  operation({
    ...common,
    method: "delete",
    operationId: "endSession",
    summary: "End the cookie's session",
    log: { action: "session.end", subject: ({ name }) => name },
    handle: async ({ gate: { cookie }, access, caller, context }) => {
      const secret = cookie.secretOf(context);
      if (secret) await access.endSession(secret);
      cookie.write(context, "");
      return viewOf(caller);
    },
  }),
];
