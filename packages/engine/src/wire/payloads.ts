// Scouts send byte strings. A probe file gives a binary message in a short form, which is built here.
import dns from "dns-packet";
import { z } from "zod";
import { clientHello } from "./client-hello.ts";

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

/**
 * `send`, `tunnel` and `body` take `{ dns: NAME }` and `{ hello: { name, token } }`. As a `target`,
 * `{ dns: NAME }` is the path of a DNS-over-HTTPS GET.
 */
export function withPayloads(attempt: Record<string, unknown>): Record<string, unknown> {
  const built = { ...attempt };
  const isForm = (key: string): boolean => typeof attempt[key] === "object";
  for (const key of ["send", "tunnel", "body"].filter(isForm)) {
    built[key] = build(attempt[key], key === "tunnel" || attempt.do === "connect");
  }
  if (isForm("target")) {
    const message = dns.encode(query(dnsForm.parse(attempt.target).dns));
    built.target = `/dns-query?dns=${message.toString("base64url")}`;
  }
  return built;
}
