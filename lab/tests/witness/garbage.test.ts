// Bad input on the real sockets of a witness: datagrams, pings, and both ends of the control port.
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import * as lab from "@fencewalk/lab/testing";
import dns from "dns-packet";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { startWitness } from "../../../apps/witness/src/index.ts";
import {
  MAX_REPLY_BYTES,
  MAX_REQUEST_BYTES,
  TICKET_BYTES,
} from "../../../packages/engine/src/witness/protocol/messages.ts";
import { keyFromToken, seal } from "../../../packages/engine/src/witness/protocol/seal.ts";
import { ControlClient } from "../../../packages/engine/src/witness/remote/control-client.ts";
import { ControlError } from "../../../packages/engine/src/witness/remote/errors.ts";
import { cases, cuts, garbage } from "../../src/testing/garbage.ts";

const [HOST, PORT, SECRET] = ["127.0.0.1", 4711, "made-up-witness-token"];
const [SENT, LAST, UNSENT] = ["1a", "2b", "3c"].map((pair) => `fw${pair.repeat(15)}`);
const session = "5".repeat(32);

const key = await keyFromToken(SECRET);
const withTicket = (body) =>
  Buffer.concat([Buffer.alloc(TICKET_BYTES), Buffer.from(JSON.stringify(body))]);

const post = { address: HOST, zone: undefined, ports: { tcp: [], udp: [PORT] }, icmp: true };
const witness = await startWitness(post, { host: HOST, port: 0, token: SECRET });
afterAll(witness.stop);

const lineTo = (url) =>
  lab.kept(new ControlClient({ name: "far", url, token: { reveal: () => SECRET } }));

/** Gives a function that says which tokens have come, once the one that is sent last has. */
async function awaitTokens() {
  const line = await lineTo(witness.url);
  await line.ask({ session, expect: [SENT, LAST, UNSENT] });
  let received;
  return async () => {
    const heard = new Set();
    while (!heard.has(LAST)) {
      const reply = await line.ask({ session, received, waitMs: 1000 });
      for (const { token } of reply.arrivals) heard.add(token);
      received = reply.bookmark;
    }
    await line.ask({ session, end: true });
    await line.ask({ session, expect: [SENT, LAST, UNSENT] });
    return [...heard].sort();
  };
}

const holdsToken = (bytes) => bytes.toString("latin1").toLowerCase().includes(SENT);

test("a datagram is heard if it holds a token, and only then", async () => {
  const [heard, socket] = [await awaitTokens(), await lab.kept(createSocket("udp4"))];
  const query = dns.encode({ type: "query", questions: [{ type: "A", name: `${SENT}.z.test` }] });
  const property = fc.asyncProperty(garbage([query, Buffer.from(SENT)], 60_000), async (bytes) => {
    for (const each of [bytes, LAST]) socket.send(each, PORT, HOST);
    expect(await heard()).toEqual(holdsToken(bytes) ? [SENT, LAST] : [LAST]);
  });
  await fc.assert(property, cases(80));
});

const PING = `import socket, sys
mouth = socket.socket(socket.AF_INET, socket.SOCK_RAW, 1)
for line in sys.stdin: mouth.sendto(bytes.fromhex(line), ("${HOST}", 0))`;

test("so is an echo request, and no other ICMP packet", async () => {
  const heard = await awaitTokens();
  const child = spawn("python3", ["-I", "-S", "-c", PING], {
    stdio: ["pipe", "ignore", "inherit"],
  });
  await lab.kept({ close: () => child.stdin.end() });
  const echo = (text) => Buffer.concat([Buffer.from([8, 0, 0, 0, 0, 0, 0, 0]), Buffer.from(text)]);
  // The kernel gives a raw socket nothing that is shorter than ICMP's header.
  const packets = garbage([echo(SENT), echo(UNSENT.slice(0, -1) + SENT)], 9000).filter(
    ({ length }) => length >= 8,
  );
  const property = fc.asyncProperty(packets, async (bytes) => {
    for (const each of [bytes, echo(LAST)]) child.stdin.write(`${each.toString("hex")}\n`);
    const tokens = [SENT, LAST, UNSENT].filter(
      (each) => each === LAST || (bytes[0] === 8 && bytes.includes(each)),
    );
    expect(await heard()).toEqual(tokens);
  });
  await fc.assert(property, cases(80));
});

async function sendInChunks(socket, chunks) {
  socket.setNoDelay().on("error", () => {});
  for (const chunk of chunks) await new Promise((done) => socket.write(chunk, done));
  socket.end();
}

function message(head, body) {
  const chunked = `Transfer-Encoding: chunked\r\n\r\n${body.length.toString(16)}\r\n`;
  return [
    [`${head}\r\nContent-Length: ${body.length}\r\n\r\n`, body],
    [`${head}\r\n${chunked}`, body, "\r\n0\r\n\r\n"],
  ].map((parts) => Buffer.concat(parts.map((part) => Buffer.from(part))));
}

test("the control port ends each damaged request, and serves none whose seal is broken", async () => {
  const sealed = seal(key, withTicket({ session: "6".repeat(32), expect: [SENT] }));
  const requests = message("POST /v2/exchange HTTP/1.1", sealed);
  const ask = async (chunks) => {
    const socket = connect(Number(new URL(witness.url).port), HOST);
    let answer = "";
    const closed = new Promise((done) =>
      socket.on("data", (text) => (answer += text)).on("close", done),
    );
    await Promise.all([sendInChunks(socket, chunks), closed]);
    return answer;
  };
  const property = fc.asyncProperty(
    garbage(requests, MAX_REQUEST_BYTES),
    cuts,
    async (bytes, cut) => {
      const answer = await ask(cut(bytes));
      expect(answer).toMatch(/^(HTTP\/1\.1 (200|403|404|426) |$)/);
      if (!bytes.includes(sealed)) expect(answer).toMatch(/^(HTTP\/1\.1 4\d\d \r\n\r\n)?$/);
    },
  );
  await fc.assert(property, cases(100));
  for (const request of requests) expect(await ask([request])).toMatch(/^HTTP\/1\.1 200 /);
});

test("a damaged reply is a fault of the witness, or gives just the arrivals that it holds", async () => {
  const reply = await (await lineTo(witness.url)).ask({ session });
  const arrivals = [{ token: SENT, at: "icmp", from: HOST }];
  const repliesTo = (request) =>
    message(
      "HTTP/1.1 200 OK\r\nConnection: close",
      seal(key, withTicket({ ...reply, arrivals }), request),
    );
  let answer;
  const server = await lab.kept(
    lab.serveHttp(HOST, 0, async (request) =>
      sendInChunks(request.socket, answer(await buffer(request))),
    ),
  );
  const line = await lineTo(server.url);
  const ask = (given) => {
    answer = given;
    return line.ask({ session }, 60_000).catch((error) => error);
  };
  for (const form of [0, 1])
    expect(await ask((request) => [repliesTo(request)[form]])).toMatchObject({ arrivals });
  // A reply can only be made once its request is there, so each case is a seed for its damage.
  const property = fc.asyncProperty(fc.integer(), cuts, async (seed, cut) => {
    const damage = (good) => fc.sample(garbage(good, MAX_REPLY_BYTES), { seed, numRuns: 1 })[0];
    const outcome = await ask((request) => cut(damage(repliesTo(request))));
    if (outcome instanceof ControlError) expect(outcome.message).not.toContain("ETIMEDOUT");
    else expect(outcome.arrivals).toEqual(arrivals);
  });
  await fc.assert(property, cases(100));
});
