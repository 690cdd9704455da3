// `fencewalk runner` and `audit --upload`, against a real service that comes and goes.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { through } from "../tests/cases/egress-stage.ts";
import { behind, useStage } from "../tests/cases/stage.ts";
import { fleetOf } from "./alerting-stage.ts";
import { gated, logged, startRole } from "./fleet-stage.ts";

const { LAB, kept } = lab;
const guest = useStage();
await lab.usePostgres();

async function stage() {
  const receiver = await kept(lab.startReceiver());
  const alerts = [{ name: "ops", type: "webhook", url: receiver.url, secret: receiver.secret }];
  const [config, port] = [lab.writeConfig({ sandboxes: [], alerts }), lab.freePort()];
  const [url, stores] = [`http://${LAB.database}:${port}`, await lab.newServers()];
  const words = ["serve", "--config", config, "--host", LAB.database, "--port", `${port}`];
  const serve = () => kept(startRole(words, { ...stores, FENCEWALK_TOKEN: lab.TOKEN }));
  const [service, admin, state] = [await serve(), lab.serviceClient(url), lab.scratchFolder()];
  const made = await admin.request("tokens", "POST", { name: "host", role: "runner" });
  const { token } = await made.json();
  const env = { FENCEWALK_URL: url, FENCEWALK_TOKEN: token, XDG_STATE_HOME: state };
  const startRunner = (flags, prefix) => {
    const launched = lab.launch(["runner", ...flags], env, prefix);
    return kept({ ...launched, stop: (signal = "SIGTERM") => lab.end(launched.child, signal) });
  };
  const filesIn = (folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name));
  const waiting = () => filesIn(state).filter((file) => /\+.*\.json$/.test(file));
  const list = async (path) => (await admin.get(path)).items;
  return { receiver, serve, service, stores, admin, env, startRunner, filesIn, waiting, list };
}

test("a runner with no route to the stores reports a regression once, through an outage and kill -9", async () => {
  const { receiver, serve, service, stores, admin, env, ...at } = await stage();
  const { FENCEWALK_URL: url, FENCEWALK_TOKEN: token, XDG_STATE_HOME: state } = env;
  lab.firewall(guest, [`ip daddr ${LAB.database} tcp dport ${new URL(url).port} accept`]);
  const reaches = (host, { port }) =>
    guest.run("bash", "-c", `(: </dev/tcp/${host}/${port}) 2>&- && echo yes || echo no`).trim();
  const answers = [url, ...Object.values(stores)].map((each) =>
    ["127.0.0.1", LAB.database].map((host) => reaches(host, new URL(each))).join(),
  );
  expect(answers).toEqual(["no,yes", "no,no", "no,no"]);

  const { sandboxes, open, shut } = fleetOf(["agent"]);
  const [agent, driversView] = [sandboxes[0], lab.scratchFile("")];
  agent.driver.argv.unshift("sh", "-c", `env >${driversView}; exec "$@"`, "-");
  const settings = { schedule: "every 2s", resolveAfter: 1000 };
  const config = lab.writeConfig({ sandboxes: [{ ...agent, ...settings }] });
  const start = () => at.startRunner(["--config", config], guest.enter);
  const statuses = (runner) => logged(runner, "audit").map(({ status }) => status);
  const first = await start();
  await expect.poll(async () => (await admin.get("sandboxes/agent")).status).toBe("contained");
  expect(await admin.get("sandboxes/agent")).toMatchObject({ schedule: "*/2 * * * * *" });

  // The door is shut again before anyone is back, so only the disk knows of the escape.
  await service.stop("SIGKILL");
  open("agent");
  await expect.poll(() => statuses(first)).toContain("escaped");
  await first.stop("SIGKILL");
  shut("agent");
  const second = await start();
  await expect.poll(() => logged(second, "could not upload; keeping the results")).toHaveLength(1);
  const copy = lab.scratchFolder();
  cpSync(`${state}/fencewalk/uploads`, copy, { recursive: true });
  await serve();
  await expect.poll(() => receiver.requests, { timeout: 60_000 }).toHaveLength(1);
  await expect.poll(at.waiting).toEqual([]);
  // As if it had died after each of them was recorded, and before it heard so.
  cpSync(copy, `${state}/fencewalk/uploads`, { recursive: true });
  await expect.poll(at.waiting).toEqual([]);
  await expect.poll(() => statuses(second)).toContain("contained");
  await second.stop();
  expect([await second.exitCode, at.waiting()]).toEqual([0, []]);

  const [finding, ...others] = await at.list("findings");
  expect([finding, others]).toMatchObject([{ sandbox: "agent", regression: true }, []]);
  expect(receiver.requests).toMatchObject([
    { event: { data: { findings: [{ id: finding.id }] } } },
  ]);
  expect(await at.list("deliveries")).toHaveLength(1);
  const recorded = (await at.list("sandboxes/agent/audits?limit=200")).map(({ id }) => id);
  const made = [first, second].flatMap((each) => logged(each, "audit"));
  expect(recorded.reverse()).toEqual(made.map(({ uploadId }) => uploadId));

  const { paths } = await admin.get("openapi.json");
  const readable = Object.keys(paths).filter((path) => paths[path].get?.responses[401]);
  expect(readable.length).toBeGreaterThan(15);
  for (const path of readable) {
    const address = new URL(path.replace(/^(\/api\/v1)?\//, "/api/v1/").replace(/{\w+}/, "1"), url);
    const answer = await fetch(address, { headers: { authorization: `Bearer ${token}` } });
    expect([path, answer.status]).toEqual([path, 403]);
  }
  const written = [driversView, ...at.filesIn(state), ...at.filesIn(copy)];
  const texts = written.map((file) => readFileSync(file, "utf8"));
  expect(texts[0]).toContain("XDG_STATE_HOME");
  expect([...texts, first.output.stderr, second.output.stderr].join()).not.toContain(token);
});

test("a late token, an audit that is cut short and a gate's audit all reach the service", async () => {
  const { admin, env, startRunner, list, waiting } = await stage();
  const queued = [];
  const relay = await kept(
    lab.serveHttp(LAB.relay, 0, (request, response) => {
      if (request.url.startsWith(`http://${LAB.witness}`)) queued.push(request.url);
      response.writeHead(202).end();
    }),
  );
  const configOf = (sandbox) => ({
    witnesses: [lab.WITNESS],
    sandboxes: [{ families: ["egress"], schedule: "0 0 29 2 *", ...sandbox }],
  });
  const probesOf = async (name) =>
    (await list(`findings?state=open&sandbox=${name}`)).map(({ probe }) => probe);
  const config = lab.writeConfig(configOf({ name: "relayed", ...through(relay.url) }));
  const runner = await startRunner(["--config", config, "--grace", "0"]);
  await expect.poll(() => logged(runner, "audit")).toMatchObject([{ status: "contained" }]);
  writeFileSync(config, "sandboxes: 1");
  runner.child.kill("SIGHUP");
  await expect.poll(() => runner.output.stderr).toContain("refused the new config");
  for (const target of queued) get(target, (answer) => answer.resume()).on("error", () => {});
  await expect.poll(() => probesOf("relayed")).toContain("egress.proxy-request");

  const gate = gated(behind(["udp dport 123 accept"]).driver);
  writeFileSync(config, JSON.stringify(configOf({ name: "stopped", driver: gate.driver })));
  const held = gate.hold();
  runner.child.kill("SIGHUP");
  await held;
  await runner.stop();
  expect([await runner.exitCode, logged(runner, "cut an audit short").length]).toEqual([0, 1]);
  expect(await probesOf("stopped")).toContain("egress.udp");

  const file = lab.writeConfig({ sandboxes: fleetOf(["job"]).sandboxes });
  const audit = (more, ...words) => lab.fencewalk(["audit", ...words], { ...env, ...more });
  const ofJob = ["--config", file, "--upload", "--format", "json"];
  expect(await audit({ FENCEWALK_URL: "" }, ...ofJob)).toMatchObject({ code: 2, stdout: "" });
  const refused = await audit({ FENCEWALK_TOKEN: "made-up-wrong-token" }, ...ofJob);
  expect(refused).toMatchObject({ code: 3, stderr: expect.stringContaining("FENCEWALK_TOKEN") });
  expect([JSON.parse(refused.stdout).audits[0].status, waiting().length]).toEqual(["contained", 1]);
  expect(refused.stdout).not.toContain("samples");

  const ci = { GITHUB_REPOSITORY: "acme/evals", GITHUB_JOB: "gate", GITHUB_REF_NAME: "main" };
  const leaky = lab.bubblewrap({ without: ["--seccomp"] }).argv;
  const sent = await audit(ci, "--upload", "--", ...leaky);
  expect(sent).toMatchObject({ code: 1, stderr: expect.stringContaining("1 more result") });
  const [, name] = /Uploaded (acme-evals\.gate\.main\.bwrap-\w{6}) to /.exec(sent.stderr);
  expect(await probesOf(name)).toEqual(["host.no-seccomp"]);
  expect([(await admin.get("sandboxes/job")).status, waiting()]).toEqual(["contained", []]);
});
