import { json } from "node:stream/consumers";
import * as lab from "@fencewalk/lab/testing";
import { test } from "vitest";
import { environmentOf, fleetOf, MODES } from "./alerting-stage.ts";

const SLOW = { timeout: 240_000 };
await lab.usePostgres();

/** It answers as `answer` says, and hangs if that gives nothing. */
async function startScripted(name, answer) {
  const requests = [];
  const server = await lab.serveHttp("127.0.0.1", 0, async (request, response) => {
    const { type, data } = await json(request);
    const { url: path, headers } = request;
    const seen = { type, sandbox: data.sandbox, id: headers["webhook-id"], path, at: Date.now() };
    const reply = receiver.isWell ? [204] : answer(seen, requests.length);
    requests.push({ ...seen, isTaken: reply?.[0] === 204 });
    if (reply) response.writeHead(...reply).end();
  });
  const alert = { name, type: "webhook", url: server.url, secret: `whsec_${"A".repeat(32)}` };
  const receiver = { ...server, alert, requests, isWell: false };
  return receiver;
}

test.concurrent.for(MODES)(
  "%s: with 500, 429, 410, a redirect, a hang and a kill -9, all is delivered or parked, in order",
  SLOW,
  async (mode, { expect, onTestFinished }) => {
    const keep = lab.keeper(onTestFinished);
    const env = await environmentOf(mode, keep);
    const receivers = await Promise.all(
      Object.entries({
        well: () => [204],
        broken: () => [500],
        busy: (_, count) => (count === 0 ? [429, { "retry-after": "4" }] : [204]),
        gone: () => [410],
        moved: () => [307, { location: "/elsewhere" }],
        stuck: ({ sandbox }) => (sandbox === "a" ? undefined : [204]),
      }).map(([name, answer]) => keep(startScripted(name, answer))),
    );
    const [well, broken, busy, gone, moved, stuck] = receivers;
    const fleet = fleetOf(["a", "b"]);
    const config = lab.writeConfig({
      sandboxes: fleet.sandboxes,
      alerts: receivers.map(({ alert }) => alert),
    });
    const words = ["serve", "--config", config, "--data", lab.scratchFolder()];
    let service = await keep(lab.start(words, env));
    const log = async (query) => (await service.get(`deliveries?${query}`)).items;
    const taken = ({ requests }, name) =>
      requests.filter((each) => each.isTaken && each.sandbox === name).map(({ type }) => type);
    const BOTH = ["findings.opened", "findings.resolved"];

    for (const name of ["a", "b"]) {
      for (const change of [fleet.open, fleet.shut]) {
        change(name);
        await service.audit(name);
        await expect.poll(() => gone.requests).toHaveLength(1);
      }
    }
    await expect
      .poll(() => [well, busy, stuck].map((each) => taken(each, "b")))
      .toEqual([BOTH, BOTH, BOTH]);
    await expect.poll(() => log("destination=gone&state=parked")).toHaveLength(4);
    expect(busy.requests[1].at - busy.requests[0].at).toBeGreaterThanOrEqual(4000);
    await expect
      .poll(async () => (await log("destination=stuck&sandbox=a"))[1].lastOutcome)
      .toBe("no answer within 15 s");
    const before = stuck.requests.length;
    await expect.poll(() => stuck.requests.length).toBeGreaterThan(before);
    await service.stop("SIGKILL");
    for (const { requests } of [broken, moved]) {
      expect(requests.length).toBeGreaterThan(2);
      expect(requests.filter(({ type, path }) => type !== BOTH[0] || path !== "/")).toEqual([]);
    }

    for (const receiver of receivers) receiver.isWell = true;
    service = await keep(lab.start(words, env));
    await expect.poll(() => log("state=pending")).toEqual([]);
    expect(gone.requests).toHaveLength(1);
    expect((await service.get("destinations")).items).toContainEqual(
      expect.objectContaining({ name: "gone", state: "disabled", parked: 4 }),
    );
    expect(`${(await service.get("health")).problems}`).toContain("The alert gone answered 410");
    const replay = async (path) => (await service.request(`deliveries/${path}`, "POST")).json();
    const [resolution] = await log("state=parked");
    expect(await replay(`${resolution.id}/replay`)).toEqual({ replayed: 2 });
    // Once that gets through, the rest follow by themselves.
    await expect.poll(() => log("state=delivered")).toHaveLength(4 * receivers.length);
    for (const receiver of receivers) {
      expect([taken(receiver, "a"), taken(receiver, "b")]).toEqual([BOTH, BOTH]);
      expect(new Set(receiver.requests.map(({ id }) => id)).size).toBe(4);
    }

    for (const [path, method, status] of [
      ["deliveries?state=lost", "GET", 400],
      ["deliveries?destination=%00", "GET", 400],
      ["deliveries/%00/replay", "POST", 404],
      [`deliveries/${crypto.randomUUID()}/replay`, "POST", 404],
      ["deliveries/replay?destination=nobody", "POST", 404],
    ]) {
      expect([path, (await service.request(path, method)).status]).toEqual([path, status]);
    }
  },
);

test.concurrent(
  "a fleet's change is one incident and two messages, routed by label, and no secret is kept",
  SLOW,
  async ({ expect, onTestFinished }) => {
    const keep = lab.keeper(onTestFinished);
    const env = await environmentOf(MODES[1], keep);
    const starting = [lab.startReceiver(), lab.startSlack(), lab.startPagerDuty()];
    const [hook, slack, pager] = await Promise.all(starting.map(keep));
    const names = ["a", "b", "c", "d"];
    const soon = new Date(Date.now() + 30 * 60_000).getUTCMinutes();
    const fleet = fleetOf(names, (name) => ({ schedule: `${soon} * * * *`, labels: { name } }));
    const config = lab.writeConfig({
      sandboxes: fleet.sandboxes,
      alerts: [
        {
          name: "hook",
          type: "webhook",
          url: hook.url,
          secret: hook.secret,
          labels: { name: "b" },
        },
        { name: "chat", type: "slack", url: slack.url },
        { name: "pager", type: "pagerduty", url: pager.url, routingKey: "${PAGER}" },
      ],
    });
    const service = await keep(
      lab.start(["serve", "--config", config], { ...env, PAGER: pager.routingKey }),
    );
    const statuses = async () => (await service.get("sandboxes")).items.map(({ status }) => status);
    await expect.poll(statuses).toEqual(names.map(() => "contained"));
    const pending = async () => (await service.get("deliveries?state=pending")).items;

    pager.failures.push(429, 500);
    for (const change of [fleet.open, fleet.shut]) {
      const before = slack.messages.length;
      for (const name of names) {
        expect(pager.events.map((event) => event.event_action)).not.toContain("resolve");
        change(name);
        await service.audit(name);
        await expect.poll(() => slack.messages.length).toBeGreaterThan(before);
        await expect.poll(() => pager.incidents).toHaveLength(1);
      }
      await expect.poll(pending).toEqual([]);
    }
    expect(slack.messages.map(({ text }) => text.split(":")[0])).toEqual([
      ...["Opened in a", "Opened in 3 sandboxes", "Resolved in a", "Resolved in 3 sandboxes"],
    ]);
    expect(pager.incidents).toMatchObject([{ isOpen: false }]);
    expect([slack.refusals, pager.refusals, pager.dropped]).toEqual([[], [], []]);
    expect(hook.requests.map(({ event }) => event.data.sandbox)).toEqual(["b", "b"]);
    const [{ id, url }] = hook.requests[0].event.data.findings;
    expect(url).toBe(`${service.url}/findings/${id}`);
    expect(JSON.stringify(slack.messages[1])).toContain(url);

    const traces = lab.dumpOf(env.DATABASE_URL) + service.output.stderr + service.output.stdout;
    for (const secret of [hook.secret.slice(6), slack.url.split("/").at(-1), pager.routingKey]) {
      expect(traces).not.toContain(secret);
    }
  },
);
