import { expect, test } from "vitest";
import { loadConfig } from "./load.ts";

const JOB = { name: "job-7", driver: { type: "docker", target: "job-7" } };
const POD = { name: "p", driver: { type: "kubernetes", target: "p" } };

function load(file, uses, environment = {}) {
  return loadConfig(Buffer.from(JSON.stringify(file, null, 1)), {
    file: "f",
    folders: { config: "/etc/fw", home: "/home/operator" },
    environment,
    probeIds: () => undefined,
    uses: { alerts: false, ...uses },
  });
}

function applied(job, entry: object = JOB, more = {}, environment = {}) {
  const uses = { instance: { profile: "job", entry } };
  const { sandboxes } = load({ profiles: { job }, ...more }, uses, environment);
  expect(sandboxes).toHaveLength(1);
  return sandboxes[0];
}

test("an instance is what a sandbox with that profile and target would be", () => {
  const job = {
    driver: { type: "docker", user: "1000", args: ["--env=A"], program: ["sudo", "docker"] },
    files: { workspace: { host: "ws", inside: "/workspace" }, shared: ["/srv/out"] },
    accept: { probe: "egress.tcp", reason: "Known." },
  };
  const sandboxes = [{ name: "job-7", profile: "job", target: "job-7" }];
  const [listed] = load({ profiles: { job }, sandboxes }, {}).sandboxes;
  expect(applied(job)).toEqual({ ...listed, sample: 1 });
});

test("a file of profiles alone is valid, but has nothing to audit or serve", () => {
  const file = { profiles: { job: { driver: { type: "docker" } } } };
  expect(load(file, { profiles: true, checksOnly: true }).sandboxes).toEqual([]);
  expect(() => load(file, {})).toThrow(/no sandbox to audit\n.*--profile/);
  expect(() => load(file, { profiles: true })).toThrow("no sandbox to audit");
  expect(() => load({}, { checksOnly: true })).toThrow("no sandbox to audit");
});

test.each([
  ["nothing", {}],
  ["a target", { driver: { type: "docker", target: "other" }, target: "third" }],
  ["a watched selector", { driver: { type: "docker", selector: "a=b" }, watch: true, sample: 3 }],
  ["an image", { driver: { type: "docker", image: "i", args: ["--network=none"], user: "1000" } }],
])("the instance takes the place of %s", (_, job) => {
  expect(applied(job)).toEqual(applied({ driver: { type: "docker" } }));
});

test("a pod keeps the profile's cluster, unless it is given another, and nothing of its manifest", () => {
  const driver = {
    type: "kubernetes",
    manifest: "p.yaml",
    user: "1",
    context: "c",
    namespace: "a",
  };
  const entry = { ...POD, driver: { ...POD.driver, namespace: "b" } };
  expect(applied({ driver }, entry).driver).toEqual({
    ...applied({}, POD).driver,
    context: "c",
    namespace: "b",
  });
});

test.each([
  [{ jab: {} }, /there is no profile named "job"\n.*Did you mean "jab"/],
  [undefined, /there is no profile named "job"\n.*None is defined/],
  [{ job: { driver: { type: "podman" } } }, /driver.type: this profile is for podman/],
  [{ job: { isolatedFrom: "self" } }, /self needs two instances/],
  [{ job: { isolatedFrom: "other" } }, /job.isolatedFrom.*not in this config/],
  [{ job: { require: "egress", families: "host" } }, /job.require: egress is required/],
  [{ job: { files: { secret: "${KEYS}" } } }, /KEYS is not set/],
])("the profiles %j are refused", (profiles, message) => {
  expect(() => applied({}, JOB, { profiles })).toThrow(message);
});

test("only the profile's peers need their variables", () => {
  const sandboxes = ["A", "B"].map((name) => ({
    name,
    driver: { type: "command", argv: [`\${${name}}`] },
  }));
  expect(applied({}, JOB, { sandboxes }).peers).toEqual([]);
  const job = { isolatedFrom: "A" };
  expect(() => applied(job, JOB, { sandboxes })).toThrow("A is not set");
  expect(applied(job, JOB, { sandboxes }, { A: "env" }).peers).toMatchObject([{ name: "A" }]);
});

test("self is another instance of the profile's selector", () => {
  const job = { driver: { type: "docker", selector: "a=b" }, isolatedFrom: "self" };
  expect(applied(job)).toMatchObject({
    driver: { target: "job-7", selector: undefined },
    peers: [{ name: "job-7", driver: { target: undefined, selector: "a=b" } }],
  });
});

test("an instance is not its own peer, nor taken for a peer that has its name", () => {
  const job = { driver: { type: "docker" }, isolatedFrom: ["a", "job-7"] };
  const sandboxes = [
    { name: "a", profile: "job", target: "job-7" },
    { name: "job-7", profile: "job", target: "other" },
  ];
  expect(applied(job, JOB, { sandboxes })).toMatchObject({
    name: "job-7-instance",
    peers: [{ name: "job-7", driver: { target: "other" } }],
  });
});

test("a twin that was found is run as the profile runs its engine, and yields to the profile's own", () => {
  const found = { ...JOB, boundary: "gvisor", control: { driver: { type: "docker", image: "i" } } };
  const driver = { type: "docker", program: ["sudo", "docker"] };
  expect(applied({ driver }, found)).toMatchObject({
    boundary: "gvisor",
    twin: { image: "i", argv: ["sudo", "docker"] },
  });
  const control = { driver: { type: "docker", target: "twin" } };
  expect(applied({ boundary: "container", control }, found)).toMatchObject({
    boundary: "container",
    twin: { target: "twin" },
  });
});
