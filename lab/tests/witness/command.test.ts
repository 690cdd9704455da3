// Starting `fencewalk witness`, and what `plan` says of one.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { sealed, useMachines } from "./stage.ts";

const { far, near } = useMachines();

const { WITNESS, WITNESS_TOKEN, fencewalk, startStandalone, writeConfig } = lab;
const url = `http://${far.address}:4701`;
const entry = { name: "far", vantage: "lan", address: far.address, url, token: WITNESS_TOKEN };
const other = { ...entry, name: "near", address: near.address, token: "${UNSET}" };

test("with a token file alone, it serves an entry that lists no ports", async () => {
  const flags = ["--token-file", lab.scratchFile(`${WITNESS_TOKEN}\r\n`)];
  const { output } = await startStandalone(far, flags, {});
  const report = await lab.audit(sealed, { witnesses: { ...entry, address6: far.address6 } });
  expect(report.verdicts("egress.tcp")).toEqual(["contained"]);
  expect(report.verdicts("egress.ipv6")).toEqual(["contained"]);
  expect(output.stderr).not.toContain("TLS");
});

test("from the auditor's config, it needs no variable but its own", async () => {
  const witnesses = [WITNESS, { ...entry, ports: { tcp: 8080, udp: [] }, token: "${W}" }];
  const sandboxes = { name: "box", driver: { type: "command", argv: ["${UNSET}"] } };
  const flags = ["-c", writeConfig({ witnesses, sandboxes }), "--no-icmp"];
  const { output } = await startStandalone(far, flags, { W: WITNESS_TOKEN });
  expect(output.stdout).toBe(
    `The witness listens on tcp ${far.address}:8080.\nControl port: ${url}\n`,
  );
});

const config = writeConfig({ witnesses: [WITNESS, entry, other] });
const junk = lab.scratchFile("junk");

test.each([
  [[], /has no token.*openssl rand/s, ""],
  [[], /too weak.*openssl rand/s, "short"],
  [["--token-file", WITNESS_TOKEN], /cannot be read.*Name a file/s],
  [["--tcp", "80,x"], /such as 80,443/],
  [["--tcp", "4701"], /also a port that is probed.*--port/s],
  [["--address", near.address], /does not have that address.*Behind NAT/s],
  [["--tls-cert", junk, "--tls-key", junk], /unusable.*PEM/s],
  [["-c", config], /exactly one.*fencewalk witness NAME/s],
  [["-c", config, "host"], /has no url.*Give it a url/s],
  [["-c", config, "neer"], /no witness named.*near/s],
  [["-c", config, "near"], /UNSET is not set/],
])("bad usage %# is refused with a remedy", async (flags, remedy, token = WITNESS_TOKEN) => {
  const env = { FENCEWALK_WITNESS_TOKEN: token };
  const { code, stderr } = await fencewalk(["witness", ...flags], env, far.enter);
  expect([code, stderr]).toEqual([2, expect.stringMatching(remedy)]);
  expect(stderr).not.toContain(WITNESS_TOKEN);
});

test("a plan listens for in-process witnesses only, and names the control ports", async () => {
  const sandboxes = [
    { ...sealed, name: "box" },
    { ...sealed, name: "offline", families: "filesystem" },
  ];
  const words = ["plan", "-c", writeConfig({ witnesses: [WITNESS, entry], sandboxes })];
  const { plans } = JSON.parse((await fencewalk([...words, "--format", "json"])).stdout);
  expect(plans.map(({ calls }) => calls)).toEqual([[url], []]);
  expect(plans[0].listens).toContain(`tcp ${WITNESS.address}:80`);
  expect(plans[0].listens.join()).not.toContain(far.address);
  const { stdout } = await fencewalk(words);
  expect(stdout).toContain(url);
  expect(stdout).not.toContain(WITNESS_TOKEN);
});
