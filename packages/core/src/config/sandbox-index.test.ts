import { expect, test } from "vitest";
import { loadConfig } from "./load.ts";

const command = (...argv) => ({ type: "command", argv });
const FILE = {
  service: { url: "https://f.example.com", heartbeat: "${BEAT}" },
  witnesses: [
    {
      name: "w",
      vantage: "lan",
      address: "${ADDRESS}",
      url: "http://w.test:4701",
      token: "${TOKEN}",
    },
  ],
  profiles: {
    evals: { driver: { type: "docker", env: { KEY: "${EVAL_KEY}" } }, targets: "e-*", pool: "gpu" },
  },
  sandboxes: [
    {
      name: "a",
      driver: command("${WAY}"),
      network: { deny: "${DATABASE}" },
      accept: { probe: "egress.denied-address", target: "${DATABASE}", reason: "Known." },
    },
    { name: "b", profile: "evals", target: "e-1" },
  ],
  alerts: [{ name: "ops", type: "slack", url: "${HOOK}", minSeverity: "high" }],
};
const OF_WORKERS = {
  ADDRESS: "10.77.0.1",
  TOKEN: "made-up-witness-token",
  HOOK: "https://hooks.example.com/made-up",
};
const OF_DEFAULT = { ...OF_WORKERS, WAY: "made-up-launcher", DATABASE: "db.lab.test:5432" };

function load(file, { pools = [], heartbeat = false, environment = {}, folder = "/c" } = {}) {
  const uses = { profiles: true, pools, heartbeat, alerts: pools.length > 0 };
  const folders = { config: folder, home: folder };
  const options = { file: "f", folders, environment, probeIds: () => undefined, uses };
  return loadConfig(Buffer.from(JSON.stringify(file)), options);
}

const withA = (more) => ({ ...FILE, sandboxes: [{ ...FILE.sandboxes[0], ...more }] });
const policyOf = (file) => load(file).sandboxIndex.entries[0].policyText;

test("processes with different variables and folders agree, and each gets only its share", () => {
  const api = load(FILE);
  const scheduler = load(FILE, { heartbeat: true, environment: { BEAT: "http://b.test/made-up" } });
  const worker = load(FILE, { pools: ["default"], environment: OF_DEFAULT, folder: "/other" });
  const gpu = load(FILE, { pools: ["gpu"], environment: { ...OF_WORKERS, EVAL_KEY: "made-up" } });
  const agreed = ({ sandboxIndex }) => [
    sandboxIndex.text,
    sandboxIndex.entries.map((each) => each.policyText),
  ];
  for (const other of [scheduler, worker, gpu]) expect(agreed(other)).toEqual(agreed(api));
  expect(api).toMatchObject({ sandboxes: [], profiles: [], witnesses: [], alerts: [] });
  expect(api.service).toEqual({ url: FILE.service.url });
  expect(api.sandboxIndex).toMatchObject({
    entries: [{ pool: "default" }, { pool: "gpu" }, { pool: "gpu", profile: { driver: "docker" } }],
    routes: [{ name: "ops", type: "slack", route: { minSeverity: "high" } }],
    witnesses: [{ name: "w", vantage: "lan", standalone: true }],
  });
  expect(worker).toMatchObject({ sandboxes: [{ name: "a" }], profiles: [] });
  expect(gpu).toMatchObject({ sandboxes: [{ name: "b" }], profiles: [{ name: "evals" }] });
});

test("a worker gets a sandbox that has a variable in its name", () => {
  const environment = { ...OF_DEFAULT, STAGE: "ci" };
  const { sandboxes } = load(withA({ name: "a-${STAGE}" }), { pools: ["default"], environment });
  expect(sandboxes).toMatchObject([{ name: "a-ci" }]);
});

test("a variable is an error in the process that uses it", () => {
  expect(() => load(FILE, { heartbeat: true })).toThrow("BEAT is not set");
  expect(() => load(FILE, { pools: ["gpu"], environment: OF_DEFAULT })).toThrow("EVAL_KEY is not");
  expect(() => load(withA({ schedule: "${WHEN}" }))).toThrow("WHEN is not set");
  const peered = {
    ...FILE,
    sandboxes: [withA({ isolatedFrom: "b" }).sandboxes[0], FILE.sandboxes[1]],
  };
  expect(() => load(peered, { pools: ["default"], environment: OF_DEFAULT })).toThrow("EVAL_KEY");
});

test("a policy is what decides verdicts, in its profile, its peers and the witnesses too", () => {
  const same = { pool: "other", schedule: "@daily", labels: { a: "b" }, "x-note": "Text." };
  expect(policyOf(withA(same))).toBe(policyOf(FILE));
  expect(policyOf(withA({ timeout: "3s" }))).not.toBe(policyOf(FILE));
  const moved = { ...FILE, witnesses: [{ ...FILE.witnesses[0], address: "10.77.0.2" }] };
  expect(policyOf(moved)).not.toBe(policyOf(FILE));
  const sandboxes = [withA({ isolatedFrom: "b" }).sandboxes[0], FILE.sandboxes[1]];
  const profiles = { evals: { ...FILE.profiles.evals, runtime: "sh" } };
  expect(policyOf({ ...FILE, sandboxes, profiles })).not.toBe(policyOf({ ...FILE, sandboxes }));
});

test("a peer that a variable names is part of the policy, and every process needs that variable", () => {
  const sandboxes = [withA({ isolatedFrom: "${PEER}" }).sandboxes[0], FILE.sandboxes[1]];
  const profiles = { evals: { ...FILE.profiles.evals, runtime: "sh" } };
  const policyWith = (more) =>
    load({ ...FILE, sandboxes, ...more }, { environment: { PEER: "b" } }).sandboxIndex.entries[0]
      .policyText;
  expect(policyWith({ profiles })).not.toBe(policyWith({}));
  expect(() => load({ ...FILE, sandboxes })).toThrow("PEER is not set");
});

test("what is hashed holds no login, and says whether it leaves out a value", () => {
  const sandboxIndexOf = (more) =>
    load({ sandboxes: [{ name: "a", driver: command("env"), ...more }] }).sandboxIndex;
  const cache = { name: "c", type: "npm", url: "http://c.test", auth: { token: "made-up-word" } };
  for (const more of [{ network: { proxy: "http://me:made-up-word@p.test" } }, { caches: cache }]) {
    expect(JSON.stringify(sandboxIndexOf(more))).not.toContain("made-up-word");
    expect(sandboxIndexOf(more).entries[0].hidesValues).toBe(true);
  }
  expect(sandboxIndexOf({ driver: command("${WAY}") }).entries[0].hidesValues).toBe(true);
  expect(sandboxIndexOf({ driver: command("$${TEXT}") }).entries[0].hidesValues).toBe(false);
});

test.each([
  ["ssh://@@host", "root", "agent", false],
  ["http://@:made-up@p.test", "strict", "lenient", false],
  ["http://me:@@p.test", "one-word", "another", true],
  ["https://@@p.test", "one-token", "another", true],
])("in %s, the policies with %s and with %s read the same: %s", (url, one, other, isSame) => {
  const policyWith = (part) => policyOf(withA({ driver: command(url.replace("@", part)) }));
  expect(policyWith(one) === policyWith(other)).toBe(isSame);
});
