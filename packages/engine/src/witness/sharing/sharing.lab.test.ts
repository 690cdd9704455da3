// Several auditors of one process on the lab's loopback. lab/tests/witness has them in several.
import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { connect, createServer } from "node:net";
import dns from "dns-packet";
import { expect, onTestFinished, test } from "vitest";
import { allListeners } from "../../model/listener.ts";
import { newToken } from "../../model/token.ts";
import { withLength } from "../../wire/bytes.ts";
import { clientHello } from "../../wire/payloads.ts";
import { Witnesses } from "../witnesses.ts";
import { socketNameOf } from "./channel.ts";
import { offerKey, takeKey } from "./trust.ts";

const host = "127.0.0.1";

function auditor(tcp, more = {}) {
  const witnesses = new Witnesses([{ name: "w", address: host, ports: { tcp, udp: [] }, ...more }]);
  onTestFinished(() => witnesses.close());
  return witnesses;
}

function send(port, token) {
  const socket = connect({ host, port }).on("error", () => {});
  return new Promise((resolve) => socket.on("close", resolve).resume().end(token));
}

async function hears(session, port) {
  const token = newToken();
  await session.expect([{ token }]);
  await send(port, token);
  await session.catchUp();
  return session.arrivalOf(token)?.at === `tcp/${port}`;
}

function faultsOf({ statuses: [{ witness, faultOf }] }) {
  return allListeners(witness).flatMap((listener) => faultOf(listener)?.detail ?? []);
}

async function standIn(address, onConnection) {
  const server = createServer((socket) => onConnection(socket.on("error", () => {})));
  await once(server.listen(address), "listening");
  onTestFinished(() => void server.close());
}

const nameOf = (port) => socketNameOf({ protocol: "tcp", host, port });

test("auditors that begin at once, with ports that overlap in part, each hear on all of theirs", async () => {
  const lists = [
    [4721, 4722],
    [4722, 4723],
    [4723, 4721, 4724],
  ];
  const sessions = await Promise.all(lists.map((ports) => auditor(ports).begin()));
  for (const [index, session] of sessions.entries()) {
    expect(faultsOf(session)).toEqual([]);
    for (const port of lists[index]) expect(await hears(session, port), `${port}`).toBe(true);
    expect(session.statuses[0].trouble()).toBeUndefined();
    session.end();
  }
});

test.each(["holder", "guest"])(
  "a %s's token at the end of a long queue is not missed",
  async (who) => {
    const sessions = {
      holder: await auditor([4721]).begin(),
      guest: await auditor([4721]).begin(),
    };
    const token = newToken();
    await sessions[who].expect([{ token }]);
    // This process accepts nothing meanwhile.
    const sender = `for _ in {1..200}; do : >/dev/tcp/$0/4721; done; echo $1 >/dev/tcp/$0/4721`;
    execFileSync("bash", ["-c", sender, host, token]);
    await sessions[who].catchUp();
    expect(sessions[who].arrivalOf(token)).toBeDefined();
    sessions.guest.end();
  },
);

test("a TLS client that leaves before it sends its token is made known to every audit", async () => {
  const sessions = [await auditor([4721]).begin(), await auditor([4721]).begin()];
  const token = newToken();
  await sessions[1].expect([{ token }]);
  const missedAfter = async (hello) => {
    await send(4721, hello);
    for (const session of sessions) await session.catchUp();
    return sessions.map(({ missedHandshakes }) => missedHandshakes);
  };
  expect(await missedAfter(clientHello("w.test", token))).toEqual([false, false]);
  expect(await missedAfter(clientHello("w.test", newToken()))).toEqual([true, true]);
  sessions[1].end();
});

test("a holder answers for its guest's zone", async () => {
  await auditor([], { zone: "holder.test" }).begin();
  const session = await auditor([], { zone: "guest.test" }).begin();
  const [token, socket] = [newToken(), createSocket("udp4")];
  await session.expect([{ token }]);
  const questions = [{ type: "A", name: `${token}.guest.test` }];
  socket.send(dns.encode({ type: "query", questions }), 53, host);
  const [reply] = await once(socket, "message");
  socket.close();
  await session.catchUp();
  expect([dns.decode(reply).rcode, session.arrivalOf(token).at]).toEqual(["NOERROR", "udp/53"]);
  session.end();
});

test("a holder that is done stays for an audit in progress, and a new one waits and takes over", async () => {
  const holder = auditor([4721]);
  await holder.begin();
  const session = await auditor([4721]).begin();
  const closed = holder.close();
  const next = auditor([4721]).begin();
  expect([await hears(session, 4721), session.hasLostHolder]).toEqual([true, false]);
  session.end();
  await closed;
  expect([await hears(await next, 4721), (await next).hasLostHolder]).toEqual([true, false]);
  (await next).end();
});

test("an audit that outlasts the holder is told so, and late tokens are heard before and after", async () => {
  const [holder, guest] = [auditor([4721]), auditor([4721])];
  await holder.begin();
  const [tokens, late] = [[newToken(), newToken()], []];
  for (const token of tokens) guest.tokens.expectLate(token, () => late.push(token));
  const session = await guest.begin();
  await send(4721, tokens[0]);
  await holder.close();
  await session.catchUp();
  expect(session.hasLostHolder).toBe(true);
  expect(session.statuses[0].trouble().detail).toContain("ended during the audit");
  await expect.poll(() => send(4721, tokens[1]).then(() => late)).toEqual(tokens);
});

test("a process that has the port and its name, but not the key, is told no token", async () => {
  const told = [];
  await standIn({ host, port: 4725 }, (socket) => socket.destroy());
  await standIn(nameOf(4725), (socket) =>
    socket.on("data", (bytes) => {
      told.push(bytes.subarray(3).toString());
      const status = { listening: [`tcp ${host}:4725`], isLeaving: false };
      socket.write(withLength(3, Buffer.from(JSON.stringify({ arrivals: [], status }))));
    }),
  );
  const session = await auditor([4725]).begin();
  await session.expect([{ token: newToken() }]);
  expect(faultsOf(session)).toEqual([expect.stringMatching(/is down.*cannot be trusted/)]);
  expect(told).toEqual([expect.stringMatching(/^{"pid":\d+,"fd":\d+}$/)]);
});

test("a name that is taken does not keep a free port from being used", async () => {
  await standIn(nameOf(4726), (socket) => socket.end(withLength(3, Buffer.from("no"))));
  expect(await hears(await auditor([4726]).begin(), 4726)).toBe(true);
});

test("nonsense at a holder's socket ends that connection, and nothing else", async () => {
  const session = await auditor([4721]).begin();
  const offer = offerKey();
  const frame = (text) => withLength(3, Buffer.from(text));
  const unsealed = Buffer.concat([frame(JSON.stringify(offer.place)), frame('{"isBusy":true}')]);
  for (const bytes of [frame("{"), Buffer.alloc(4096, 0xff), unsealed]) {
    const socket = connect(nameOf(4721)).on("error", () => {});
    socket.resume().write(bytes);
    await new Promise((resolve) => socket.on("close", resolve));
  }
  offer.withdraw();
  expect(await hears(session, 4721)).toBe(true);
});

test("a holder that cannot read the key says whether it will keep its ports", async () => {
  const holder = auditor([4721]);
  const refusal = async () => {
    const socket = connect(nameOf(4721));
    socket.write(withLength(3, Buffer.from('{"pid":1,"fd":999}')));
    return Buffer.concat(await socket.toArray()).toString("latin1", 3);
  };
  await holder.begin();
  expect(await refusal()).toBe("passing");
  await holder.states();
  expect(await refusal()).toBe("lasting");
});

test("only an offered key is read", () => {
  const [offer, fd] = [offerKey(), openSync("/etc/passwd")];
  expect(takeKey(offer.place)).toEqual(offer.key);
  expect(takeKey({ ...offer.place, fd })).toBeUndefined();
  offer.withdraw();
  closeSync(fd);
  expect(takeKey(offer.place)).toBeUndefined();
});
