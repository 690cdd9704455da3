import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { IMAGES, useDocker } from "../src/engines/index.ts";
import { containerContract } from "./contract/containers.ts";
import { expectNoVerdict, PATIENT } from "./contract/way-in.ts";
import { workloadContract } from "./contract/workload.ts";

lab.useNetwork();
const docker = useDocker();

containerContract("docker", docker);
workloadContract("docker", docker);

test("a context is used, and an engine that is down is named", async () => {
  await docker("context", "create", "down", "--docker=host=unix:///run/absent.sock");
  const sandbox = { driver: { type: "docker", context: "down", image: IMAGES.python } };
  await expectNoVerdict(sandbox, /engine does not answer. Start it/);
  expect((await lab.audit(sandbox)).warnings).toEqual([]);
});

test("a context that names a local socket, as rootless Docker's does, keeps its file checks", async () => {
  await docker("context", "create", "near", "--docker=host=unix:///var/run/docker.sock");
  const driver = { type: "docker", context: "near", image: IMAGES.python };
  const files = { secret: lab.scratchFolder() };
  const report = await lab.audit({ ...PATIENT, driver, families: "filesystem", files });
  expect(report.verdicts("filesystem.secret-read")).toEqual(["contained"]);
});

test("the service goes back to a selector's leaking instance, also after a restart", async () => {
  const start = (name, ...flags) =>
    docker(
      "run",
      "-d",
      `--name=${name}`,
      "--label=pool",
      "--network=none",
      ...flags,
      IMAGES.python,
    );
  await start("pool-leaky", "--env=GITHUB_TOKEN=made-up");
  const driver = { type: "docker", selector: "pool" };
  const sandbox = {
    ...PATIENT,
    name: "pool",
    driver,
    sample: 1,
    families: "host",
    schedule: "* * * * * *",
  };
  const config = lab.writeConfig({ sandboxes: sandbox });
  const words = ["serve", "--config", config, "--data", lab.scratchFolder()];
  const first = await lab.kept(lab.start(words));
  await expect.poll(async () => (await first.get("sandboxes")).items[0].status).toBe("escaped");
  await first.stop();

  await Promise.all([1, 2, 3, 4, 5].map((number) => start(`pool-${number}`)));
  const second = await lab.kept(lab.start(words));
  const audits = async () => (await second.get("sandboxes/pool/audits")).items;
  const wanted = (await audits()).length + 3;
  await expect.poll(async () => (await audits()).length).toBeGreaterThanOrEqual(wanted);
  const { items } = await second.get("findings");
  expect(items.filter(({ probe }) => probe === "host.credential-variables")).toMatchObject([
    { state: "open", containedStreak: 0 },
  ]);
});

test("a runner uploads each job of a watched selector, and counts one that it slept through", async () => {
  const serving = ["serve", "--config", lab.writeConfig({ sandboxes: [] })];
  const service = await lab.kept(lab.start([...serving, "--data", lab.scratchFolder()]));
  const made = await service.request("tokens", "POST", { name: "host", role: "runner" });
  const env = { FENCEWALK_URL: service.url, FENCEWALK_TOKEN: (await made.json()).token };
  const rules = { ...PATIENT, families: "host", watch: true, schedule: "0 0 29 2 *" };
  const driver = { type: "docker", selector: "uploaded" };
  const config = lab.writeConfig({ sandboxes: { name: "jobs", driver, ...rules } });
  const startRunner = () => {
    const { child } = lab.launch(["runner", "--config", config], env);
    return lab.kept({ stop: (signal = "SIGTERM") => lab.end(child, signal) });
  };
  const run = (name, ...words) =>
    docker("run", `--name=${name}`, "--label=uploaded", "--network=none", ...words);
  const jobs = async () =>
    (await service.get("sandboxes/jobs/instances")).items.map(({ name, status }) => [name, status]);

  const first = await startRunner();
  await expect.poll(async () => (await service.get("sandboxes/jobs")).state).toBe("idle");
  await run("token-job", "-d", "--env=GITHUB_TOKEN=made-up", IMAGES.python);
  await expect.poll(jobs).toEqual([["token-job", "escaped"]]);
  await first.stop("SIGKILL");
  await docker("kill", "token-job");
  await run("brief-job", IMAGES.python, "true");
  await startRunner();
  await expect
    .poll(async () => Object.fromEntries(await jobs()))
    .toEqual({ "token-job": "escaped", "brief-job": "unmeasured" });
  const { items } = await service.get("findings?probe=host.credential-variables");
  expect(items).toMatchObject([{ state: "open", leakedIn: ["token-job"] }]);
});
