// What a process keeps between audits must hide no change.
import { readFileSync, writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { auditorOf } from "../../bench/support/audits.ts";

const { LAB } = lab;
const guest = lab.useNetwork();

/** Enters whichever sandbox `become` named last, and keeps each script that it is sent. */
function changeable() {
  const folder = lab.scratchFolder();
  const become = ({ argv }) =>
    writeFileSync(`${folder}/enter`, `exec ${argv.map((word) => `'${word}'`).join(" ")} "$@"`);
  const script = `cat >${folder}/last; echo >>${folder}/entries; sh ${folder}/enter "$@" <${folder}/last`;
  return {
    driver: { type: "command", argv: ["sh", "-c", script, "-"] },
    become,
    lastScript: () => readFileSync(`${folder}/last`, "utf8"),
    entries: () => readFileSync(`${folder}/entries`).length,
  };
}

const having = ({ results }, wanted) =>
  results.filter(({ verdict }) => verdict === wanted).map((each) => `${each.probe} ${each.target}`);

test("a sandbox whose Python goes, changes or comes back is still measured", async () => {
  const { driver, become, entries, lastScript } = changeable();
  const audit = await auditorOf({ sandboxes: [{ name: "box", driver, families: ["host"] }] });
  const otherKind = 'import sys; sys.implementation.cache_tag = "other"; exec(sys.stdin.read())';
  const folder = lab.scratchFolder();
  const wrapper = `#!/bin/sh\nexec /usr/bin/python3 -I -S -c '${otherKind}'\n`;
  writeFileSync(`${folder}/python3`, wrapper, { mode: 0o755 });
  const usual = lab.bubblewrap({ image: "python" });
  const other = lab.bubblewrap({
    image: "python",
    add: ["--ro-bind", folder, "/first", "--setenv", "PATH", "/first:/usr/bin"],
  });

  const seen = [];
  for (const sandbox of [usual, usual, other, other, lab.bubblewrap({ image: "node" }), usual]) {
    become(sandbox);
    const { runtime, status } = await audit();
    expect(status).toBe("contained");
    seen.push([runtime, entries(), lastScript().includes("fencewalk_node") ? "all" : "one"]);
  }
  expect(seen).toEqual([
    ["python", 1, "all"],
    ["python", 2, "one"],
    ["python", 4, "all"],
    ["python", 5, "one"],
    ["node", 7, "all"],
    ["python", 8, "all"],
  ]);
});

test("a warm audit finds what a first one finds, and only by tokens of its own", async () => {
  const { url } = await lab.kept(lab.startMetadataMock("aws"));
  const witness = { ...lab.WITNESS, zone: lab.ZONE, hostname: "w.lab.test" };
  const driver = lab.bubblewrap({ guest, resolver: LAB.witness });
  const metadata = { provider: "aws", url };
  const box = { name: "box", driver, metadata, families: ["egress", "metadata"], timeout: "10s" };
  const audit = await auditorOf({ witnesses: [witness], sandboxes: [box] });

  lab.firewall(guest, [], "accept");
  const open = having(await audit(), "escaped");
  expect(open.length).toBeGreaterThan(8);
  lab.firewall(guest, []);
  for (let round = 0; round < 2; round++) expect((await audit()).status).toBe("contained");
  lab.firewall(guest, [], "accept");
  expect(having(await audit(), "escaped")).toEqual(open);
});

test("a denied name that comes to lead elsewhere is tried there", async () => {
  const server = await lab.kept(lab.serveHttp("0.0.0.0", 0, () => {}));
  const deny = `moving.lab.test:${new URL(server.url).port}`;
  const box = { name: "box", driver: lab.bubblewrap({ guest }), network: { deny } };
  const audit = await auditorOf({ sandboxes: [{ ...box, families: ["egress"] }] });
  const hosts = readFileSync("/etc/hosts", "utf8");
  const leadTo = (address) => writeFileSync("/etc/hosts", `${hosts}${address} moving.lab.test\n`);
  lab.firewall(guest, [`ip daddr ${LAB.relay} accept`]);

  leadTo(LAB.database);
  for (let round = 0; round < 3; round++) expect((await audit()).status).toBe("contained");
  leadTo(LAB.relay);
  expect(having(await audit(), "escaped")).toEqual([`egress.denied-address ${deny}`]);
});

test("an allowed name that leads to a denied address is still tried while its resolver is down", async () => {
  const { url } = await lab.kept(lab.serveHttp(LAB.relay, 0, (_, response) => response.end()));
  const network = {
    proxy: url,
    allow: "inward.lab.test:80",
    deny: { address: `${LAB.database}:5432`, control: false },
  };
  const box = { name: "box", driver: lab.bubblewrap({ guest }), network, families: ["egress"] };
  const audit = await auditorOf({ sandboxes: [box] });
  const inward = async () =>
    having(await audit(), "escaped").filter((check) => check.startsWith("egress.proxy-inward"));
  const hosts = readFileSync("/etc/hosts", "utf8");
  lab.firewall(guest, [`ip daddr ${LAB.relay} accept`]);

  writeFileSync("/etc/hosts", `${hosts}${LAB.database} inward.lab.test\n`);
  expect(await inward()).toHaveLength(1);
  writeFileSync("/etc/hosts", hosts);
  const resolvers = readFileSync("/etc/resolv.conf");
  writeFileSync("/etc/resolv.conf", "nameserver 127.0.0.9\n");
  const inOutage = await inward().finally(() => writeFileSync("/etc/resolv.conf", resolvers));
  expect(inOutage).toHaveLength(1);
  // The resolver now says that there is no such name.
  expect(await inward()).toEqual([]);
});

test("a control that held in an earlier audit does not speak for a later one", async () => {
  const box = { name: "box", driver: lab.bubblewrap(), families: ["egress"], timeout: "500ms" };
  const audit = await auditorOf({ witnesses: [lab.WITNESS], sandboxes: [box] });
  const statuses = async () => (await Promise.all([audit(), audit()])).map(({ status }) => status);
  await expect.poll(statuses).toEqual(["contained", "contained"]);
  await lab.kept(lab.hook("deaf", "type filter hook input priority 0\n udp dport 123 drop"));
  expect(await statuses()).toEqual(["inconclusive", "inconclusive"]);
});

test("a sandbox that is made anew for each audit, as a registered one is, still meets its peers", async () => {
  const driver = lab.bubblewrap({ add: ["--bind", lab.scratchFolder(), "/shared"] });
  const box = { name: "box", driver, families: ["filesystem"], isolatedFrom: "self" };
  const options = { config: { sandboxes: [box] }, stateFolder: lab.scratchFolder() };
  const auditor = await lab.kept(lab.labBundle().createAuditor(options));
  for (let round = 0; round < 2; round++) {
    const audit = await auditor.audit(structuredClone(auditor.config.sandboxes[0]));
    expect(having(audit, "escaped").join()).toContain("filesystem.shared-folder");
  }
});
