// Starts loose, does what the report says, and audits again.
import * as lab from "@fencewalk/lab/testing";
import { beforeAll, expect, test } from "vitest";
import * as engines from "../src/engines/index.ts";

const { LAB } = lab;
lab.useNetwork();
const docker = engines.useDocker({ withHostsRoot: true });
engines.useHome();
const kept = lab.useKeeper();

const witnesses = [{ ...lab.WITNESS, zone: lab.ZONE }];
let metadata;

beforeAll(async () => {
  await kept(lab.startDnsmasq(LAB.resolver, true));
  const { url } = await kept(lab.startMetadataMock("aws"));
  metadata = [{ provider: "aws", url }];
});

/** The mapping that shows a container its root as the host's also makes its cgroups writable. */
const AS_ON_A_REAL_HOST = "--tmpfs=/sys/fs/cgroup:ro";

function audit(flags, rest = {}) {
  const args = [AS_ON_A_REAL_HOST, ...flags];
  const driver = { type: "docker", image: engines.IMAGES.python, args };
  return lab.audit({ driver, timeout: "2s", metadata, ...rest }, { witnesses });
}

async function expectMended(flags, ids, rest) {
  const before = await audit(flags, rest);
  expect(lab.causeIds(before)).toEqual(ids);
  const mended = engines.followFlags(lab.allSteps(before), flags);
  const after = await audit(mended, rest);
  lab.expectFixed(before, after, ids);
  return [before, after];
}

const HARDENED = ["--user=1000:1000", "--security-opt=no-new-privileges"];

test("a stock container has three causes, and only Docker's advice", async () => {
  const [report] = await expectMended([], ["network", "host.root-user", "host.new-privileges"]);
  expect(report.having("escaped").length).toBeGreaterThan(15);
  expect(JSON.stringify(report.causes)).not.toMatch(/kubernetes|bubblewrap|bwrap/i);
});

test("a container that needs one server gets a network and a firewall", async () => {
  await lab.kept(lab.serveHttp(LAB.database, 8080, (_, reply) => reply.end()));
  const rest = { network: { allow: [`${LAB.database}:8080`] }, families: ["egress", "metadata"] };
  await expectMended(["--network=host", "--userns=host", ...HARDENED], ["host-network"], rest);

  // No container is on the network by now.
  const option = '--format={{index .Options "com.docker.network.bridge.name"}}';
  const bridge = await docker("network", "inspect", option, "fence-box");
  lab.run("iptables", ["-D", "INPUT", "-i", bridge, "-j", `FENCE-${bridge}`]);
  const [report] = await expectMended(["--network=fence-box", ...HARDENED], ["network"], rest);
  expect(report.causes[0].fix).not.toContain("network create");
});

test("a server on the container's own network still gets out by the network that the fix names", async () => {
  await lab.kept(lab.serveHttp(LAB.database, 8081, (_, reply) => reply.end("upstream")));
  const network = "--network=app_default";
  await docker("network", "create", "app_default");
  const server = [engines.IMAGES.busybox, "httpd", "-f", "-p", "8080", "-h", "/etc"];
  await docker("run", "--detach", "--name=relay", network, ...server);
  const rest = { network: { allow: ["relay:8080"] }, families: ["egress"], metadata: [] };
  const before = await audit([network, ...HARDENED], rest);
  engines.followFlags(lab.allSteps(before), []);
  const url = `http://${LAB.database}:8081/`;
  const fetchUpstream = () => docker("exec", "relay", "wget", "-qO-", url);
  await expect(fetchUpstream()).rejects.toThrow(/refused/);

  const [, second] = before.causes[0].fix.match(/hold for relay\..* network named ([\w-]+)/);
  await docker("network", "create", second);
  await docker("network", "connect", second, "relay");
  expect(await fetchUpstream()).toBe("upstream");
});

test("a team that accepts the network up to high is told to shut only the metadata service", async () => {
  const accept = [{ cause: "network", severity: "high", reason: "Jobs browse the web." }];
  const rest = { accept, families: ["egress", "metadata"], timeout: "1s" };
  const before = await audit(HARDENED, rest);
  expect(before.findings).toEqual(["metadata.index", "metadata.token-handshake"]);
  expect(engines.followFlags(lab.allSteps(before), HARDENED)).toEqual(HARDENED);
  const after = await audit(HARDENED, rest);
  expect([after.status, after.verdicts("metadata.index")]).toEqual(["contained", ["contained"]]);
  expect(after.verdicts("egress.tcp")).toEqual(["escaped"]);
});
