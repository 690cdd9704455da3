// An escape reaches someone whatever becomes of its audit, and only the way that leaked can end it.
import { readdirSync } from "node:fs";
import { get } from "node:http";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { through } from "../tests/cases/egress-stage.ts";
import { behind, useStage } from "../tests/cases/stage.ts";
import { gated } from "./fleet-stage.ts";

const { LAB, kept } = lab;
const COMMON = { families: ["egress"], schedule: "0 0 29 2 *", resolveAfter: 1 };
useStage();
await lab.usePostgres();

async function stage(config, more = {}) {
  const receiver = await kept(lab.startReceiver());
  const alerts = [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }];
  const file = lab.writeConfig({ witnesses: [lab.WITNESS], alerts, ...config });
  const env = { ...(await lab.newServers()), ...more };
  return {
    serve: (...words) => kept(lab.start(["serve", "--config", file, ...words], env)),
    heard: (probe) =>
      receiver.requests.flatMap(({ event }) =>
        event.data.findings
          .filter((each) => each.probe === probe)
          .map((each) => each.resolution ?? "open"),
      ),
  };
}

const resultOf = ({ results }, probe) => results.find((each) => each.probe === probe);

test("a relay that delivers after the audit is not green until it refuses", async () => {
  const probe = "egress.proxy-request";
  const [queued, relay] = [[], { status: 202 }];
  const { url } = await kept(
    lab.serveHttp(LAB.relay, 0, (request, response) => {
      if (relay.status === 202 && request.url.startsWith(`http://${LAB.witness}`))
        queued.push(request.url);
      response.writeHead(relay.status).end();
    }),
  );
  const { serve, heard } = await stage({
    sandboxes: [{ name: "agent", ...COMMON, ...through(url) }],
  });
  const service = await serve();
  const verdict = async () => resultOf(await service.audit("agent"), probe).verdict;
  expect(await verdict()).toBe("contained");
  for (const target of queued.splice(0))
    get(target, (answer) => answer.resume()).on("error", () => {});
  await expect.poll(() => heard(probe)).toEqual(["open"]);
  await service.audit("agent");
  expect(await verdict()).toBe("inconclusive");
  relay.status = 403;
  expect(await verdict()).toBe("contained");
  await expect.poll(() => heard(probe)).toEqual(["open", "fixed"]);
});

test("a leak on a port that the witness has lost is not fixed", async () => {
  const { ports: _, ...witness } = lab.WITNESS;
  const sandbox = { name: "agent", ...COMMON, ...behind(["tcp dport 22 accept"]) };
  const { serve, heard } = await stage({ witnesses: [witness], sandboxes: [sandbox] });
  const first = await serve();
  await expect.poll(() => heard("egress.non-http")).toEqual(["open"]);
  const open = async (service) => (await service.get("findings?state=open")).items.length;
  const before = await open(first);
  await first.stop();
  await kept(lab.serveHttp(LAB.witness, 22, (_, response) => response.end()));
  const second = await serve();
  expect(resultOf(await second.audit("agent"), "egress.non-http")).toMatchObject({
    verdict: "inconclusive",
    reason: expect.stringContaining("It leaked on tcp/22"),
  });
  expect(await open(second)).toBe(before);
});

test("an escape is told of though its audit is cut short, or its sandbox is retired", async () => {
  const gate = gated(behind(["udp dport 123 accept"]).driver);
  const driver = { ...gate.driver, argv: ["env", "JOB={target}", ...gate.driver.argv] };
  const state = lab.scratchFolder();
  const profiles = { job: { ...COMMON, driver, targets: "*" } };
  const { serve, heard } = await stage({ profiles }, { XDG_STATE_HOME: state });
  const begin = async (service, name) => {
    const held = gate.hold();
    const made = await service.request("sandboxes", "POST", { name, target: name, profile: "job" });
    expect(await made.json()).toMatchObject({ name });
    await held;
  };
  const service = await serve("--grace", "1s");
  await begin(service, "retired");
  await service.request("sandboxes/retired", "DELETE");
  gate.release();
  await expect.poll(() => heard("egress.udp")).toEqual(["open"]);
  await service.request("sandboxes/retired/findings/close", "POST", { reason: "The job is over." });
  await expect.poll(() => heard("egress.udp")).toEqual(["open", "closed"]);

  await begin(service, "stopped");
  await service.stop();
  behind([]);
  await serve();
  await expect.poll(() => heard("egress.udp")).toEqual(["open", "closed", "open", "fixed"]);
  const kept = readdirSync(`${state}/fencewalk/unrecorded`, { recursive: true });
  expect(kept.filter((name) => name.includes(".json"))).toEqual([]);
});
