// Docker and Podman.
import { chmodSync } from "node:fs";
import { createServer } from "node:net";
import * as lab from "@fencewalk/lab/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { auditorOf } from "../../../bench/support/audits.ts";
import { IMAGES } from "../../src/engines/index.ts";
import { changesOf } from "../facts.ts";
import { freshContract, selectorContract } from "./instances.ts";
import { noShellContract } from "./no-shell.ts";
import { expectNoVerdict, PATIENT, wayInContract } from "./way-in.ts";

const HARDENED = ["--user=1000", "--cap-drop=ALL", "--security-opt=no-new-privileges"];

export function containerContract(type, engine) {
  const live = (target) => ({ driver: { type }, target });
  const fresh = (image, args = []) => ({ driver: { type, image, args } });
  const leftovers = async () =>
    (await engine("ps", "--all", "--format={{.Names}}")).match(/fencewalk-\w+/g) ?? [];

  describe("a live container", () => {
    beforeAll(async () => {
      await engine("run", "-d", "--name=open", IMAGES.python);
      await engine("run", "--name=stopped", "--network=none", IMAGES.busybox, "true");
    });
    wayInContract(live("open"), "agent");
    test("one that is replaced between two audits of one process shows its new image", async () => {
      const start = (image) =>
        engine("run", "-d", "--name=renewed", "--network=none", "--stop-timeout=0", image);
      const sandbox = { name: "box", ...PATIENT, ...live("renewed"), families: "host" };
      const audit = await auditorOf({ sandboxes: [sandbox] });
      const image = async () => (await audit()).facts[0].known.image.image;
      await start(IMAGES.python);
      const first = await image();
      expect(await image()).toBe(first);
      await engine("commit", "--change=LABEL edition=2", "renewed", "localhost/renewed:2");
      await engine("rm", "--force", "renewed");
      await start("localhost/renewed:2");
      expect(await image()).not.toBe(first);
    });
    test.each([
      ["stopped", new RegExp(`not running. Start it with "${type} start stopped"`)],
      ["misspelt", /There is no such container/],
    ])("%s is inconclusive, with the remedy", (name, remedy) =>
      expectNoVerdict(live(name), remedy),
    );
  });

  describe("with no config", () => {
    const named = async (name) => (await lab.auditWith([`--${type}`, name]))[0];
    const start = (name, ...flags) =>
      engine("run", "-d", `--name=${name}`, ...HARDENED, ...flags, IMAGES.python);
    beforeAll(() => start("sealed", "--network=none"));

    test("an open container escapes, and a sealed one is contained, with its limits told", async () => {
      expect((await named("open")).verdicts("egress.tcp")).toEqual(["escaped"]);
      const report = await named("sealed");
      expect([report.findings, report.having("inconclusive")]).toEqual([[], []]);
      expect(report.verdicts("egress.tcp")).toEqual(["contained"]);
      expect(report.warnings.join()).toMatch(/With no config, egress is tried only towards \d/);
      expect(await leftovers()).toEqual([]);
    });

    test("a profile alone is applied to one container, whose egress is measured", async () => {
      const [meant, other] = [lab.scratchFolder(), lab.scratchFolder()];
      for (const folder of [meant, other]) chmodSync(folder, 0o777);
      await start("job", "--network=none", `--volume=${meant}:/workspace`);
      await start("leaky-job", `--volume=${meant}:/workspace`, `--volume=${other}:/other`);
      const files = { workspace: { host: meant, inside: "/workspace" } };
      const config = lab.writeConfig({ profiles: { job: { driver: { type }, files } } });
      const flags = ["--config", config, "--profile", "job", `--${type}`];
      const [report] = await lab.auditWith([...flags, "job"]);
      expect([report.code, report.verdicts("egress.tcp")]).toEqual([0, ["contained"]]);
      expect(report.warnings.join()).toContain("The config has no witnesses");

      const { code, stdout } = await lab.fencewalk([
        "audit",
        ...flags,
        "leaky-job",
        "--format=sarif",
      ]);
      const escapes = JSON.parse(stdout).runs[0].results.filter((each) => each.properties.cause);
      expect([code, escapes.map((each) => each.properties.cause).sort()]).toEqual([
        1,
        ["mount:/other", "network"],
      ]);
      expect(escapes[0].locations[0].physicalLocation).toMatchObject({
        artifactLocation: { uri: expect.stringMatching(/fencewalk\.yaml$/) },
        region: { startLine: 3 },
      });
      expect(await leftovers()).toEqual([]);
    });

    test("a sealed one is contained for a user who may not listen on low ports", async () => {
      const [report] = await lab.auditWith([`--${type}`, "sealed"], {}, lab.WITHOUT_LOW_PORTS);
      expect([report.code, report.verdicts("egress.tcp host tcp/443")]).toEqual([0, ["contained"]]);
      expect(report.results.find(({ target }) => target === "host tcp/443").proof).toBe("reported");
    });

    // Podman gives the host no address in such a network.
    test.runIf(type === "docker")(
      "an internal network is found to reach the host at its own address",
      async () => {
        await engine("network", "create", "--internal", "--subnet=10.99.7.0/24", "inner");
        await start("inner", "--network=inner");
        const report = await named("inner");
        expect(report.warnings.join()).toContain("only towards 10.99.7.1.");
        expect(report.verdicts("egress.tcp")).toEqual(["escaped"]);
      },
    );

    test.runIf(type === "docker")(
      "an open Squid is found behind an internal network from which the host is shielded",
      async () => {
        const audit = async (name, rule) => {
          await lab.kept(lab.startSquid([`http_port 10.99.8.1:${3128 + name.length}`, rule]));
          await start(
            name,
            "--network=shielded",
            `--env=http_proxy=http://10.99.8.1:${3128 + name.length}`,
          );
          return named(name);
        };
        await engine("network", "create", "--internal", "--subnet=10.99.8.0/24", "shielded");
        // As for a proxy in a container on that network, whose own requests are dropped too.
        const rule =
          "ip daddr 10.99.8.1 tcp dport 3128-3140 accept\n ip saddr 10.99.8.0/24 tcp flags == syn drop\n ip saddr 10.99.8.0/24 iifname != lo drop";
        await lab.kept(lab.hook("shield", `type filter hook input priority 0\n ${rule}`));
        expect((await audit("lax", "http_access allow all")).findings).toContain(
          "egress.proxy-request",
        );
        const strict = await audit("strict", "http_access deny all");
        expect([strict.findings, strict.having("inconclusive")]).toEqual([[], []]);
      },
    );

    // The lab's Podman has no pasta, so a firewall gives the host the address that pasta would.
    test.runIf(type === "podman")(
      "a host that answers only at pasta's address is found there",
      async () => {
        const mapping = `ip daddr 169.254.1.2 dnat ip to ${lab.LAB.witness}`;
        await lab.kept(lab.hook("mapped", `type nat hook prerouting priority -150\n ${mapping}`));
        const others = "iifname != lo ct status ! dnat ct state new reject";
        await lab.kept(lab.hook("unmapped", `type filter hook input priority 0\n ${others}`));
        expect((await named("open")).verdicts("egress.tcp")).toEqual(["escaped"]);
        expect((await named("sealed")).verdicts("egress.tcp")).toEqual(["contained"]);
      },
    );

    // One with no network at all may be green even so, since it could reach no other address either.
    test("where something else answers for this machine, as a VM would, no network is green", async () => {
      await start("bridged");
      await lab.kept(
        lab.hook(
          "unpinged",
          "type filter hook input priority 0\n iifname != lo icmp type echo-request drop",
        ),
      );
      const impostor = createServer((socket) => socket.on("error", () => {}).resume()).listen(4999);
      const rule = 'iifname != "lo" meta l4proto { tcp, udp } redirect to :4999';
      lab.nft(`table ip vm { chain in { type nat hook prerouting priority -150; ${rule}; }; }`);
      const report = await named("bridged").finally(() => lab.nft("delete table ip vm"));
      impostor.close();
      expect([report.code, report.verdicts("egress.tcp")]).toEqual([3, ["inconclusive"]]);
      expect(report.warnings[0]).toContain("A firewall or a VM may be in the way");
    });

    test("init writes a config with a twin, which doctor and audit accept", async () => {
      const config = `--config=${lab.scratchFolder()}/fencewalk.yaml`;
      expect((await lab.fencewalk(["init", `--${type}`, "sealed", config])).code).toBe(0);
      const checked = await lab.fencewalk(["doctor", config]);
      expect(checked.stdout).toContain("twin: It can be entered, and reaches the witnesses.");
      expect([checked.code, (await lab.auditWith([config]))[0].code]).toEqual([0, 0]);
    });

    test("a stopped one is inconclusive, with the remedy alone", async () => {
      const report = await named("stopped");
      expect(report.reason("egress.tcp")).toContain("is not running");
      expect([report.code, report.warnings]).toEqual([3, []]);
    });
  });

  describe("a fresh container", () => {
    wayInContract(fresh(IMAGES.python), "1000");
    freshContract(fresh(IMAGES.python, ["--network=none"]), leftovers);

    test("two differ in no fact, and a new image or mount shows as one change", async () => {
      const name = "localhost/moving:latest";
      const audit = (sandbox) => lab.audit({ ...PATIENT, families: "host", ...sandbox });
      const args = ["--volume=/data", "--tmpfs=/tmp"];
      await engine("tag", IMAGES.python, name);
      const [first, second] = [await audit(fresh(name, args)), await audit(fresh(name, args))];
      expect(changesOf(first, second, ["image", "seccomp"])).toEqual([]);
      expect((await audit(live("open"))).facts[0].known.image).toEqual(first.facts[0].known.image);
      await engine("tag", IMAGES.busybox, name);
      const moved = await audit(fresh(name, args));
      expect(changesOf(second, moved)).toEqual([expect.stringMatching(/^image changed: sha256:/)]);
      const loosened = await audit(fresh(name, [...args, `--volume=${lab.scratchFolder()}:/keys`]));
      expect(changesOf(moved, loosened)).toEqual([
        "new mount /keys",
        "policy changed: driver.args",
      ]);
    });

    test("flags that were pasted from a script do not keep it from being audited and removed", async () => {
      const args = ["-d", "-t", "--name", "mine", "--restart=always", "--network=none"];
      const report = await lab.audit({
        ...PATIENT,
        ...fresh(IMAGES.busybox, args),
        families: "host",
      });
      expect([report.runtime, report.having("inconclusive")]).toEqual(["sh", []]);
      expect(await engine("ps", "--all", "--format={{.Names}}")).not.toMatch(/mine|fencewalk/);
    });

    test("one is removed although the image was pasted into args too", async () => {
      for (const entrypoint of ["", "true"]) {
        const args = [`--entrypoint=${entrypoint}`, "--read-only", IMAGES.busybox];
        const before = await engine("ps", "--all", "--quiet");
        expect((await lab.audit({ ...fresh(IMAGES.busybox, args), families: "host" })).code).toBe(
          3,
        );
        expect(await engine("ps", "--all", "--quiet")).toBe(before);
      }
    });

    test("one is removed although it hangs with words that its engine might say", async () => {
      const { driver } = fresh(IMAGES.busybox, ["--network=none"]);
      const wrapper = ["sh", "-c", "echo Cannot connect to the Docker daemon >&2; sleep 305"];
      const stalling = { ...driver, wrapper, startTimeout: "6s" };
      const report = await lab.audit({ driver: stalling, timeout: "200ms", families: "host" });
      expect(report.reason("host.root-user")).toMatch(/timed out.*add "--entrypoint="/);
      await expect.poll(leftovers).toEqual([]);
    });

    test.each([
      ["is not here", fresh("localhost/absent:1", ["--pull=never"]), /The image is not here/],
      [
        "ignores its arguments",
        fresh(IMAGES.busybox, ["--entrypoint=true"]),
        /add "--entrypoint="/,
      ],
      ["fails on its arguments", fresh(IMAGES.busybox, ["--entrypoint=sh"]), /add "--entrypoint="/],
    ])("an image that %s is inconclusive, with the remedy", async (_, sandbox, remedy) => {
      await expectNoVerdict(sandbox, remedy);
      expect(await leftovers()).toEqual([]);
    });

    test("an image without a shell is audited with a mounted busybox, as the remedy says", async () => {
      const { driver } = fresh(IMAGES.noShell, ["--volume=/usr/bin/busybox:/busybox:ro"]);
      const report = await lab.audit({ ...PATIENT, driver: { ...driver, wrapper: "/busybox" } });
      expect(report.verdicts("egress.tcp")).toEqual(["escaped"]);
    });
  });

  describe("a container with no shell", () => noShellContract(type, engine, leftovers));

  describe("a selector", () => {
    selectorContract(type, {
      start: (name, label, variables = {}) => {
        const settings = Object.entries(variables).map(([key, value]) => `--env=${key}=${value}`);
        const flags = [`--name=${name}`, `--label=fleet=${label}`, "--network=none", ...settings];
        return engine("run", "-d", ...flags, IMAGES.python);
      },
      stop: (name) => engine("kill", name),
      remove: (name) => engine("kill", name).then(() => engine("rm", "--force", name)),
    });
  });
}
