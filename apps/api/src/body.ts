import type { IncomingMessage } from "node:http";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { errorCode } from "@fencewalk/core";
import { Problem } from "./problem.ts";

export const MAX_BODY_BYTES = 16_384;

function tooLong(maxBytes: number): Problem {
  return new Problem(413, `The body is longer than the limit of ${maxBytes} bytes.`);
}

/** Counts what arrives, since a chunked body declares no length. */
async function readBytes(incoming: IncomingMessage, maxBytes: number): Promise<Buffer> {
  if (Number(incoming.headers["content-length"]) > maxBytes) throw tooLong(maxBytes);
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
      length += chunk.length;
      if (length > maxBytes) break;
      chunks.push(chunk);
    }
  } catch {
    throw new Problem(400, "The body broke off.");
  }
  if (length > maxBytes) throw tooLong(maxBytes);
  return Buffer.concat(chunks);
}

/** The limit holds for what comes out, too. */
async function unpacked(bytes: Buffer, maxBytes: number): Promise<Buffer> {
  try {
    return await promisify(gunzip)(bytes, { maxOutputLength: maxBytes });
  } catch (error) {
    if (errorCode(error) === "ERR_BUFFER_TOO_LARGE") throw tooLong(maxBytes);
    throw new Problem(400, "The body is not gzip, though its Content-Encoding says so.");
  }
}

function parseJson(bytes: Buffer): unknown {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return text.trim() === "" ? {} : JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** JSON whatever its Content-Type says, since `curl -d` calls everything a form. None counts as {}. */
export async function readBody(
  incoming: IncomingMessage,
  maxBytes: number = MAX_BODY_BYTES,
): Promise<object | undefined> {
  const bytes = await readBytes(incoming, maxBytes);
  const isPacked = incoming.headers["content-encoding"]?.toLowerCase() === "gzip";
  const body = parseJson(isPacked ? await unpacked(bytes, maxBytes) : bytes);
  return typeof body === "object" && body !== null && !Array.isArray(body) ? body : undefined;
}
