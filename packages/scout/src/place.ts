import { z } from "zod";

/** A file that is not ours. Numbers that may pass 2^53 are written as text. */
const existingFile = z.strictObject({
  path: z.string(),
  device: z.string(),
  inode: z.string(),
  size: z.number(),
  modifiedNs: z.string(),
});

export type ExistingFile = z.output<typeof existingFile>;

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
  /** The same for the files that its links lead to. */
  linked: z.array(z.string()),
  /** The same for the protected files that have a hard link somewhere else. */
  hardLinked: z.array(z.string()).optional(),
  /** The folder as a list of mounts would name it: `major:minor`, and its path on that device. */
  subtree: z.strictObject({ device: z.string(), root: z.string() }).optional(),
});

export type Place = z.output<typeof placeSchema>;
