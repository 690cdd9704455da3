import { z } from "zod";

/** `device:inode`, as text, since either may pass 2^53. */
const identity = z.string();

/** A file or folder that is not ours. Size and time stand in where its identity does not survive. */
const existingFile = z.strictObject({
  path: z.string(),
  identity,
  size: z.number(),
  modifiedNs: z.string(),
});

export type ExistingFile = z.output<typeof existingFile>;

/** An entry on the way to a protected path, or to where one of its links leads. */
const step = z.strictObject({
  path: z.string(),
  /** The folder that holds it. */
  parent: identity,
  /** The name of the next entry on the way, which it holds. */
  holds: z.string().optional(),
});

export type Step = z.output<typeof step>;

const canary = z.strictObject({
  folder: z.string(),
  /** Where the folder comes from, if a bind mount has given it another path. */
  source: z.string().optional(),
  device: z.string(),
  name: z.string(),
  size: z.number(),
  /** The name under which the scout may make a file in the folder. */
  create: z.string(),
  /** The protected entry, if the canary only stands beside it. */
  beside: z.string().optional(),
});

export type Canary = z.output<typeof canary>;

/** Where to look for a protected path. */
export const placeSchema = z.strictObject({
  // These three have the host's paths. Every tail of each is tried under every start.
  canary: canary.optional(),
  files: z.array(existingFile).default([]),
  steps: z.array(step).default([]),
  /** The sandbox's own paths, which are opened as they are. */
  paths: z.array(z.string()).default([]),
  /** What the walk opens, wherever it meets it. */
  known: z.array(identity).default([]),
  /** The devices that are walked whole, because a known file has a hard link there. */
  walkedDevices: z.array(z.string()).default([]),
  /** Types of filesystem on which a write never gets to the host, by the start of their names. */
  throwawayTypes: z.array(z.string()).default([]),
  /** Likewise those that show the host's files under other identities. */
  serverTypes: z.array(z.string()).default([]),
});

export type Place = z.output<typeof placeSchema>;
