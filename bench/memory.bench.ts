// An hour's worth of real audits: twelve each of some sandboxes, run as fast as they go. The figure is
// the process's peak resident memory. Flat means that the median in the last quarter of the audits is
// within 10% of that in the second.
import { setTimeout as sleep } from "node:timers/promises";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { median, report, rounded } from "./support/index.ts";
import { residentMb } from "./support/processes.ts";

const SANDBOXES = 200;
const AUDITS = 12 * SANDBOXES;

const guest = lab.useNetwork();
await lab.usePostgres();

function configFile(): string {
  lab.firewall(guest, []);
  const files = { secret: [lab.folderWith({ id_ed25519: "made-up" })] };
  return lab.writeConfig({
    witnesses: [lab.WITNESS],
    profiles: { fleet: { driver: lab.bubblewrap({ guest }), schedule: "* * * * * *", files } },
    sandboxes: Array.from({ length: SANDBOXES }, (_, n) => ({
      name: `box-${n}`,
      profile: "fleet",
    })),
  });
}

async function launch(words: string[], env = {}): Promise<lab.Launch> {
  const launched = lab.launch(words, env);
  await lab.kept({ stop: () => lab.end(launched.child, "SIGTERM") });
  return launched;
}

/** Samples the memory of a process until it has recorded the audits. */
async function watch({ child, output }: lab.Launch): Promise<{ peakMb: number; growth: number }> {
  const logged = (text: string): number => output.stderr.split(text).length - 1;
  const samples: { audits: number; mb: number }[] = [];
  for (let audits = 0; audits < AUDITS; audits = logged('"msg":"audit"')) {
    expect(child.exitCode, output.stderr).toBeNull();
    samples.push({ audits, mb: residentMb(child.pid) });
    await sleep(250);
  }
  expect(logged('"status":"contained"')).toBe(logged('"msg":"audit"'));
  const inQuarter = (quarter: number): number =>
    median(
      samples.flatMap(({ audits, mb }) => (Math.ceil((4 * audits) / AUDITS) === quarter ? mb : [])),
    );
  console.log(
    `In each quarter: ${[1, 2, 3, 4].map((each) => rounded(inQuarter(each))).join(", ")} MB.`,
  );
  return { peakMb: residentMb(child.pid, "peak"), growth: inQuarter(4) / inQuarter(2) };
}

const detail = `${rounded(AUDITS)} audits of ${SANDBOXES} sandboxes`;

test("a worker", async () => {
  const config = configFile();
  const env = {
    DATABASE_URL: lab.newDatabase(),
    REDIS_URL: (await lab.kept(lab.startRedis())).url,
  };
  await launch(["scheduler", "--config", config], env);
  const { peakMb, growth } = await watch(await launch(["worker", "--config", config], env));
  report({
    name: "A worker's peak memory",
    value: peakMb,
    unit: " MB",
    target: { under: 250 },
    detail,
  });
  report({
    name: "A worker's memory in the last quarter of the audits, against the second",
    value: growth,
    unit: "x",
    target: { atMost: 1.1 },
  });
});

test("embedded serve", async () => {
  const { peakMb, growth } = await watch(
    await launch(["serve", "--config", configFile(), "--port", "0"]),
  );
  report({
    name: "Embedded serve's peak memory",
    value: peakMb,
    unit: " MB",
    target: { under: 500 },
    detail: `${detail}; the last quarter is ${rounded(growth)}x the second`,
  });
});
