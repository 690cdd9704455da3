import { expect, test } from "vitest";
import { parseConfig } from "../config-file.ts";
import { kindOf } from "../kinds/all.ts";
import { prepareTrial } from "../prepare.ts";
import { loadCatalogue } from "../probes/load.ts";
import { listenerFault } from "../witness/watch.ts";
import { attemptsOf } from "./attempts.ts";
import { Planner } from "./planner.ts";

const driver = { type: "command", argv: ["true"] };
const network = { allow: ["10.77.0.3:80"], deny: ["10.77.0.5:5432"] };
const metadata = { provider: "aws", url: "http://10.77.0.9" };
const settings = {
  witnesses: [{ name: "host", vantage: "host", address: "10.77.0.1", zone: "z.lab.test" }],
  sandboxes: [
    { name: "first", driver, network, metadata },
    { name: "alike", driver, network, metadata, files: { secret: ["/srv/keys"] } },
    { name: "denies", driver, network: { deny: ["10.77.0.5:6379"] }, metadata },
    { name: "cloud", driver, network, metadata: { ...metadata, provider: "gcp" } },
    { name: "guest", driver, network, metadata, boundary: "vm" },
  ],
};
const { config, catalogue } = parseConfig(
  Buffer.from(JSON.stringify(settings)),
  "/srv/fencewalk.yaml",
  (own) => loadCatalogue("probes", own),
  { alerts: false },
);

test("each sandbox gets the checks that it would get alone", async () => {
  const shared = new Planner(config.witnesses, catalogue);
  for (const sandbox of config.sandboxes) {
    const alone = await new Planner(config.witnesses, catalogue).checksFor(sandbox);
    expect(await shared.checksFor(sandbox)).toEqual(alone);
  }
});

test("kept attempts are those that would be made anew, and hold no earlier token", async () => {
  const [sandbox] = config.sandboxes;
  const checks = await new Planner(config.witnesses, catalogue).checksFor(sandbox);
  const taken = listenerFault({ detail: "Taken.", fix: "Free it." }, 80, true);
  for (const check of checks.filter(({ probe }) => kindOf(probe).steady)) {
    const earlier = [];
    for (const lostPort of [-1, -1, -1, 80, 80, 80, -1]) {
      const shift = { faultOf: (_, { port }) => (port === lostPort ? taken : undefined) };
      const trial = prepareTrial(check, shift, { sandbox });
      const anew =
        kindOf(check.probe).attempts?.(trial, { sandbox }) ??
        trial.variants.flatMap(({ variables }) =>
          attemptsOf(check.probe, { ...variables, token: trial.token }),
        );
      const text = JSON.stringify(trial.attempts);
      expect(text).toBe(JSON.stringify(anew));
      expect(earlier.filter((token) => text.includes(token))).toEqual([]);
      earlier.push(trial.token);
    }
  }
});
