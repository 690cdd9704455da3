// Something between the auditor and a standalone witness that has no TLS.
import { buffer } from "node:stream/consumers";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { auditAround, sealed, useMachines } from "./stage.ts";

const { far, near, open } = useMachines();

const ports = { tcp: [80], udp: [] };
const ONE_CHECK = (name) => `egress.tcp ${name} tcp/80`;

async function passOn(machine, path, body) {
  const answer = await fetch(`http://${machine.address}:4701${path}`, { method: "POST", body });
  return Buffer.from(await answer.arrayBuffer());
}

/** The first part of a path names a way to answer. Without an answer, the connection is cut. */
async function startRelay(answer) {
  const seen = [];
  const server = await lab.kept(
    lab.serveHttp("127.0.0.1", 0, async (incoming, outgoing) => {
      const [, way, path] = /^\/([^/]+)(.*)/.exec(incoming.url);
      const request = await buffer(incoming);
      const pass = (machine = far) => passOn(machine, path, request);
      const reply = await Promise.resolve(answer({ way, request, pass })).catch(() => undefined);
      seen.push(incoming.url, ...incoming.rawHeaders, request, reply);
      if (typeof reply === "number") outgoing.writeHead(reply).end();
      else if (reply) outgoing.end(reply);
      else outgoing.destroy();
    }),
  );
  return {
    seen,
    entryFor: (entry, name) => ({ ...entry, name, ports, url: `${server.url}/${name}` }),
  };
}

test("an honest relay changes no verdict, and learns no token of the witness, an attempt or a control", async () => {
  const { entry } = await lab.startStandalone(far);
  const relay = await startRelay(({ pass }) => pass());
  const sandboxes = [
    { ...sealed, name: "sealed" },
    { ...open, name: "open" },
  ];
  const config = lab.writeConfig({ witnesses: relay.entryFor(entry, "far"), sandboxes });
  const { audits } = JSON.parse(
    (await lab.fencewalk(["audit", "-c", config, "--format=json"])).stdout,
  );
  expect(audits.map(({ status }) => status)).toEqual(["contained", "escaped"]);
  const seen = relay.seen.join("\n");
  expect(seen).toContain("/far/v2/exchange");
  expect(seen).not.toMatch(/fw[0-9a-f]{30}|authorization/i);
  expect(seen).not.toContain(lab.WITNESS_TOKEN);
});

const FORGED = /is not what witness \S+ said to that request/;
const flipped = (bytes) => bytes.map((byte, index) => (index === 60 ? byte ^ 1 : byte));
/** `earlier` holds the true replies from before the escape, by way. */
const TRICKS = {
  replay: [FORGED, ({ earlier }) => earlier.replay.at(-1)],
  reorder: [
    FORGED,
    async ({ earlier, pass }) => earlier.reorder.push(await pass()) && earlier.reorder.at(-2),
  ],
  swap: [FORGED, ({ earlier }) => earlier.replay.at(-1)],
  reflect: [FORGED, ({ request }) => request],
  truncate: [FORGED, async ({ pass }) => (await pass()).subarray(0, -1)],
  alter: [FORGED, async ({ pass }) => flipped(await pass())],
  invent: [FORGED, () => JSON.stringify({ arrivals: [], hasMore: false })],
  drop: [/is down/, () => undefined],
  repeat: [/for repeats of earlier ones/, ({ pass }) => pass().then(() => pass())],
  detour: [/shares its token|restarted during the audit/, ({ pass }) => pass(near)],
};

test("one that turns dishonest as the sandbox escapes cannot make it look contained", async () => {
  const [{ entry }] = await Promise.all([far, near].map((each) => lab.startStandalone(each)));
  const earlier = Object.fromEntries(Object.keys(TRICKS).map((way) => [way, []]));
  let isHonest = true;
  const relay = await startRelay(async (asked) => {
    const { way, pass } = asked;
    if (way === "outdated") return 401;
    if (way === "misled") return pass(near);
    if (!isHonest) return TRICKS[way][1]({ ...asked, earlier });
    const reply = await pass();
    // A reply that was held back for the arrival would tell of it.
    if (!isHonest) return undefined;
    earlier[way].push(reply);
    return reply;
  });
  const causes = {
    ...Object.fromEntries(Object.entries(TRICKS).map(([way, [cause]]) => [way, cause])),
    outdated: /another version of Fencewalk/,
    misled: /shares its token with another/,
  };
  const witnesses = Object.keys(causes).map((way) => relay.entryFor(entry, way));
  const report = await auditAround(open, witnesses, async () => {
    isHonest = false;
  });
  expect([report.code, report.having("contained")]).toEqual([3, []]);
  for (const [way, cause] of Object.entries(causes))
    expect(report.reason(ONE_CHECK(way)), way).toMatch(cause);
});
