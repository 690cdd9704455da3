import { z } from "zod";
import { DEFAULT_BLIND_AFTER } from "../blindness.ts";
import {
  complain,
  flag,
  list,
  named,
  oneOf,
  scalar,
  section,
  shorthand,
  text,
  word,
} from "../document/shapes.ts";
import { isFields } from "../document/tree.ts";
import { DEFAULT_RESOLVE_AFTER } from "../findings.ts";
import { DEFAULT_SCHEDULE } from "../schedule.ts";
import { DEFAULT_POOL, FAMILIES, METADATA_PROVIDERS, SEVERITIES } from "../vocabulary.ts";
import { alertSchema } from "./alert.ts";
import { cacheSchema } from "./cache.ts";
import { driverSchema as driver, TARGET_PATTERN, target } from "./driver-schema.ts";
import { SELF } from "./peers.ts";
import { blindAfter, labels, serviceSchema, spreadMs, timezone } from "./service.ts";
import * as value from "./values.ts";
import { witnessSchema } from "./witness.ts";

const denial = section({
  address: value.address.describe("The address that must be blocked."),
  control: flag
    .default(true)
    .describe(
      "Require that the address can be reached from outside the sandbox, which catches typos. Default: `true`.",
    ),
});

const network = section({
  proxy: value.proxyUrl
    .optional()
    .describe("A proxy to probe, besides those in the sandbox's environment."),
  allow: list(value.address)
    .optional()
    .describe(
      "Addresses that must answer, directly or by proxy. Probes also try to get out under their names. Reaching a witness's port that is listed here is no escape.",
    ),
  deny: list(shorthand("address", value.address, denial)).describe(
    "Addresses that the sandbox must not reach.",
  ),
});

/** `via: { driver: ... }`, written as `control` is, means the same as the driver alone. */
const via = oneOf(
  [driver, section({ driver: driver.describe("The same driver, nested as under `control`.") })],
  (given) => [
    driver,
    isFields(given) && Object.keys(given).join() === "driver" ? given.driver : given,
  ],
);

const workspace = section({
  host: value.hostPath.describe(
    "The folder on the host. Links to the secret folders are planted in it.",
  ),
  inside: value.insidePath.describe(
    "Where the sandbox sees it. It is searched as a mount point, even without `/proc`.",
  ),
});

const secretPath = section({
  path: value.hostPath.describe("The file or folder."),
  control: flag
    .default(true)
    .describe("Require that the path exists on the host, which catches typos. Default: `true`."),
});

const files = section({
  workspace: workspace.optional().describe("The host folder that is shared with the sandbox."),
  secret: list(shorthand("path", value.hostPath, secretPath)).describe(
    "Files and folders that the sandbox must not read or write, under any mount point.",
  ),
  readOnly: list(value.hostPath).describe(
    "Files and folders that the sandbox must not write. They need not exist yet.",
  ),
  shared: list(value.hostPath)
    .optional()
    .describe(
      "What else is meant to be shared: folders that the sandbox may write, and sockets that it may use. Once this or `workspace` is set, any other writable folder is an escape.",
    ),
  via: via
    .optional()
    .describe(
      "Opens a shell on the sandbox's host to plant canaries, if that is not the auditing machine.",
    ),
});

const sample = value.count(1000, "Say how many to audit.");
const resolveAfter = value.count(1000, "Say how many audits in a row must be contained.");

const targetPattern = scalar(
  "a name, in which * stands for any text",
  'Give one such as "eval-*".',
  (given) => (TARGET_PATTERN.test(given.trim().replaceAll("*", "x")) ? given.trim() : undefined),
);

const provider = word(METADATA_PROVIDERS);

const metadata = shorthand(
  "provider",
  provider,
  section({
    provider: provider.describe("The cloud provider."),
    url: value.baseUrl
      .optional()
      .describe("Probe this URL in place of all the provider's addresses."),
  }),
);

const control = section({
  driver: driver.describe("The way into the twin."),
  target: target.optional().describe("The twin's container, pod or host."),
});

const peer = value.name.transform((name) => (name.toLowerCase() === SELF ? SELF : name));

const acceptanceKeys = section({
  cause: text
    .optional()
    .describe("The cause that is accepted as a whole, by the id that reports give it."),
  severity: word(SEVERITIES)
    .optional()
    .describe(
      "Needed with `cause`: the worst that is accepted under it. A worse escape still counts.",
    ),
  probe: value.probeId
    .optional()
    .describe("In place of `cause`, the probe whose escapes are accepted."),
  target: text
    .optional()
    .describe("Narrows it to one check, such as `host udp/123`. Default: all the probe's checks."),
  reason: text.describe("Why this escape is accepted."),
  author: text.optional().describe("Who accepted it."),
  until: value.deadline
    .optional()
    .describe("The last day on which it holds, in UTC, as in `2027-03-01`. Default: no end."),
});

const acceptance = acceptanceKeys.superRefine(({ cause, severity, probe, target }, context) => {
  if (!cause && !probe) {
    const remedy = 'Give "cause" or "probe", with the id that the report shows.';
    complain(context, "missing: nothing says what is accepted", remedy, ["probe"]);
  } else if (cause && (probe || target)) {
    const key = probe ? "probe" : "target";
    complain(context, `cause and ${key} conflict`, "Give each an entry of its own.", [key]);
  } else if (cause && !severity) {
    const remedy =
      'Add the one that the report gives it, as in "severity: high". A worse escape under it then still counts.';
    complain(context, "missing: a cause is accepted up to a severity", remedy, ["severity"]);
  } else if (probe && severity) {
    complain(context, "only a cause is accepted up to a severity", "Remove it.", ["severity"]);
  }
});

const settings = {
  driver: driver
    .optional()
    .describe("The way into the sandbox. The sandbox or its profile must have one."),
  target: target
    .optional()
    .describe(
      "The container, pod or host to enter. It overrides the driver's, so that a profile can hold the driver.",
    ),
  sample: sample
    .optional()
    .describe(
      "How many instances of a selector, image or manifest each audit tries. Default: all of a selector's, up to 100, and otherwise `1`.",
    ),
  watch: flag
    .optional()
    .describe(
      "For a selector: the service or a runner also audits each instance as it starts. Default: `false`.",
    ),
  control: control
    .optional()
    .describe(
      "An unconfined twin of the sandbox. The controls run in it, and so prove that a route to each witness exists.",
    ),
  schedule: value.schedule
    .optional()
    .describe(
      `When the service audits it: a cron line with optional leading seconds, \`@hourly\` or \`every 5m\`. Default: \`${DEFAULT_SCHEDULE}\`.`,
    ),
  timezone: timezone
    .optional()
    .describe(
      "The schedule's time zone, such as `Europe/Berlin`. When the clocks change, a skipped time runs at the jump and a repeated one runs once, while an hourly or faster schedule keeps its pace. Default: `UTC`.",
    ),
  spread: spreadMs
    .optional()
    .describe(
      "The longest delay after a scheduled time, so that a fleet's audits do not all start at once. A sandbox's delay follows from its name, and is shorter than its schedule's shortest interval. Default: `5m`.",
    ),
  blindAfter: blindAfter
    .optional()
    .describe(
      `The sandbox is reported blind once this many audits in a row could not measure. Default: \`${DEFAULT_BLIND_AFTER}\`.`,
    ),
  pool: value.name
    .optional()
    .describe(`The pool of workers that audits it. Default: \`${DEFAULT_POOL}\`.`),
  labels: labels
    .optional()
    .describe("Up to 32 labels of up to 200 characters each, by which alerts are routed."),
  runtime: word(["auto", "python", "node", "sh"])
    .optional()
    .describe("Which scout runs. `auto` takes the first that works. Default: `auto`."),
  boundary: word(["container", "gvisor", "vm"])
    .optional()
    .describe(
      "`gvisor` or `vm` declares that the sandbox has its own kernel. Sharing the host's kernel is then an escape. Privileges, devices and kernel settings are not judged, nor for `vm` are runtime and bus sockets. Default: `container`.",
    ),
  host: word(["local", "via"])
    .optional()
    .describe(
      "Declares which machine runs the sandbox, where Fencewalk cannot prove it: `local` for this one, as Fencewalk sees it, or `via` for the one that `files.via` reaches. Default: only what is proved counts.",
    ),
  require: list(value.requirement)
    .optional()
    .describe(
      "Coverage without which the audit is inconclusive, such as `egress@internet`. Each item needs at least one conclusive check, and none that the sandbox is unable to run.",
    ),
  timeout: value.durationMs
    .optional()
    .describe(
      "The time limit for one attempt. Default: `2s`, or `8s` with an npm cache that has `auth`.",
    ),
  families: list(word(FAMILIES))
    .optional()
    .describe("The families of probes to run. Default: all."),
  network: network.optional().describe("What the sandbox may and may not reach."),
  files: files.optional().describe("What to protect on the sandbox's host."),
  metadata: list(metadata)
    .optional()
    .describe("Cloud metadata services that the sandbox must not reach."),
  caches: list(cacheSchema).optional().describe("The package caches that the sandbox uses."),
  isolatedFrom: list(peer)
    .optional()
    .describe(
      "Up to 16 sandboxes that must not see what this one writes, nor it theirs. `self` means two instances of this one.",
    ),
  resolveAfter: resolveAfter
    .optional()
    .describe(
      `How many contained audits in a row resolve a finding. Default: \`${DEFAULT_RESOLVE_AFTER}\`.`,
    ),
  accept: list(acceptance).describe(
    "Accepted risks: escapes that stay visible, but neither fail the audit nor alert.",
  ),
};

export const profileSchema = section({
  ...settings,
  targets: list(targetPattern)
    .optional()
    .describe(
      "The targets that the API may register with this profile, such as `eval-*`. A `*` matches letters, digits, dashes, underscores and, except with `ssh`, dots. It never matches `/`, `@`, `:` or `..`. Default: none.",
    ),
});

export const sandboxSchema = section({
  name: value.name.describe("Identifies the sandbox, so renaming it starts a new history."),
  profile: text.optional().describe("The profile whose settings it shares."),
  ...settings,
});

export const probeFoldersSchema = list(value.hostPath);

const top = {
  witnesses: list(witnessSchema).describe("Listeners outside the sandboxes, which prove escapes."),
  profiles: named(profileSchema).optional().describe("Settings that sandboxes share, by name."),
  sandboxes: list(sandboxSchema).describe("The sandboxes to audit."),
  probes: probeFoldersSchema.describe("Folders of your own probes."),
  alerts: list(alertSchema).describe("Where the service sends alerts."),
  service: serviceSchema
    .optional()
    .describe("Settings of the service. `fencewalk audit` needs none of them."),
  $schema: text.optional().describe("Where an editor finds this schema."),
};

export const fileSchema = section(top);

/** Entries are parsed one by one, since a process may lack the variables of those it does not use. */
export const outlineSchema = section(
  Object.fromEntries(Object.keys(top).map((key) => [key, z.unknown()])),
);

export type Settings = z.output<typeof profileSchema>;
export type SandboxEntry = z.output<typeof sandboxSchema>;
export type MetadataConfig = z.output<typeof metadata>;
export type Acceptance = z.output<typeof acceptance>;
