// Through the built command, on a schedule that does not come round, so no alert waits for an audit.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";

const guest = lab.useNetwork();
const CHECK = { probe: "egress.udp", target: "host udp/123" };
const WHY = { reason: "The clock needs it", author: "ops" };
const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
const dataFolder = lab.scratchFolder();

async function serve(name, { accept = [], ...settings } = {}) {
  accept.push({ probe: "egress.dns-direct", reason: "It takes the same port" });
  lab.firewall(guest, ["udp dport 123 accept"]);
  const receiver = await lab.kept(lab.startReceiver());
  const driver = lab.bubblewrap({ guest });
  const config = lab.writeConfig({
    witnesses: [lab.WITNESS],
    sandboxes: [
      { name, driver, families: ["egress"], schedule: "0 0 29 2 *", accept, ...settings },
    ],
    alerts: [{ name, type: "webhook", url: receiver.url, secret: receiver.secret }],
  });
  const words = ["serve", "--config", config, "--data", dataFolder];
  const service = await lab.kept(lab.start(words, { TICKET: "made-up-ticket", DOOR: "udp/123" }));
  const open = async () =>
    (await service.get("findings?state=open")).items.filter(({ probe }) => probe === CHECK.probe);
  await expect.poll(open).toMatchObject([{ sandbox: name }]);
  return {
    ...service,
    finding: (await open())[0],
    heard: () => receiver.requests.map(({ event }) => event.type.split(".")[1]),
    status: async () => (await service.get("sandboxes")).items[0].status,
    post: (body) => service.request("acceptances", "POST", body),
  };
}

test("an acceptance silences a finding until it is revoked or expires, and a fix is still told", async () => {
  const service = await serve("by-api", { resolveAfter: 1 });
  const { finding, heard, post } = service;
  const response = await post({ findingId: finding.id, ...WHY, until: "2999-01-01" });
  const made = await response.json();
  expect(response.status).toBe(201);
  expect(made).toMatchObject({ ...CHECK, state: "active", until: "2999-01-01T23:59:59.999Z" });
  expect(await service.get(`acceptances/${made.id}`)).toEqual(made);
  expect(await service.get(`findings/${finding.id}`)).toMatchObject({
    state: "open",
    acceptance: { ...WHY, id: made.id, source: "api" },
  });
  expect(await service.status()).toBe("contained");
  const audit = await service.audit("by-api");
  expect(audit.status).toBe("contained");
  expect(audit.results).toContainEqual(expect.objectContaining({ ...CHECK, accepted: true }));

  const revoke = async () => (await service.request(`acceptances/${made.id}`, "DELETE")).json();
  const revoked = await revoke();
  expect([revoked.state, await service.status()]).toEqual(["revoked", "escaped"]);
  expect(await revoke()).toEqual(revoked);
  await expect.poll(heard).toEqual(["opened", "opened"]);

  const byProbe = { sandbox: "by-api", probe: CHECK.probe, ...WHY };
  expect((await post({ ...byProbe, until: inSeconds(4) })).status).toBe(201);
  await expect.poll(heard).toEqual(["opened", "opened", "opened"]);
  expect(await service.status()).toBe("escaped");
  expect((await service.get(`audits/${audit.id}`)).status).toBe("contained");

  await post({ ...byProbe, until: "2999-01-01" });
  lab.firewall(guest, []);
  await service.audit("by-api");
  await expect.poll(heard).toEqual(["opened", "opened", "opened", "resolved"]);
  const states = async (query) =>
    (await service.get(`acceptances?${query}`)).items.map(({ state }) => state);
  expect(await states("sandbox=by-api")).toEqual(["active", "expired", "revoked"]);
  expect(await states("sandbox=other")).toEqual([]);
  for (const state of ["active", "expired", "revoked"]) {
    expect(await states(`state=${state}`)).toEqual([state]);
  }
});

test("the config's acceptance shows on the finding, without the values of variables", async () => {
  const until = inSeconds(3600);
  const entry = { ...CHECK, target: "host ${DOOR}", reason: "See ${TICKET}", author: "ops", until };
  const service = await serve("by-config", { accept: [entry] });
  expect(service.finding.acceptance).toEqual({
    id: null,
    reason: "See ${TICKET}",
    author: "ops",
    until,
    source: "config",
  });
  expect(await service.status()).toBe("contained");
  expect((await service.get("deliveries?sandbox=by-config")).items).toEqual([]);
});

test("a bad request is refused with its cause", async () => {
  const service = await serve("refusing");
  const good = { sandbox: "refusing", ...CHECK, ...WHY, until: "2999-01-01" };
  const byId = (findingId) => ({ ...WHY, until: good.until, findingId });
  for (const [body, status, cause] of [
    ["{", 400, "JSON object"],
    ["[]", 400, "JSON object"],
    [{ ...good, reason: " " }, 400, "reason"],
    [{ ...good, reason: "a\0" }, 400, "reason"],
    [{ ...good, target: "\ud800" }, 400, "target"],
    [{ ...good, author: " " }, 400, "author"],
    [{ ...good, until: undefined }, 400, "until"],
    [{ ...good, until: "2999-02-30" }, 400, "until"],
    [{ ...good, until: "9999-12-31T23:59:59-05:00" }, 400, "until"],
    [{ ...good, until: "2001-01-01" }, 400, "future"],
    [{ ...good, probe: "egress.upd" }, 400, "egress.udp"],
    [{ ...good, probe: undefined }, 400, "sandbox and probe"],
    [{ ...good, findingId: service.finding.id }, 400, "either"],
    [{ ...good, taget: "x" }, 400, "taget"],
    [{ ...good, sandbox: "a\0" }, 400, "sandbox"],
    [{ ...good, sandbox: "nobody" }, 404, "no sandbox"],
    [{ ...good, reason: "x".repeat(20_000) }, 413, "limit"],
    [byId("1e400"), 400, "findingId"],
    [byId(0), 400, "findingId"],
    [byId(987654), 404, "no finding"],
  ]) {
    const response = await service.post(body);
    expect(await response.json()).toMatchObject({ status, detail: expect.stringContaining(cause) });
  }
  for (const id of ["0", "987654", "9".repeat(30), "%00"]) {
    expect((await service.request(`findings/${id}`)).status).toBe(404);
    expect((await service.request(`acceptances/${id}`, "DELETE")).status).toBe(404);
  }
  expect((await service.request("acceptances?sandbox=%00")).status).toBe(400);
  expect((await service.get("acceptances?sandbox=refusing")).items).toEqual([]);
});
