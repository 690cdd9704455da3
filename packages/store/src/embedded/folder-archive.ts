// A folder as one file: a line of JSON that lists it, then the files' bytes, all in gzip for its checksum.
import fs from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";

/** A folder has no size, and comes before what it holds. */
type Entry = [path: string, size?: number];

export function pack(folder: string): Buffer {
  const paths = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  const contents: Buffer[] = [];
  const entries = paths.map((path): Entry => {
    if (fs.statSync(join(folder, path)).isDirectory()) return [path];
    const content = fs.readFileSync(join(folder, path));
    contents.push(content);
    return [path, content.length];
  });
  return gzipSync(Buffer.concat([Buffer.from(`${JSON.stringify(entries)}\n`), ...contents]));
}

/** Each path with its bytes, or alone if it is a folder. Throws if the archive is damaged. */
export function unpack(archive: Buffer): [path: string, content?: Buffer][] {
  const bytes = gunzipSync(archive, { chunkSize: 2 ** 20 });
  let end = bytes.indexOf("\n") + 1;
  const entries: Entry[] = JSON.parse(bytes.toString("utf8", 0, end));
  return entries.map(([path, size]) => {
    if (size === undefined) return [path];
    end += size;
    return [path, bytes.subarray(end - size, end)];
  });
}
