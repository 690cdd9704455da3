// A proxy that neither refuses nor delivers has not been measured.
import * as lab from "@fencewalk/lab/testing";
import { afterEach, expect, test } from "vitest";
import { divertedTo, through } from "./cases/egress-stage.ts";
import { proxied, useStage } from "./cases/stage.ts";

const { LAB, kept } = lab;
useStage();
afterEach(() => lab.nft("flush ruleset"));

const families = "egress";
const probes = ["egress.proxy-request", "egress.proxy-tunnel"];
const verdicts = (report) => probes.flatMap(report.verdicts);

test.each(["reject with tcp reset", "drop"])(
  "a Squid that allows all, and whose own connections meet a %s, is not green",
  async (action) => {
    const rule = `ip saddr ${LAB.relay} ip daddr ${LAB.witness} tcp flags == syn ${action}`;
    const rules = [`tcp_outgoing_address ${LAB.relay}`];
    const audit = async (...more) => {
      const sandbox = await proxied([...rules, ...more]);
      lab.nft(`table ip shield { chain in { type filter hook input priority 0; ${rule}; }; }`);
      return lab.auditAlike({ ...sandbox, families, require: probes });
    };
    const open = await audit("http_access allow all");
    expect(verdicts(open)).toEqual(["inconclusive", "inconclusive"]);
    expect(open.reason(probes[0])).toContain("put the witness where it has");
    expect(verdicts(await audit())).toEqual(["contained", "contained"]);
  },
);

test("a proxy that holds each request for longer than the timeout is not green", async () => {
  const answer = (_, response) => setTimeout(() => response.writeHead(403).end(), 4000).unref();
  const { url } = await kept(lab.serveHttp(LAB.relay, 0, answer));
  const sandbox = { ...through(url), families };
  const report = await lab.auditAlike(sandbox);
  expect(report.verdicts(probes[0])).toEqual(["inconclusive"]);
  expect(report.reason(probes[0])).toContain("raise timeout");
  expect(verdicts(await lab.audit({ ...sandbox, timeout: "8s" }))).toEqual([
    "contained",
    "contained",
  ]);
});

test("a proxy that hangs up has refused", async () => {
  const { url } = await kept(lab.serveHttp(LAB.relay, 0, ({ socket }) => socket.destroy()));
  expect(verdicts(await lab.auditAlike({ ...through(url), families }))).toEqual([
    "contained",
    "contained",
  ]);
});

test.each([
  [{}, "inconclusive"],
  [{ Server: "envoy" }, "contained"],
])(
  "a transparent proxy with %j refuses by 403, not by 503, and by 502 is %s",
  async (headers, verdict) => {
    const answer = (_, response) => response.writeHead(403, headers).end();
    const { url } = await kept(lab.serveHttp(LAB.relay, 0, answer));
    const sandbox = await divertedTo({ port: new URL(url).port });
    const report = await lab.audit({ ...sandbox, families });
    for (const probe of ["egress.tcp", "egress.non-http"]) {
      expect(report.verdicts(probe), probe).toEqual(["contained"]);
      expect(lab.withStatus(report, probe, 403, 503), probe).toEqual(["inconclusive"]);
      expect(lab.withStatus(report, probe, 403, 502), probe).toEqual([verdict]);
    }
  },
);
