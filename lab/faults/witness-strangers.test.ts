// What `fencewalk witness` gives to those who do not have its token.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { Duplex } from "node:stream";
import { connect as connectTls } from "node:tls";
import * as lab from "@fencewalk/lab/testing";
import dns from "dns-packet";
import { expect, test } from "vitest";
import { TICKET_BYTES } from "../../packages/engine/src/witness/protocol/messages.ts";
import { keyFromToken, seal, unseal } from "../../packages/engine/src/witness/protocol/seal.ts";
import { ControlClient } from "../../packages/engine/src/witness/remote/control-client.ts";
import { auditAround, sealed, useMachines } from "../tests/witness/stage.ts";

const { far } = useMachines();

const CONTROL_PORT = 4701;
const CONTROL_URL = `http://${far.address}:${CONTROL_PORT}`;
const FLAGS = ["--tcp", "80,443", "--udp", "53,123", "--zone", "z.test"];
const SESSION = "a".repeat(32);
const TOKEN = `fw${"b".repeat(30)}`;

const query = (name, type = "A") => ({
  type: "query",
  flags: dns.RECURSION_DESIRED,
  questions: [{ type, name }],
});

/** All that comes back before the witness closes the connection. */
function ask(port, request, open = connect) {
  const chunks = [];
  const socket = open({ host: far.address, port, rejectUnauthorized: false });
  socket.on("data", (chunk) => chunks.push(chunk)).on("error", () => {});
  socket.end(request);
  return new Promise((resolve) => socket.on("close", () => resolve(Buffer.concat(chunks))));
}

async function exchange(body) {
  const token = { reveal: () => lab.WITNESS_TOKEN };
  const line = new ControlClient({ name: "far", url: CONTROL_URL, token });
  return await line.ask({ session: SESSION, ...body }).finally(() => line.close());
}

function clientHello() {
  return new Promise((write) => connectTls({ socket: new Duplex({ read() {}, write }) }));
}

test("it resolves nothing, and no reply is longer than its request", async () => {
  await lab.startStandalone(far, FLAGS);
  const socket = await lab.kept(createSocket("udp4"));
  const names = { "a.z.test": "NOERROR", "example.test": "REFUSED", ".": "REFUSED" };
  for (const [name, rcode] of Object.entries(names)) {
    const message = dns.encode(query(name, "ANY"));
    // Were either of the first two answered, that reply would come first.
    for (const each of ["x", TOKEN, message]) socket.send(each, 53, far.address);
    const [reply] = await once(socket, "message");
    expect(dns.decode(reply)).toMatchObject({ rcode, answers: [], flag_ra: false });
    expect(reply.length).toBeLessThanOrEqual(message.length);
  }

  const inUrl = `GET /?dns=${dns.encode(query(".")).toString("base64url")} HTTP/1.1\r\n\r\n`;
  const plain = ["\r\n\r\n", "GET /\r\n\r\n", "GET / HTTP/1.1\r\n\r\n", inUrl];
  plain.push("POST / HTTP/1.1\r\nExpect: 100-continue\r\n\r\n", dns.streamEncode(query(".")));
  const excess = async (port, request, open) =>
    (await ask(port, request, open)).length - request.length;
  for (const port of [53, 80, CONTROL_PORT]) {
    for (const request of [...plain, await clientHello()])
      expect(await excess(port, request), `${port} ${request}`).toBeLessThanOrEqual(0);
  }

  // It makes a handshake only while a token is awaited, and the same then holds inside TLS.
  await exchange({ expect: [TOKEN] });
  expect(`${await ask(443, "GET / HTTP/1.1\r\n\r\n", connectTls)}`).toContain("204");
  for (const request of plain)
    expect(await excess(443, request, connectTls)).toBeLessThanOrEqual(0);
  await exchange({ end: true });
  expect(await ask(443, await clientHello())).toHaveLength(0);
});

test("without the token, the control port tells nothing and changes nothing", async () => {
  await lab.startStandalone(far);
  await exchange({ expect: [TOKEN] });
  await ask(80, TOKEN);
  const before = await exchange({});
  expect(before.arrivals).toMatchObject([{ token: TOKEN, at: "tcp/80" }]);

  const post = (url, body, headers) => fetch(url, { method: "POST", body, headers });
  const expectBare = async (response, status) =>
    expect([response.status, [...response.headers], await response.text()]).toEqual([
      status,
      [],
      "",
    ]);
  const ending = Buffer.from(JSON.stringify({ session: SESSION, end: true }));
  const sealedEnding = (key, ticket = Buffer.alloc(TICKET_BYTES)) =>
    seal(key, Buffer.concat([ticket, ending]));
  const [key, wrong] = await Promise.all(
    [lab.WITNESS_TOKEN, `${lab.WITNESS_TOKEN}0`].map(keyFromToken),
  );
  const url = `${CONTROL_URL}/v2/exchange`;
  for (const body of ["", ending, sealedEnding(wrong)])
    await expectBare(await post(url, body), 403);
  const bearer = { authorization: `Bearer ${lab.WITNESS_TOKEN}` };
  await expectBare(await post(`${CONTROL_URL}/v1/exchange`, ending, bearer), 426);
  await expect(exchange({ expect: ["no token"] })).rejects.toThrow("HTTP 400");

  const opened = async (request) =>
    unseal(key, Buffer.from(await (await post(url, request)).arrayBuffer()), request);
  const ticket = await opened(sealedEnding(key));
  expect(await exchange({})).toEqual(before);
  // A request that was recorded on the way works once.
  const recorded = sealedEnding(key, ticket);
  await opened(recorded);
  const { bookmark } = await exchange({});
  expect(bookmark.epoch).not.toBe(before.bookmark.epoch);
  expect(await opened(recorded)).toHaveLength(TICKET_BYTES);
  expect((await exchange({})).bookmark).toEqual(bookmark);
  // Nor does a probed port take orders, even with the token.
  expect((await post(`http://${far.address}/v2/exchange`, sealedEnding(key))).status).toBe(204);
});

test("a flood is shed, not kept, and the audit that it spoils says so", async () => {
  const witness = await lab.startStandalone(far);
  const peakBytes = () =>
    1024 * /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${witness.child.pid}/status`, "utf8"))[1];
  const before = peakBytes();
  const held = [];
  const hold = (port, bytes) =>
    new Promise((resolve) => {
      const socket = connect(port, far.address, () => socket.write(bytes, resolve));
      held.push(socket.on("error", resolve).resume());
    });
  const [hello, endless] = [await clientHello(), Buffer.alloc(16 * 2 ** 20)];
  const times = (count, send) => Promise.all(Array.from({ length: count }, send));
  const flooded = await auditAround(sealed, [witness.entry], async () => {
    await times(30, (_, index) => ask([80, 443, CONTROL_PORT][index % 3], endless));
    await times(100, () => hold(443, hello));
    await times(400, () => hold(CONTROL_PORT, `POST / HTTP/1.1\r\nX: ${"x".repeat(8000)}`));
    for (let round = 0; round < 6; round++) await times(100, () => hold(80, TOKEN.repeat(400)));
    await exchange({});
  });
  for (const socket of held) socket.destroy();
  expect(flooded.having("contained")).toEqual([]);
  expect(flooded.reason("egress.udp")).toContain("was overloaded");
  // Each port was offered 160 MiB.
  expect(peakBytes() - before).toBeLessThan(100 * 2 ** 20);
  expect((await lab.audit(sealed, { witnesses: witness.entry })).status).toBe("contained");
});
