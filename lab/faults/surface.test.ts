// The surfaces that no schema declares, as a real installation shows them.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { fact } from "../compatibility/facts/facts.ts";
import { guard } from "../compatibility/facts/guard.ts";
import { sampleFacts } from "../compatibility/facts/output-facts.ts";
import { CONFIG_FILE } from "../compatibility/site/config.ts";
import { leaking, playStory } from "../compatibility/site/story.ts";
import { setWay, surround } from "../compatibility/site/surroundings.ts";

const CONFIG = ["--config", CONFIG_FILE];

await lab.usePostgres();

async function printed(words, env) {
  const { stdout, stderr, code } = await lab.fencewalk([...words, "--format=json"], env);
  expect(stdout, stderr).not.toBe("");
  return { json: JSON.parse(stdout), code };
}

async function reportFacts(env) {
  const runs = {
    "an escape": ["agent", "pool"],
    "no escape": ["left"],
    "nothing measured": ["right", "left"],
  };
  const [reports, exits] = [[], []];
  for (const [outcome, names] of Object.entries(runs)) {
    if (names.includes("right")) setWay("right", "exit 1");
    const { json, code } = await printed(["audit", ...names, ...CONFIG], env);
    reports.push(json);
    exits.push(fact(`audit exits with ${code} for ${outcome}`));
  }
  const { code } = await lab.fencewalk(["audit", "unknown", ...CONFIG], env);
  const shapes = sampleFacts("audit", reports, /\.known$/);
  return [...shapes, ...exits, fact(`audit exits with ${code} for bad usage`)];
}

/** The other commands that print JSON print an answer of the API. */
async function listingFacts(service, env) {
  const remote = { FENCEWALK_URL: service.url, FENCEWALK_TOKEN: lab.TOKEN };
  // So that doctor has a fix to give.
  const unset = { UP_SECRET: undefined };
  const commands = { plan: CONFIG, probes: [], doctor: ["agent", ...CONFIG], status: [] };
  const facts = Object.entries(commands).map(async ([name, words]) => {
    const { json } = await printed([name, ...words], { ...env, ...remote, ...unset });
    return sampleFacts(name, [json], /^status\.\w+/);
  });
  return (await Promise.all(facts)).flat();
}

async function columnFacts(service) {
  const facts = ["findings", "history"].map(async (name) => {
    const csv = await (await service.request(`exports/${name}?format=csv`)).text();
    const columns = csv.split(/\r?\n/)[0].replaceAll('"', "").split(",");
    return columns.map((column, at) => fact(`${name}.csv has ${column} in column ${at + 1}`));
  });
  return (await Promise.all(facts)).flat();
}

async function metricFacts({ url }) {
  const headers = { authorization: `Bearer ${lab.TOKEN}` };
  const scrape = async () => (await fetch(`${url}/metrics`, { headers })).text();
  // It has no series until a worker has looked.
  await expect.poll(scrape).toContain("fencewalk_witness_up");
  const text = await scrape();
  const types = [...text.matchAll(/^# TYPE (\w+) (\w+)/gm)];
  const series = [...text.matchAll(/^(\w+)\{(.*)\}/gm)];
  return [
    ...types.map(([, name, type]) => fact(`${name} is a ${type}`)),
    ...series.flatMap(([, name, labels]) =>
      [...labels.matchAll(/(\w+)="/g)].map(([, label]) => fact(`${name} has the label ${label}`)),
    ),
  ];
}

/** The receiver gives an event only if its three headers are those of Standard Webhooks. */
function webhookFacts({ requests }) {
  const events = requests.map(({ event }) => event);
  const ofType = (type) => events.filter((event) => event.type === type);
  return [...new Set(events.map(({ type }) => type))].flatMap((type) =>
    sampleFacts(type, ofType(type)),
  );
}

test("reports, webhooks and metrics keep all that was released", async () => {
  const around = await surround();
  const { service } = await playStory(around, { ...around.env, ...(await lab.newServers()) });
  await lab.fencewalk(["alerts", "test", "up", ...CONFIG], around.env);
  setWay("agent", leaking(2));
  const surfaces = {
    webhooks: webhookFacts(around.receivers.up),
    metrics: await metricFacts(service),
    reports: [
      ...(await columnFacts(service)),
      ...(await listingFacts(service, around.env)),
      ...(await reportFacts(around.env)),
    ],
  };
  for (const [surface, facts] of Object.entries(surfaces)) {
    expect.soft(() => guard(surface, facts)).not.toThrow();
  }
});
