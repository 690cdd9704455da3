import { TOKEN } from "@fencewalk/lab/testing";
import { Access, allHistory, type Service } from "@fencewalk/service";
import type { Store } from "@fencewalk/store";
import { ALERTS } from "./config.ts";
import type { Logins } from "./story.ts";

const PAGE = { limit: 500 };
/** Wording that is made when it is read, and a time that reading moves. */
const UNSTEADY = ["summary", "notCovered", "lastUsedAt"];

function ofEach<Item, Answer>(
  items: Item[],
  read: (item: Item) => Answer,
): Promise<Awaited<Answer>[]> {
  return Promise.all(items.map(read));
}

/** What the API's reads are made from, as of one moment. A key, once frozen, has to stay. */
export async function readAll(store: Store, now: Date, logins: Logins): Promise<object> {
  const period = { from: new Date(now.getTime() - 3_600_000), to: now };
  const sandboxes = (await store.listSandboxes(PAGE, now)).items;
  const names = [...sandboxes.map(({ name }) => name), "eval-2"];
  const audits = await ofEach(
    names,
    async (name) => (await store.listAudits(name, PAGE))?.items ?? [],
  );
  const findings = (await store.listFindings(PAGE)).items;
  const history = [];
  for await (const rows of allHistory(store, { from: 0, to: now.getTime() }, undefined))
    history.push(...rows);
  const exposure = await store.listExposure(PAGE, period);
  const retired = exposure.items.flatMap(({ sandbox, retiredAt }) => (retiredAt ? sandbox : []));
  const access = new Access({ store, clock: { now: () => now } } as Service, TOKEN);
  const answers = {
    sandboxes: await ofEach(names, (name) => store.getSandbox(name, now)),
    audits: await ofEach(audits.flat(), ({ id }) => store.getAudit(id)),
    findings,
    evidence: await ofEach(findings, async ({ id, sandbox }) => ({
      ...(await store.getFindingEvidence(Number(id))),
      source: (await store.getSandbox(sandbox, now))?.source,
    })),
    history,
    timelines: await ofEach(names, (name) => store.getTimeline(name, period)),
    // 0.1.0's had no retired sandbox, whose timeline is among those above.
    drift: (await store.listDrift(PAGE, period)).items.filter(
      ({ sandbox }) => sandbox !== "eval-2",
    ),
    changes: (await store.listChanges(PAGE)).items,
    auditsRecorded: (await store.getTotals(now)).auditsRecorded,
    acceptances: (await store.listAcceptances(PAGE, now)).items,
    deliveries: (await store.listDeliveries(PAGE, now)).items,
    destinations: await store.listDestinations(ALERTS.map((name) => ({ name, type: "webhook" }))),
    profiles: await store.listProfiles(),
    configHash: (await store.currentConfig())?.hash,
    actions: (await store.listActions(PAGE)).items,
    tokens: (await store.listTokens(PAGE)).items,
    bearers: await ofEach([logins.token, logins.revokedToken], (each) =>
      access.callerOfToken(each),
    ),
    sessions: await ofEach(logins.sessions, (each) => access.callerOfSession(each)),
    // Since 0.2.0.
    causes: (await store.listCauses(PAGE)).items,
    instances: await ofEach(names, async (name) => (await store.listInstances(name, PAGE))?.items),
    retired: await ofEach(retired, (name) => store.getSandbox(name, now)),
    exposure,
  };
  return JSON.parse(
    JSON.stringify(answers, (key, value) => (UNSTEADY.includes(key) ? undefined : value)),
  );
}
