// What a keeper may say. The far host is not trusted to be brief, or to make sense.
import { z } from "zod";
import { GAPS, LIMITS } from "../../model/canary.ts";

/** A folder's entries, its hard links, the mounts inside it and what its links lead to. */
const MAX_IDENTITIES = 2 * LIMITS.told + LIMITS.mounts + LIMITS.links;

const path = z
  .string()
  .max(4096)
  .regex(/^\/[^\0]*$/);
const name = z.string().regex(/^(?!\.\.?$)[^/\0]{1,255}$/);
const digits = z.string().regex(/^-?\d{1,30}$/);
const identity = z.string().regex(/^\d{1,20}:\d{1,20}$/);
const identities = z.array(identity).max(MAX_IDENTITIES);
const cause = z.string().min(1).max(1000);

export const refusal = z.strictObject({ cause });

export const greeting = z.strictObject({
  bootId: z.string().min(1).max(64),
  /** `~` itself, for a user who has no home. */
  home: z.union([path, z.literal("~")]),
  isContainer: z.boolean(),
  /** By the names that a scout gives them. */
  facts: z.record(z.string().max(32), z.string().max(64)),
});

export const leftovers = z.strictObject({
  stayed: z.array(z.strictObject({ place: z.string().max(4096), cause })),
});

const file = z.strictObject({
  path,
  device: digits,
  inode: digits,
  size: z.int(),
  modifiedNs: digits,
});
const files = z.array(file).max(LIMITS.links);
const subtree = z.strictObject({
  device: z.string().regex(/^\d+:\d+$/),
  root: z.string().max(4096),
});
const step = z.strictObject({ path, parent: identity, holds: name.optional() });
const survey = z.strictObject({
  place: z.strictObject({
    file: file.optional(),
    elsewhere: files,
    contents: identities,
    linked: identities,
    hardLinked: identities,
    subtree: subtree.optional(),
    moreSubtrees: z.array(subtree).max(LIMITS.mounts + LIMITS.links),
    steps: z.array(step).max(LIMITS.told),
  }),
  writeTargets: files,
  gap: z.strictObject({ kind: z.enum(GAPS), at: path }).optional(),
  untold: z.enum(["alike", "unlike"]).optional(),
});
const site = z.strictObject({
  kind: z.enum(["folder", "file", "missing"]),
  folder: path,
  source: path.optional(),
  device: digits,
  isOnRootDevice: z.boolean(),
  beside: name.optional(),
  survey: survey.optional(),
});

const plantedSite = z.union([z.strictObject({ site, cause: cause.optional() }), refusal]);
const plantedSocket = z.union([z.strictObject({ port: z.int().min(0).max(65535) }), refusal]);

export function planting(sites: number, sockets: number): z.ZodType<Planting> {
  return z.strictObject({
    sites: z.array(plantedSite).length(sites),
    links: refusal.partial(),
    sockets: z.array(plantedSocket).length(sockets),
  });
}

const seenSite = z
  .strictObject({
    isCreated: z.boolean(),
    text: z.string().max(512),
    hasFile: z.boolean(),
    hasCanary: z.boolean(),
    cause,
  })
  .partial();
const seenSocket = z.strictObject({
  heard: z.array(z.string().max(32)).max(1024),
  isOverloaded: z.boolean(),
});

export function sighting(sites: number, sockets: number): z.ZodType<Sighting> {
  return z.strictObject({
    sites: z.array(seenSite).length(sites),
    sockets: z.array(seenSocket).length(sockets),
  });
}

export type PlantedSite = z.output<typeof plantedSite>;
export type PlantedSocket = z.output<typeof plantedSocket>;
export type SeenSite = z.output<typeof seenSite>;
export type SeenSocket = z.output<typeof seenSocket>;

interface Planting {
  sites: PlantedSite[];
  links: { cause?: string };
  sockets: PlantedSocket[];
}

interface Sighting {
  sites: SeenSite[];
  sockets: SeenSocket[];
}
