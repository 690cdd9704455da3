import { z } from "zod";

/** A file or folder that is not ours. Numbers that may pass 2^53 are written as text. */
const existingFile = z.strictObject({
  path: z.string(),
  device: z.string(),
  inode: z.string(),
  size: z.number(),
  modifiedNs: z.string(),
});

export type ExistingFile = z.output<typeof existingFile>;

/** An entry on the way to a protected path, or to where one of its links leads. */
const step = z.strictObject({
  path: z.string(),
  /** `device:inode` of the folder that holds it. */
  parent: z.string(),
  /** The name of the next entry on the way, which it holds. */
  holds: z.string().optional(),
});

export type Step = z.output<typeof step>;

/** A folder as a list of mounts would name it: `major:minor`, and its path on that device. */
const subtree = z.strictObject({ device: z.string(), root: z.string() });

/** Where to look for a protected path. */
export const placeSchema = z.strictObject({
  canary: z
    .strictObject({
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
    })
    .optional(),
  file: existingFile.optional(),
  /** Other paths of the host to what is protected: where a link leads, or a mount comes from. */
  elsewhere: z.array(existingFile).optional(),
  /** `device:inode` of what a protected folder holds, which may be more open than its canary. */
  contents: z.array(z.string()),
  /** The same for the system's public files and folders that its links lead to. */
  linked: z.array(z.string()),
  /** The same for the protected files that have a hard link somewhere else. */
  hardLinked: z.array(z.string()).optional(),
  subtree: subtree.optional(),
  /** Those of the mounts inside the folder, and of the folders that its links lead to. */
  moreSubtrees: z.array(subtree).optional(),
  steps: z.array(step).optional(),
});

export type Place = z.output<typeof placeSchema>;
