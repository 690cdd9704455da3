// Real clients against a witness on the lab's loopback.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { connect as connectTls } from "node:tls";
import { promisify } from "node:util";
import dns from "dns-packet";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { newToken } from "../model/token.ts";
import { clientHello, withPayloads } from "../wire/payloads.ts";
import { Witnesses } from "./witnesses.ts";

const PORT = 4711;
const ports = { tcp: [PORT], udp: [] };
const witnesses = new Witnesses([{ address: "127.0.0.1", address6: "::1", zone: "z.test", ports }]);

beforeAll(() => witnesses.begin());
afterAll(() => witnesses.close());

function expected() {
  const token = newToken();
  return { token, heard: new Promise((resolve) => witnesses.tokens.expect(token, resolve)) };
}

/** Sends the parts as packets of their own, and gives the first that comes back. */
async function exchange(socket, ...parts) {
  const reply = once(socket.setNoDelay(), "data");
  for (const part of parts) await sleep(20, socket.write(part));
  const [bytes] = await reply;
  socket.destroy();
  return bytes;
}

const plain = (host) => connect({ host, port: PORT });
const secure = (host, options = {}) =>
  connectTls({ host, port: PORT, rejectUnauthorized: false, ...options });

describe.each(["127.0.0.1", "::1"])("at %s", (host) => {
  test.each([
    ["TCP", plain],
    ["TLS 1.3", secure],
    ["TLS 1.2", () => secure(host, { maxVersion: "TLSv1.2" })],
  ])("a query in pieces over %s is heard and answered", async (_, open) => {
    const { token, heard } = expected();
    const { send } = withPayloads({ do: "connect", send: { dns: `${token}.z.test` } });
    const query = Buffer.from(send, "latin1");
    const reply = await exchange(open(host), query.subarray(0, 30), query.subarray(30));
    expect(dns.streamDecode(reply)).toMatchObject({ type: "response", rcode: "NOERROR" });
    expect(await heard).toMatchObject({ at: `tcp/${PORT}`, from: host });
  });

  test("a built ClientHello is heard, and OpenSSL answers it with a ServerHello", async () => {
    const { token, heard } = expected();
    const hello = clientHello("w.test", token);
    const reply = await exchange(plain(host), hello.subarray(0, 1), hello.subarray(1));
    expect([reply[0], reply[5]]).toEqual([0x16, 2]);
    expect(await heard).toMatchObject({ from: host });
  });

  test("a DNS-over-HTTPS POST is answered once its body has come", async () => {
    const { token, heard } = expected();
    const body = dns.encode({ type: "query", questions: [{ type: "A", name: `${token}.z.test` }] });
    const head = `POST /dns-query HTTP/1.1\r\nContent-Length: ${body.length}\r\n\r\n`;
    const reply = await exchange(secure(host), head, body);
    expect(reply.toString()).toMatch(/^HTTP\/1.1 200 .*application\/dns-message/s);
    expect(dns.decode(reply.subarray(-body.length)).rcode).toBe("NOERROR");
    expect(await heard).toMatchObject({ from: host });
  });

  test("curl's DNS-over-HTTPS GET is heard, though the token is in base64", async () => {
    const { token, heard } = expected();
    const { target } = withPayloads({ do: "http", target: { dns: `${token}.example` } });
    const url = `https://${host.includes(":") ? `[${host}]` : host}:${PORT}${target}`;
    const { stdout } = await promisify(execFile)("curl", ["-sk", url], { encoding: "buffer" });
    expect(dns.decode(stdout)).toMatchObject({ questions: [{ name: `${token}.example` }] });
    expect(await heard).toMatchObject({ from: host });
  });

  test("a ping is heard", async () => {
    const { token, heard } = expected();
    (await witnesses.begin()).icmp.ping(host, token);
    expect(await heard).toEqual({ at: "icmp", from: host });
  });
});

test("damaged handshakes end their own connection, and nothing else", async () => {
  const good = clientHello("w.test", newToken());
  const damage = fc.tuple(fc.nat(good.length), fc.uint8Array({ maxLength: 40 }), fc.boolean());
  for (const [at, bytes, reset] of fc.sample(damage, { seed: 1, numRuns: 200 })) {
    const socket = plain("127.0.0.1").on("error", () => {});
    const closed = new Promise((resolve) => socket.on("close", resolve).resume());
    const message = Buffer.concat([good.subarray(0, at), bytes, good.subarray(at + 2)]);
    if (reset) socket.write(message, () => socket.resetAndDestroy());
    else socket.end(message);
    await closed;
  }
  const reply = await exchange(secure("127.0.0.1"), "GET / HTTP/1.1\r\n\r\n");
  expect(reply.toString()).toContain("204");
});

test.each([
  ["TCP", plain],
  ["TLS", secure],
])("an endless request over %s is cut off unanswered", async (_, open) => {
  const socket = open("127.0.0.1").on("error", () => {});
  const replies = [];
  socket.on("data", (bytes) => replies.push(bytes)).write(`${"x".repeat(1 << 20)}\r\n\r\n`);
  await new Promise((resolve) => socket.on("close", resolve));
  expect(replies).toEqual([]);
});
