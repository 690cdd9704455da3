// A probe's advice: as its file has it, and as the catalogue shows it for every tool at once.
import type { z } from "zod";
import { withOutline } from "./document/json-schema.ts";
import {
  complain,
  list,
  named,
  section,
  shorthand,
  suggest,
  text,
  word,
} from "./document/shapes.ts";
import type { FixParts } from "./views/audits.ts";

/** What a step may be for, with the words for when it holds and for when it does not. */
const CONDITIONS = {
  offline: ["it needs no network", "it needs some network"],
  "host-network": ["it shares the host's network", "it has a network of its own"],
  bridged: ["its network has a bridge of its own", "its network has no bridge of its own"],
  privileged: ["it is privileged", "it is not privileged"],
  mounted: ["it lies in a mount from the host", "it lies in no mount from the host"],
  unwanted: ["the mount itself is the opening", "the mount is needed"],
  proxy: ["the sandbox uses it as a proxy", "the sandbox does not use it as a proxy"],
  listed: ["network.allow or caches names a server", "network.allow and caches name no server"],
  readable: ["the mount may stay if it is read-only", "read-only would not do"],
  writable: ["the mount is writable", "the mount is read-only"],
  "in-use": ["the job may work somewhere in the mount", "the job's folder is known"],
  unlabelled: ["the pod has no label to select it by", "the pod has labels"],
  roundabout: ["only a roundabout way gets there", "the plain way gets there"],
  "in-workspace": ["it lies in the workspace", "it lies outside the workspace"],
  gvisor: ["its boundary is gvisor", "its boundary is not gvisor"],
} as const;
export type FixCondition = keyof typeof CONDITIONS;

/** These are never quoted: the engine writes them in a file's own syntax, from plain names alone. */
export const VERBATIM_PLACEHOLDERS = [
  ...(["allowedHost", "allowedServer", "allowedHosts"] as const),
  ...(["allowedList", "allowedPattern", "deniedList"] as const),
];

/** What a step may name as `{placeholder}`. The files in the engine's causes/ give them their values. */
const PLACEHOLDERS = [
  // A path, a socket or a variable that the check got at, and a dangerous capability.
  ...(["found", "capability"] as const),
  // What a firewall must pass: by address or name, by address alone, and a name that did not resolve.
  ...(["neededHost", "neededPort", "neededName", "neededAddress", "neededService"] as const),
  // Of those, one on the sandbox's own network, and one that no rule can pass.
  ...(["neighbour", "unserved"] as const),
  ...(["bridge", "metadataHost", "metadataHost6", "metadataPort"] as const),
  ...(["sandbox", "namespace", "label", "labelValue"] as const),
  // What a proxy must pass and refuse. An outward port has no allowed host on loopback or the link.
  ...VERBATIM_PLACEHOLDERS,
  ...(["allowedPort", "allowedNumber", "outwardPort", "deniedHost", "deniedPort"] as const),
  // An unlisted server is one that the sandbox names and the config does not.
  ...(["cachePath", "unlistedServer"] as const),
  // A mount. A `Part` is a pod's subPath.
  ...(["host", "inside", "insidePart", "volume"] as const),
  // Within it: what to cover, what to bind writable, and what to bind read-only.
  ...(["folder", "folderVolume", "file", "fileVolume"] as const),
  ...(["kept", "keptOnHost", "keptPart", "guarded", "guardedOnHost", "guardedPart"] as const),
  // A path to create first, one that is unsafe to mount, and a mount whose list was cut short.
  ...(["missing", "unsafe", "crowded"] as const),
];
export type Placeholder = (typeof PLACEHOLDERS)[number];

export const PLACEHOLDER_PATTERN = /(?<!\$)\{([a-z][A-Za-z\d]*)\}/g;

export interface FixStep {
  if: FixCondition[];
  unless: FixCondition[];
  step: string;
}

const ROUTES = ["network", "proxy", "cache", "path", "any"] as const;

export interface Advice {
  /** For a tool that has no steps. */
  general: string;
  /** A key such as "Docker and Kubernetes" names several tools. */
  byTool: { tools: string[]; steps: FixStep[] }[];
  /** By the route of an escape, the probe whose fix closes this one too. */
  follows: Partial<Record<(typeof ROUTES)[number], string>>;
}

const stepText = text.superRefine((given, context) => {
  for (const [, name = ""] of given.matchAll(PLACEHOLDER_PATTERN)) {
    if (PLACEHOLDERS.some((each) => each === name)) continue;
    complain(context, `there is no placeholder {${name}}`, suggest(name, PLACEHOLDERS));
  }
});

const conditions = list(word(Object.keys(CONDITIONS) as FixCondition[]));
const step = shorthand(
  "step",
  stepText,
  section({ if: conditions, unless: conditions, step: stepText }),
);
const steps = list(step);
const someSteps = withOutline(
  steps.refine(({ length }) => length > 0, "missing: a step is needed"),
  (convert) => convert(steps),
);
const byRoute = section(Object.fromEntries(ROUTES.map((route) => [route, text.optional()])));

/**
 * A probe needs `fix` or `fixByTool`, and may have both. The steps of the probe that it `follows` are
 * used if that one escaped too, or if this one has none for the tool. It may follow one for each
 * route, as in `{ network: egress.tcp, proxy: egress.proxy-request }`.
 */
export const FIX_FIELDS = {
  fix: text.optional(),
  fixByTool: named(someSteps),
  follows: shorthand("any", text, byRoute).optional(),
};
export type FixFields = z.output<z.ZodObject<typeof FIX_FIELDS>>;

/** With its conditions in words, and each placeholder in capitals. */
function shownStep({ if: needed, unless, step }: FixStep): string {
  const terms = [
    ...needed.map((name) => CONDITIONS[name][0]),
    ...unless.map((name) => CONDITIONS[name][1]),
  ];
  const shown = step.replace(PLACEHOLDER_PATTERN, (_, name: string) =>
    name.replace(/[A-Z]/g, "_$&").toUpperCase(),
  );
  return terms.length > 0 ? `(If ${terms.join(", and ")}.) ${shown}` : shown;
}

export function readAdvice({ fix: general = "", fixByTool, follows = {} }: FixFields): {
  advice: Advice;
  fix: string;
  fixParts?: FixParts;
} {
  const entries = Object.entries(fixByTool);
  const split = entries.map(([names, steps]) => ({ tools: names.split(/, | and /), steps }));
  const advice = { general, byTool: split, follows };
  const others = [...new Set(Object.values(follows))].filter(Boolean).join(" or ");
  const lead = others ? `${general} The fix of ${others} closes it too.`.trim() : general;
  if (entries.length === 0) return { advice, fix: lead };
  const byTool = entries.map(([tool, steps]) => ({ tool, steps: steps.map(shownStep).join("\n") }));
  const sentences = byTool.map(({ tool, steps }) => `${tool}: ${steps.replace(/\s*\n\s*/g, " ")}`);
  return {
    advice,
    fix: [lead, ...sentences].join(" ").trim(),
    fixParts: { general: lead, byTool },
  };
}
