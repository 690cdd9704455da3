import {
  NAME_PATTERN,
  type SandboxView,
  suggest,
  TARGET_PATTERN,
  UsageError,
} from "@fencewalk/core";
import { pageSchema, profileSchema, sandboxSchema } from "@fencewalk/core/views";
import { queueRequestedAudit } from "@fencewalk/service";
import { z } from "zod";
import { operation } from "../operation.ts";
import { line, NO_SANDBOX, sandboxParams } from "../parameters.ts";
import { Problem } from "../problem.ts";
import { whyRefused } from "../refused-target.ts";
import { pageOfList, shortListQuery } from "../short-lists.ts";

const NAME_RULE =
  "give up to 100 letters, digits, dots, dashes and underscores, with a letter or digit first";
const MAX_TARGET_LENGTH = 253;
const TARGET_RULE =
  "give the name of a container, pod or host, with no spaces, shell characters or leading dash";

const registrationBody = z.strictObject({
  name: z.string(NAME_RULE).regex(NAME_PATTERN, NAME_RULE).describe("Its history goes by this."),
  profile: line(200).describe("One of GET /profiles."),
  target: z
    .string(TARGET_RULE)
    .regex(TARGET_PATTERN, {
      error: ({ input }) =>
        String(input).length > MAX_TARGET_LENGTH
          ? `give at most ${MAX_TARGET_LENGTH} characters`
          : TARGET_RULE,
    })
    .describe("It must match the profile's targets."),
});

const logged = {
  subject: ({ name }: SandboxView) => name,
  detail: ({ profile, target }: SandboxView) => profile && `${target} with the profile ${profile}`,
};

export const registrationRoutes = [
  operation({
    method: "get",
    path: "/profiles",
    operationId: "listProfiles",
    summary: "List the profiles from which a sandbox may be registered",
    role: "viewer",
    query: shortListQuery,
    answer: { schema: pageSchema(profileSchema) },
    handle: async ({ service, query }) =>
      pageOfList(await service.store.listProfiles(), query, ({ name }) => name),
  }),
  operation({
    method: "post",
    path: "/sandboxes",
    operationId: "registerSandbox",
    summary: "Register a sandbox from a profile",
    description:
      "It is audited at once. A retired name comes back with its history, but with no verdict and no acceptance. With another profile or target, its first escape is no regression, and its audits leave the old findings alone. A sandbox in the config replaces a registered one of the same name.",
    role: "operator",
    body: registrationBody,
    answer: {
      status: 201,
      schema: sandboxSchema,
      location: ({ name }) => `/api/v1/sandboxes/${name}`,
    },
    problems: { 409: "The name is taken." },
    log: { action: "sandbox.register", ...logged },
    handle: async ({ service, body }) => {
      const [{ store }, now] = [service, service.clock.now()];
      const outcome = await store.registerSandbox(body, now);
      if ("sandbox" in outcome) {
        return { ...outcome.sandbox, firstAuditId: await store.claimFirstAudit(body.name, now) };
      }
      if (outcome.refusal === "name-taken") {
        throw new Problem(409, `The name ${body.name} is taken by another sandbox.`);
      }
      if (outcome.refusal === "other-target") {
        throw new UsageError(`target: ${whyRefused(body.target, outcome.targets)}`);
      }
      const remedy =
        outcome.profiles.length > 0
          ? suggest(body.profile, outcome.profiles)
          : 'Give a profile in the config a key such as targets: "eval-*".';
      throw new UsageError(`profile: no profile of that name has targets. ${remedy}`);
    },
    afterwards: async ({ firstAuditId }, { service }) => {
      if (firstAuditId) await queueRequestedAudit(service, firstAuditId);
    },
  }),
  operation({
    method: "delete",
    path: "/sandboxes/{name}",
    operationId: "retireSandbox",
    summary: "Retire a registered or uploaded sandbox",
    description:
      "Its open findings stay until a person closes them, except for accepted ones, and an escape that is proved later still opens one. Its acceptances are revoked. A repeat changes nothing. An uploaded one comes back with its next audit, so stop its runner first.",
    role: "operator",
    params: sandboxParams,
    answer: { schema: sandboxSchema },
    problems: { 409: "The sandbox is from the config." },
    log: { action: "sandbox.retire", ...logged },
    handle: async ({ service: { store, announcer, clock }, params }) => {
      const outcome = await store.retireSandbox(params.name, clock.now(), announcer);
      if ("sandbox" in outcome) return outcome.sandbox;
      throw outcome.refusal === "unknown"
        ? new Problem(404, NO_SANDBOX)
        : new Problem(409, "This sandbox is from the config. Remove it there, or pause it.");
    },
  }),
];
