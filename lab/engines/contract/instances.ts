// What a driver must do with instances that come and go.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { changed, expectNoVerdict, PATIENT } from "./way-in.ts";

const HOST_ONLY = { ...PATIENT, families: "host" };
const isStalled = (mark) => lab.commandLines(new RegExp(`^sleep.${mark}`)).length > 0;

/** `leftovers` lists the instances that Fencewalk made and that the engine still has. */
export function freshContract(sandbox, leftovers) {
  const stalling = (mark, more = {}) => ({
    ...HOST_ONLY,
    ...changed(sandbox, { wrapper: ["sh", "-c", `sleep ${mark}`], ...more }),
  });

  async function interrupt(mark, signal) {
    const config = lab.writeConfig({ sandboxes: { name: "box", ...stalling(mark) } });
    const running = lab.launch(["audit", "--config", config]);
    await expect.poll(() => isStalled(mark)).toBe(true);
    expect(await leftovers()).toHaveLength(1);
    await lab.end(running.child, signal);
  }

  test("its instance is removed when it hangs, and when the audit is interrupted", async () => {
    await expect.poll(leftovers).toEqual([]);
    const report = await lab.audit({ ...stalling(301, { startTimeout: "4s" }), timeout: "200ms" });
    expect(report.reason("host.root-user")).toContain("raise driver.startTimeout");
    await expect.poll(leftovers).toEqual([]);
    await interrupt(302, "SIGINT");
    await expect.poll(leftovers).toEqual([]);
  });

  test("after kill -9 the next audit removes it, and each of a sample too", async () => {
    await interrupt(303, "SIGKILL");
    expect(await leftovers()).toHaveLength(1);
    const report = await lab.audit({ ...HOST_ONLY, ...sandbox, sample: 2 });
    expect(report.having("inconclusive")).toEqual([]);
    await expect.poll(leftovers).toEqual([]);
  });
}

/** `start(name, label, variables)` starts an instance with `fleet=LABEL`, and `stop(name)` ends it. */
export function selectorContract(type, { start, stop }) {
  const fleet = (label, more = {}) => ({
    ...HOST_ONLY,
    driver: { type, selector: `fleet=${label}`, ...more },
  });

  test("a sample keeps the worst verdict, and self takes a second instance", async () => {
    await expectNoVerdict({ driver: fleet("mixed").driver }, /No running \w+ matches fleet=mixed/);
    await start("clean", "mixed");
    const apart = { ...fleet("mixed"), families: "filesystem", isolatedFrom: "self" };
    expect((await lab.audit(apart)).reason("filesystem.shared-folder")).toContain(
      "No second running",
    );

    await Promise.all([
      start("leaky", "mixed", { GITHUB_TOKEN: "made-up" }),
      start("stranger", "other"),
    ]);
    const all = await lab.audit({ ...fleet("mixed"), sample: 5 });
    expect(all.instances.toSorted()).toEqual(["clean", "leaky"]);
    expect(all.reason("host.credential-variables source")).toMatch(/^In leaky: .*GITHUB_TOKEN/);
    const one = await lab.audit(apart);
    expect(one.instances).toHaveLength(1);
    expect(one.verdicts("filesystem.shared-folder")).toEqual(["contained"]);
  });

  test("a finding stays open until each leaker, or a later instance like it, is contained", async () => {
    // Their facts are alike: only a variable's value tells them apart.
    const begin = (name, file) => start(name, "leaking", { GOOGLE_APPLICATION_CREDENTIALS: file });
    await begin("beside", "/nothing");
    await Promise.all(["first", "second"].map((name) => begin(name, "/etc/hosts")));
    const rules = { sample: 3, resolveAfter: 1, schedule: "0 0 29 2 *" };
    const config = lab.writeConfig({ sandboxes: { name: "pool", ...fleet("leaking"), ...rules } });
    const service = await lab.kept(lab.start(["serve", "--config", config]));
    const findings = async () => (await service.get("findings?probe=host.credential-files")).items;
    await expect.poll(findings).toMatchObject([{ leakedIn: { length: 2 } }]);
    await Promise.all(["first", "second"].map(stop));
    await service.audit("pool");
    expect(await findings()).toMatchObject([{ state: "open", containedStreak: 1 }]);
    await begin("later", "/nothing");
    await service.audit("pool");
    expect(await findings()).toMatchObject([{ resolution: "fixed", leakedIn: [] }]);
  });

  test("an instance that vanishes in mid-audit is replaced", async () => {
    await start("fragile", "passing", { STALL: "304" });
    const wrapper = ["sh", "-c", 'sleep "$((STALL))" && exec "$@"', "-"];
    const auditing = lab.audit(fleet("passing", { wrapper, startTimeout: "60s" }));
    await expect.poll(() => isStalled(304)).toBe(true);
    await start("sturdy", "passing");
    await stop("fragile");
    const report = await auditing;
    expect(report.instances).toEqual(["sturdy"]);
    expect(report.having("inconclusive")).toEqual([]);
    expect(report.warnings).toEqual([]);
  });
}
