// Debian's Prometheus, with the examples' config and rules.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { setUp } from "../tests/service-stage.ts";

await lab.usePostgres();
const guest = lab.useNetwork();
const example = (name) => readFileSync(`examples/prometheus/${name}`, "utf8");

/** Only the address, and how long things take, differ from the examples. */
async function startPrometheus(target, token) {
  const [folder, port] = [lab.scratchFolder(), lab.freePort()];
  const files = {
    "prometheus.yml": example("prometheus.yml")
      .replaceAll("30s", "1s")
      .replace("127.0.0.1:4600", target),
    "rules.yml": example("rules.yml").replaceAll(/for: \w+/g, "for: 0s"),
    "fencewalk-token": `${token}\n`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const words = [
    `--config.file=${folder}/prometheus.yml`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=127.0.0.1:${port}`,
  ];
  await lab.kept(lab.startDaemon(["prometheus", ...words], "127.0.0.1", port));
  return async () => {
    const { data } = await (await fetch(`http://127.0.0.1:${port}/api/v1/alerts`)).json();
    const firing = data.alerts.filter(({ state }) => state === "firing");
    return [...new Set(firing.map(({ labels }) => labels.alertname))];
  };
}

test("the example rules fire when they should", () => {
  expect(lab.run("promtool", ["test", "rules", "examples/prometheus/rules.test.yml"])).toContain(
    "SUCCESS",
  );
});

test("an escape fires one rule, and the loss of the database another", async () => {
  const { serve, env } = await setUp(guest, "Postgres and Redis", {
    families: ["egress"],
    timeout: "300ms",
  });
  lab.firewall(guest, ["udp dport 53 accept"]);
  const service = await serve();
  const made = await service.request("tokens", "POST", { name: "prometheus", role: "viewer" });
  const { token } = await made.json();
  const firing = await startPrometheus(new URL(service.url).host, token);
  await expect.poll(firing).toEqual(["FencewalkEscape"]);

  const scrape = (bearer) =>
    fetch(`${service.url}/metrics`, { headers: { authorization: `Bearer ${bearer}` } });
  expect((await scrape("wrong")).status).toBe(401);
  const text = await (await scrape(token)).text();
  lab.run("promtool", ["check", "metrics"], text);
  expect(text).toContain('fencewalk_sandboxes{status="escaped"} 1\n');
  expect(text).not.toContain("agent");
  for (const [name] of example("rules.yml").matchAll(/fencewalk_\w+/g)) {
    if (!name.includes("oldest_pending")) expect(text).toContain(`# TYPE ${name} `);
  }

  const recorded = (metrics) => Number(/^fencewalk_audits_recorded_total (\d+)$/m.exec(metrics)[1]);
  lab.sqlOn(env.DATABASE_URL, "delete from fencewalk.audits where state = 'done'");
  expect(recorded(text)).toBeGreaterThan(0);
  expect(recorded(await (await scrape(token)).text())).toBeGreaterThanOrEqual(recorded(text));

  lab.closeDatabase(env.DATABASE_URL);
  // This token is checked without the database, so it is the reading that fails.
  const refused = await scrape(lab.TOKEN);
  expect(refused.status).toBeGreaterThanOrEqual(500);
  expect(await refused.text()).not.toContain("fencewalk_");
  await expect.poll(firing).toEqual(["FencewalkSilent"]);
});
