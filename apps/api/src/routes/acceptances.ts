import {
  type AcceptanceView,
  parseDeadline,
  plainText,
  suggest,
  UsageError,
} from "@fencewalk/core";
import { acceptanceSchema, configuredAcceptanceSchema, pageSchema } from "@fencewalk/core/views";
import type { Caller, Service } from "@fencewalk/service";
import { z } from "zod";
import { search } from "../filters.ts";
import { operation } from "../operation.ts";
import {
  line,
  noSuch,
  oneOf,
  pageQuery,
  SERIAL_PATTERN,
  sandboxName,
  serialParams,
} from "../parameters.ts";
import { found } from "../problem.ts";
import { pageOfList, shortListQuery } from "../short-lists.ts";

const ID_RULE = "give the id of a finding";
const UNTIL_RULE = "give the last day, such as 2027-03-01, or a time with its zone";
const SUBJECT_RULE = "findingId: give either this, or sandbox and probe with an optional target";

const acceptanceFilters = {
  q: search.describe("Words, each part of its sandbox, probe, title, target, reason or author."),
  sandbox: sandboxName.optional(),
  state: oneOf(["active", "expired", "revoked"]).optional(),
};

const acceptanceBody = z.strictObject({
  findingId: z
    .union([z.string(), z.number()], ID_RULE)
    .refine((id) => SERIAL_PATTERN.test(String(id)), ID_RULE)
    .transform(Number)
    .nullish()
    .describe("Give either this, or sandbox and probe."),
  sandbox: sandboxName.nullish(),
  probe: line(200).nullish(),
  target: line(600).nullish().describe("Without it, all of the probe's checks are accepted."),
  reason: line(1000),
  author: line(200)
    .nullish()
    .describe("The token's name by default. A stored token's name is added to any other."),
  until: z
    .string(UNTIL_RULE)
    .transform(parseDeadline)
    .pipe(z.string(UNTIL_RULE))
    .describe("The last day, or a time with its zone."),
});

async function subjectOf(
  { store, catalogue, config }: Service,
  { findingId, sandbox, probe, target }: z.output<typeof acceptanceBody>,
): Promise<{ sandbox: string; probe: string; target: string | null }> {
  if (findingId) {
    if (sandbox || probe || target) throw new UsageError(SUBJECT_RULE);
    const finding = found(await store.getFinding(findingId), noSuch("finding"));
    return { sandbox: finding.sandbox, probe: finding.probe, target: finding.target };
  }
  if (!sandbox || !probe) throw new UsageError(SUBJECT_RULE);
  const ids = catalogue.map(({ id }) => id);
  if (ids.includes(probe))
    return { sandbox, probe, target: target ? config.unexpand(target) : null };
  throw new UsageError(`probe: there is no such probe. ${suggest(probe, ids)}`);
}

/** No stored token can speak in another's name. FENCEWALK_TOKEN names nobody, so it is not added. */
function authorOf(given: string | null | undefined, { name, tokenId }: Caller): string {
  if (!given || given === name) return name;
  return tokenId === null ? given : `${given} (token ${name})`;
}

const logged = {
  subject: ({ sandbox }: AcceptanceView) => sandbox,
  detail: ({ id, probe, target, until, reason }: AcceptanceView) =>
    `acceptance ${id} of ${probe}${target ? ` at ${target}` : ""} until ${until}: ${reason}`,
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
    problems: { 404: "There is no such finding or sandbox." },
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
