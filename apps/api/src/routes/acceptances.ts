import { type AcceptanceView, parseDeadline, plainText, UsageError } from "@fencewalk/core";
import { acceptanceSchema, configuredAcceptanceSchema, pageSchema } from "@fencewalk/core/views";
import type { Caller } from "@fencewalk/service";
import { z } from "zod";
import { SANDBOX_RETIRED, subjectFields, subjectOf } from "../accepted-subject.ts";
import { search } from "../filters.ts";
import { operation } from "../operation.ts";
import { line, noSuch, oneOf, pageQuery, sandboxName, serialParams } from "../parameters.ts";
import { found } from "../problem.ts";
import { pageOfList, shortListQuery } from "../short-lists.ts";

const UNTIL_RULE = "give the last day, such as 2027-03-01, or a time with its zone";

const acceptanceFilters = {
  q: search.describe(
    "Words, each part of its sandbox, cause, probe, title, target, reason or author.",
  ),
  sandbox: sandboxName.optional(),
  state: oneOf(["active", "expired", "revoked"]).optional(),
};

const acceptanceBody = z.strictObject({
  ...subjectFields,
  reason: line(1000),
  author: line(200)
    .nullish()
    .describe("The token's name by default. A stored token's name is added to any other."),
  until: z
    .string(UNTIL_RULE)
    .transform(parseDeadline)
    .pipe(z.string(UNTIL_RULE))
    .describe("The last day in UTC, or a time with its zone."),
});

/** No stored token can speak in another's name. FENCEWALK_TOKEN names nobody, so it is not added. */
function authorOf(given: string | null | undefined, { name, tokenId }: Caller): string {
  if (!given || given === name) return name;
  return tokenId === null ? given : `${given} (token ${name})`;
}

function scopeOf({ probe, target, cause, severity }: AcceptanceView): string {
  if (cause) return `the cause ${cause} up to ${severity}`;
  return target ? `${probe} at ${target}` : probe;
}

const logged = {
  subject: ({ sandbox }: AcceptanceView) => sandbox,
  detail: (view: AcceptanceView) =>
    `acceptance ${view.id} of ${scopeOf(view)} until ${view.until}: ${view.reason}`,
};

export const acceptanceRoutes = [
  operation({
    method: "get",
    path: "/acceptances",
    operationId: "listAcceptances",
    summary: "List the acceptances that were made through the API, newest first",
    role: "viewer",
    query: pageQuery.extend(acceptanceFilters),
    answer: { schema: pageSchema(acceptanceSchema) },
    handle: ({ service: { store, catalogue, clock }, query }) =>
      store.listAcceptances({ ...query, catalogue }, clock.now()),
  }),
  operation({
    method: "get",
    path: "/configured-acceptances",
    operationId: "listConfiguredAcceptances",
    summary: "List the acceptances in the config, by sandbox",
    role: "viewer",
    query: shortListQuery.extend(acceptanceFilters),
    answer: { schema: pageSchema(configuredAcceptanceSchema) },
    handle: async ({ service: { store, catalogue, clock }, query }) => {
      const all = await store.listConfiguredAcceptances({ ...query, catalogue }, clock.now());
      // An entry has no id, and the config may hold it twice.
      return pageOfList(all, query, (_, place) => String(place));
    },
  }),
  operation({
    method: "post",
    path: "/acceptances",
    operationId: "addAcceptance",
    summary: "Accept a risk until a date",
    description: "A repeat of one that is in force gives that one, and makes no second.",
    role: "operator",
    body: acceptanceBody,
    answer: {
      status: 201,
      schema: acceptanceSchema,
      location: ({ id }) => `/api/v1/acceptances/${id}`,
    },
    problems: { 404: "There is no such cause, finding or sandbox.", 409: SANDBOX_RETIRED },
    log: { action: "acceptance.add", ...logged },
    handle: async ({ service, body, caller }) => {
      const [now, until] = [service.clock.now(), new Date(body.until)];
      if (until <= now) throw new UsageError("until: give a time in the future");
      const subject = await subjectOf(service, body);
      const shown = (text: string): string => plainText(service.config.redact(text), Infinity);
      const author = shown(authorOf(body.author, caller));
      const risk = { ...subject, reason: shown(body.reason), author, until };
      const added = await service.store.addAcceptance(risk, now, service.announcer);
      return found(added, `There is no sandbox ${subject.sandbox}.`);
    },
  }),
  operation({
    method: "get",
    path: "/acceptances/{id}",
    operationId: "getAcceptance",
    summary: "Get an acceptance",
    role: "viewer",
    params: serialParams("acceptance"),
    answer: { schema: acceptanceSchema },
    handle: async ({ service, params }) =>
      found(
        await service.store.getAcceptance(params.id, service.clock.now()),
        noSuch("acceptance"),
      ),
  }),
  operation({
    method: "delete",
    path: "/acceptances/{id}",
    operationId: "revokeAcceptance",
    summary: "Revoke an acceptance",
    role: "operator",
    params: serialParams("acceptance"),
    answer: { schema: acceptanceSchema },
    log: { action: "acceptance.revoke", ...logged },
    handle: async ({ service: { store, announcer, clock }, params }) =>
      found(await store.revokeAcceptance(params.id, clock.now(), announcer), noSuch("acceptance")),
  }),
];
