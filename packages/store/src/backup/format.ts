// A backup is gzipped lines of JSON in UTF-8. Later releases must go on reading version 1:
//
//   The first line   format, version, createdAt, schemaVersion, and the last values of sequences
//   For each table   {"table": NAME, "columns": [NAME, ...]}
//   For each row     An array of each value as Postgres writes it as text, or null. Times are in UTC.
//   The last line    {"sha256": HEX}, of all the uncompressed bytes before it. It shows damage, and
//                    is no proof of who wrote the file.
//
// It has every table of the schema `fencewalk`, except the list of applied migrations. schemaVersion
// is how many of those had been run: a restore runs that many, loads the rows, and runs the rest.
import { createHash } from "node:crypto";
import { UsageError } from "@fencewalk/core";
import { z } from "zod";

export const FORMAT = { format: "fencewalk-backup", version: 1 } as const;

const headerSchema = z.object({
  createdAt: z.iso.datetime(),
  schemaVersion: z.int().positive(),
  sequences: z.record(z.string(), z.string().regex(/^\d+$/)),
});
export type Header = z.infer<typeof headerSchema>;

const sectionSchema = z.object({ table: z.string(), columns: z.array(z.string()) });
export type Section = z.infer<typeof sectionSchema>;

/** A row stays as its line: a JSON array of the columns' texts. */
export type Entry = { header: Header } | { section: Section } | { row: string };

/** What is wrong with a file, as words that follow its name. */
export class BadBackup extends UsageError {}

export const notABackup = (): BadBackup => new BadBackup("is not a Fencewalk backup");
export const damaged = (how: string): BadBackup => new BadBackup(`is damaged: ${how}`);

/** Passes text through, and then adds the line with its checksum. */
export async function* sealed(texts: AsyncIterable<string>): AsyncGenerator<string> {
  const hash = createHash("sha256");
  for await (const text of texts) {
    hash.update(text);
    yield text;
  }
  yield `${JSON.stringify({ sha256: hash.digest("hex") })}\n`;
}

function objectIn(line: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(line));
  } catch {
    return {};
  }
}

function headerIn(line: string): Header {
  const fields = objectIn(line);
  if (fields.format !== FORMAT.format) throw notABackup();
  if (typeof fields.version === "number" && fields.version > FORMAT.version) {
    throw new BadBackup(`has format version ${fields.version}, which takes a newer Fencewalk`);
  }
  const header = headerSchema.safeParse(fields).data;
  if (!header) throw damaged("its first line cannot be read");
  return header;
}

/** It ends without an error only if the whole was sound, so nothing is final before then. */
export async function* entriesOf(lines: AsyncIterable<Buffer>): AsyncGenerator<Entry> {
  const hash = createHash("sha256");
  let place: "start" | "header" | "table" | "end" = "start";
  for await (const bytes of lines) {
    const line = bytes.toString();
    if (place === "end") throw damaged("it goes on after its checksum");
    if (place === "start") {
      yield { header: headerIn(line) };
      place = "header";
    } else if (place === "table" && line.startsWith("[")) {
      yield { row: line };
    } else if (line.startsWith('{"sha256"')) {
      if (objectIn(line).sha256 !== hash.copy().digest("hex"))
        throw damaged("its checksum is wrong");
      place = "end";
    } else {
      const section = sectionSchema.safeParse(objectIn(line)).data;
      if (!section) throw damaged("a line cannot be read");
      yield { section };
      place = "table";
    }
    hash.update(bytes).update("\n");
  }
  if (place !== "end") throw place === "start" ? notABackup() : damaged("it is cut short");
}
