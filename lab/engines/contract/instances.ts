// What a driver must do with instances that come and go.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { changed, expectNoVerdict, PATIENT } from "./way-in.ts";

const HOST_ONLY = { ...PATIENT, families: "host" };
const isStalled = (mark) => lab.commandLines(new RegExp(`^sleep.${mark}`)).length > 0;
const serve = (config) =>
  lab.kept(lab.start(["serve", "-c", config, "--data", lab.scratchFolder()]));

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

/** `start(name, label, variables)` starts an instance with `fleet=LABEL`, `stop(name)` ends it, and `remove(name)` waits until it is gone. */
export function selectorContract(type, { start, stop, remove }) {
  const fleet = (label, more = {}) => ({
    ...HOST_ONLY,
    driver: { type, selector: `fleet=${label}`, ...more },
  });

  test("every instance is audited, and self takes a second one", async () => {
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
    const all = await lab.audit(fleet("mixed"));
    expect(all).toMatchObject({
      instances: ["clean", "leaky"],
      selection: { matched: 2, audited: 2 },
    });
    expect(all.reason("host.credential-variables source")).toMatch(/^In leaky: .*GITHUB_TOKEN/);
    const both = await lab.audit(apart);
    expect(both.instances).toHaveLength(2);
    expect(both.verdicts("filesystem.shared-folder")).toEqual(["contained"]);
  });

  test("a finding stays open until each leaker, or a later instance like it, is contained", async () => {
    // Their facts are alike: only a variable's value tells them apart.
    const begin = (name, file) => start(name, "leaking", { GOOGLE_APPLICATION_CREDENTIALS: file });
    await begin("beside", "/nothing");
    await Promise.all(["first", "second"].map((name) => begin(name, "/etc/hosts")));
    const rules = { resolveAfter: 1, schedule: "0 0 29 2 *" };
    const config = lab.writeConfig({ sandboxes: { name: "pool", ...fleet("leaking"), ...rules } });
    const service = await serve(config);
    const findings = async () => (await service.get("findings?probe=host.credential-files")).items;
    await expect.poll(findings).toMatchObject([{ leakedIn: { length: 2 } }]);
    await Promise.all(["first", "second"].map(stop));
    await service.audit("pool");
    expect(await findings()).toMatchObject([{ state: "open", containedStreak: 1 }]);
    await begin("later", "/nothing");
    await service.audit("pool");
    expect(await findings()).toMatchObject([{ resolution: "fixed", leakedIn: [] }]);
  });

  test("a watch audits each instance as it starts, and catches up after it was cut off", async () => {
    const folder = lab.scratchFolder();
    const gate = `test -e ${folder}/cut && exit 9; case "$*" in *events*) echo $$ >${folder}/pid; esac; exec "$@"`;
    const program = ["sh", "-c", gate, "-", type === "kubernetes" ? "kubectl" : type];
    const rules = { name: "jobs", watch: true, schedule: "0 0 29 2 *" };
    const config = lab.writeConfig({ sandboxes: { ...fleet("jobs", { program }), ...rules } });
    const service = await serve(config);
    const state = async () => (await service.get("sandboxes/jobs")).state;
    const running = async () => (await service.get("sandboxes/jobs")).instances.running;
    const jobs = async () => {
      const { items } = await service.get("sandboxes/jobs/instances");
      return Object.fromEntries(items.map(({ name, status }) => [name, status]));
    };
    const leaks = async () => (await service.get("findings?probe=host.credential-variables")).items;
    await expect.poll(state).toBe("idle");
    await start("job-1", "jobs");
    await expect.poll(jobs).toEqual({ "job-1": expect.stringMatching(/contained|escaped/) });
    expect(await leaks()).toEqual([]);
    await stop("job-1");
    await expect.poll(running).toBe(0);

    writeFileSync(`${folder}/cut`, "");
    process.kill(Number(readFileSync(`${folder}/pid`, "utf8")), "SIGKILL");
    const lastStatus = async () => (await service.get("sandboxes/jobs/audits")).items[0];
    await expect.poll(lastStatus).toMatchObject({ trigger: "request", status: "inconclusive" });
    await Promise.all([
      start("job-2", "jobs"),
      start("job-3", "jobs", { GITHUB_TOKEN: "made-up" }),
    ]);
    await remove("job-2");
    rmSync(`${folder}/cut`);
    await expect.poll(jobs).toMatchObject({ "job-2": "unmeasured", "job-3": "escaped" });
    await stop("job-3");
    await expect.poll(running).toBe(0);
    expect(await state()).toBe("escaped");
    const [finding] = await leaks();
    expect(finding).toMatchObject({ state: "open", leakedIn: ["job-3"] });
    const closing = await service.request(`findings/${finding.id}/close`, "POST", {
      reason: "Gone.",
    });
    expect(closing.status).toBe(200);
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
