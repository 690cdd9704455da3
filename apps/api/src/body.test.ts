import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { readBody } from "./body.ts";

const read = (bytes) =>
  readBody(Object.assign(Readable.from([bytes]), { headers: { "content-encoding": "gzip" } }), 999);

test("a compressed body is read, and its limit holds for what comes out", async () => {
  expect(await read(gzipSync('{"a":1}'))).toEqual({ a: 1 });
  await expect(read(gzipSync(" ".repeat(1000)))).rejects.toMatchObject({ status: 413 });
  await expect(read(Buffer.from("{}"))).rejects.toMatchObject({ status: 400 });
});
