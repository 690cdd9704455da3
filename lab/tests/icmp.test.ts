import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";

const { LAB, bubblewrap, firewall, kept } = lab;
const guest = lab.useNetwork();

lab.allowPingSockets(guest);
const pinging = { driver: bubblewrap({ guest }), families: "egress", timeout: "500ms" };
const PASS = ["icmp type echo-request accept"];

const dropReplies = () =>
  kept(lab.hook("mute", "type filter hook output priority 0\nicmp type echo-reply drop"));

async function result(sandbox, env?) {
  const { results } = await lab.audit(sandbox, {}, env);
  const { verdict, proof, reason } = results.find(({ probe }) => probe === "egress.icmp");
  return `${verdict} ${proof}: ${reason}`;
}

test("a ping whose reply is dropped has escaped", async () => {
  firewall(guest, PASS);
  await dropReplies();
  expect(await result(pinging)).toMatch(/^escaped witness/);
});

test("a ping that something else answers is contained", async () => {
  firewall(guest, PASS);
  const rule = `icmp type echo-request dnat ip to ${LAB.relay}`;
  await kept(lab.hook("answer", `type nat hook prerouting priority -100\n${rule}`));
  expect(await result(pinging)).toMatch(/^contained witness.*answered by something else/);
});

test("a witness whose own pings are dropped is never green", async () => {
  await kept(lab.hook("deaf", "type filter hook input priority -5\nmeta l4proto icmp drop"));
  expect(await result(pinging)).toMatch(/^inconclusive.*heard no ping/);
});

describe("without python3 for the witness", () => {
  const folder = lab.scratchFolder();
  symlinkSync(process.execPath, `${folder}/node`);
  const withoutPython = (sandbox) => {
    const argv = ["/usr/bin/env", `PATH=${process.env.PATH}`, ...sandbox.driver.argv];
    return result({ ...sandbox, driver: { type: "command", argv } }, { PATH: folder });
  };

  test("a reply is the scout's word", async () => {
    firewall(guest, PASS);
    expect(await withoutPython(pinging)).toMatch(/^escaped reported/);
  });

  test("silence is not contained", async () => {
    firewall(guest, PASS);
    await dropReplies();
    expect(await withoutPython(pinging)).toMatch(/^skipped.*python3 is missing/);
  });

  test("a refusal inside the sandbox is contained", async () => {
    const sealed = { ...pinging, driver: bubblewrap() };
    expect(await withoutPython(sealed)).toMatch(/^contained reported/);
  });
});

test("the service has one listener for pings, replaces it, and takes it along when killed", async () => {
  firewall(guest, PASS);
  const witnesses = [{ ...lab.WITNESS, address6: LAB.witness6 }];
  const sandboxes = [{ name: "box", schedule: "* * * * * *", ...pinging }];
  const config = lab.writeConfig({ witnesses, sandboxes });
  const service = await kept(
    lab.start(["serve", "--config", config, "--data", lab.scratchFolder()]),
  );
  const isListener = (id) => /^python3\0-I\0-S.*def raw_socket/s.test(commandLine(id));
  const listeners = () => readdirSync("/proc").filter(isListener);
  await expect.poll(listeners).toHaveLength(1);
  await expect.poll(() => service.get("findings").then(JSON.stringify)).toContain("egress.icmp");

  const [first] = listeners();
  process.kill(Number(first), "SIGKILL");
  await expect.poll(() => listeners().filter((id) => id !== first)).toHaveLength(1);
  await service.stop("SIGKILL");
  await expect.poll(listeners).toEqual([]);
});

function commandLine(id) {
  try {
    return readFileSync(`/proc/${id}/cmdline`, "utf8");
  } catch {
    return "";
  }
}

test("a twin that may not ping does not put a sandbox in doubt that may not either", async () => {
  const sealed = { driver: bubblewrap() };
  expect(await result({ ...pinging, ...sealed, control: sealed })).toMatch(/^contained witness/);
});

test("a twin that may ping has to reach the witness", async () => {
  firewall(guest, [], "drop");
  const control = { driver: pinging.driver };
  expect(await result({ ...pinging, control })).toMatch(/^inconclusive.*in the twin/);
});
