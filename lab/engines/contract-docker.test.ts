import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { IMAGES, useDocker } from "../src/engines/index.ts";
import { containerContract } from "./contract/containers.ts";
import { expectNoVerdict, PATIENT } from "./contract/way-in.ts";

lab.useNetwork();
const docker = useDocker();

containerContract("docker", docker);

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
