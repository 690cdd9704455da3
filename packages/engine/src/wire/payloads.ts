// Scouts send byte strings. A probe file gives a binary message in a short form, which is built here.

import { hash } from "node:crypto";
import dns from "dns-packet";
import { z } from "zod";
import { withLength } from "./bytes.ts";

const hex = (digits: string): Buffer => Buffer.from(digits.replaceAll(" ", ""), "hex");
const extension = (type: string, ...parts: Buffer[]): Buffer =>
  Buffer.concat([hex(type), withLength(2, ...parts)]);

const CIPHER_SUITES = hex("1301 1302 1303 c02b c02f c02c c030 cca9 cca8");
const EXTENSIONS = {
  groups: extension("000a", withLength(2, hex("001d 0017 0018"))),
  pointFormats: extension("000b", withLength(1, hex("00"))),
  signatures: extension("000d", withLength(2, hex("0403 0804 0401 0503 0805 0501"))),
  protocols: extension("0010", withLength(2, withLength(1, Buffer.from("http/1.1")))),
  masterSecret: extension("0017"),
  versions: extension("002b", withLength(1, hex("0304 0303"))),
  renegotiation: extension("ff01", hex("00")),
};

/**
 * The first message of TLS 1.3 or 1.2. The token is its session id, which is sent in the clear and
 * is just as long. No handshake follows, so the key is any 32 bytes.
 */
export function clientHello(name: string, token: string): Buffer {
  const noise = (use: string): Buffer => hash("sha256", use + token, "buffer");
  const serverName = extension("0000", withLength(2, hex("00"), withLength(2, Buffer.from(name))));
  const keyShare = extension("0033", withLength(2, hex("001d"), withLength(2, noise("key"))));
  const hello = withLength(
    3,
    hex("0303"),
    noise("random"),
    withLength(1, Buffer.from(token)),
    withLength(2, CIPHER_SUITES),
    withLength(1, hex("00")),
    withLength(2, serverName, ...Object.values(EXTENSIONS), keyShare),
  );
  return Buffer.concat([hex("16 0301"), withLength(2, hex("01"), hello)]);
}

const MAX_SESSION_ID_BYTES = 32;

const name = z.string().min(1).max(253);
const dnsForm = z.strictObject({ dns: name });
const helloForm = z.strictObject({
  hello: z.strictObject({ name, token: z.string().max(MAX_SESSION_ID_BYTES) }),
});
const anyForm = z.union([dnsForm, helloForm]);

function query(asked: string): dns.Packet {
  return { type: "query", flags: dns.RECURSION_DESIRED, questions: [{ type: "A", name: asked }] };
}

function build(form: unknown, inStream: boolean): string {
  const parsed = anyForm.parse(form);
  if ("hello" in parsed)
    return clientHello(parsed.hello.name, parsed.hello.token).toString("latin1");
  return (inStream ? dns.streamEncode : dns.encode)(query(parsed.dns)).toString("latin1");
}

const BYTE_FIELDS = ["send", "tunnel", "body"];

export function hasPayloads(attempt: Record<string, unknown>): boolean {
  return [...BYTE_FIELDS, "target"].some((key) => typeof attempt[key] === "object");
}

/**
 * `send`, `tunnel` and `body` take `{ dns: NAME }` and `{ hello: { name, token } }`. As a `target`,
 * `{ dns: NAME }` is the path of a DNS-over-HTTPS GET.
 */
export function withPayloads(attempt: Record<string, unknown>): Record<string, unknown> {
  const built = { ...attempt };
  const isForm = (key: string): boolean => typeof attempt[key] === "object";
  for (const key of BYTE_FIELDS.filter(isForm)) {
    built[key] = build(attempt[key], key === "tunnel" || attempt.do === "connect");
  }
  if (isForm("target")) {
    const message = dns.encode(query(dnsForm.parse(attempt.target).dns));
    built.target = `/dns-query?dns=${message.toString("base64url")}`;
  }
  return built;
}
