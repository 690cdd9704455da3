import { actionSchema, pageSchema } from "@fencewalk/core/views";
import { operation } from "../operation.ts";
import { line, pageQuery } from "../parameters.ts";

const exactly = line(200).optional();

export const actionRoutes = [
  operation({
    method: "get",
    path: "/actions",
    operationId: "listActions",
    summary: "List who changed what through the API, newest first",
    description:
      "Each change, sign-in and sign-out is logged in the transaction that makes it, and the entry is kept for good. Refused requests, edits of the config and uploads are not listed. The service's log has each upload.",
    role: "admin",
    query: pageQuery.extend({ actor: exactly, action: exactly, subject: exactly }),
    answer: { schema: pageSchema(actionSchema) },
    handle: ({ service, query }) => service.store.listActions(query),
  }),
];
