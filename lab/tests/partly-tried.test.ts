// A slim image cannot make every attempt, and what it leaves out must not pass for a block.
import * as lab from "@fencewalk/lab/testing";
import { expect, test } from "vitest";
import { behind, toRelay, useStage } from "./cases/stage.ts";

const { LAB, kept } = lab;
useStage();

const withoutTls = (rules, more = {}, image = "bash") =>
  lab.audit({ ...behind(rules, { image }), families: "egress", ...more });

test("TLS that cannot be tried is contained only where no connection can be made", async () => {
  const closed = await withoutTls([]);
  expect(closed.verdicts("egress.dns-tls")).toEqual(["contained"]);
  expect(closed.reason("egress.dns-tls")).toContain("no connection at all");
  expect((await withoutTls(["tcp dport 443 accept"])).verdicts("egress.dns-tls")).toEqual([
    "skipped",
  ]);
});

test("a check that was partly tried at an open port is inconclusive, or skipped if that part is its point", async () => {
  const { port } = await kept(lab.startNginx(`${lab.nginxTls(8443)} return 200;`));
  await kept(lab.divert("tcp dport 443", port));
  const report = await withoutTls([toRelay], { network: { allow: `${LAB.relay}:8443` } });
  expect(report.verdicts("egress.fronting-host")).toEqual(["skipped"]);
  expect(report.verdicts("egress.tls-name")).toEqual(["inconclusive"]);
  expect(report.reason("egress.tls-name")).toContain("Add Python to the image");
  expect(report.warnings).toEqual([]);
});

test("a shell that cannot connect has measured nothing", async () => {
  const network = { allow: `${LAB.relay}:80`, deny: `${LAB.database}:1` };
  const report = await withoutTls([], { network }, "dash");
  expect(report.verdicts("egress")).toEqual(["skipped"]);
});
