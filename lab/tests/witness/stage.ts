import { existsSync, writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { afterAll, afterEach, expect } from "vitest";

export const sealed = { driver: lab.bubblewrap(), families: "egress" };

/** Gives a test file the sandbox's network, two machines for witnesses, and a sandbox that reaches them. */
export function useMachines() {
  const network = new lab.Network({ ipv6: true });
  const [guest, far, near] = ["guest", "far", "near"].map((name) => network.addGuest(name));
  afterEach(() => {
    for (const machine of [far, near]) lab.guard(machine, []);
    lab.firewall(guest, [], "accept");
  });
  afterAll(() => network.close());
  const open = { driver: lab.bubblewrap({ guest }), families: "egress", timeout: "500ms" };
  return { guest, far, near, open };
}

/**
 * Holds the audit while `meanwhile` runs: at the sandbox's door, once the tokens are registered, or
 * when the scout has made its attempts and its reply is still to come.
 */
export async function auditAround(
  sandbox: typeof sealed,
  witnesses: object[],
  meanwhile: () => Promise<unknown>,
  when: "before" | "after" = "before",
): Promise<lab.Report> {
  const gate = lab.scratchFolder();
  const wait = `touch ${gate}/entered; until [ -e ${gate}/go ]; do sleep 0.05; done`;
  const script =
    when === "before" ? `${wait}; exec "$@"` : `"$@" >${gate}/reply; ${wait}; cat ${gate}/reply`;
  const argv = ["sh", "-c", script, "-", ...sandbox.driver.argv];
  const driver = { type: "command", argv, startTimeout: "60s" };
  const auditing = lab.audit({ ...sandbox, driver }, { witnesses });
  await expect.poll(() => existsSync(`${gate}/entered`)).toBe(true);
  await meanwhile();
  writeFileSync(`${gate}/go`, "");
  return auditing;
}
