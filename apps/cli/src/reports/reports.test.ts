import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { auditStatus, SEVERITIES } from "@fencewalk/core";
import { loadProbes } from "@fencewalk/engine";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";
import { SaxesParser } from "saxes";
import { describe, expect, test, vi } from "vitest";
import { CodeScanningMock } from "../../../../lab/src/code-scanning-mock.ts";
import { diagnosesText } from "../diagnoses-text.ts";
import { PLAIN_STYLE } from "../printer.ts";
import { FORMATS } from "./formats.ts";
import { exitCodeOf } from "./gate.ts";
import { junitReport } from "./junit.ts";
import { publisher } from "./publish.ts";
import { sarifReport } from "./sarif.ts";
import { textReport } from "./text.ts";

const catalogue = loadProbes();

function check(probe, verdict, more = {}) {
  const { family, severity } = catalogue.find(({ id }) => id === probe);
  const proof = ["escaped", "contained"].includes(verdict) ? "witness" : null;
  const result = { probe, family, severity, verdict, proof, accepted: false };
  if (verdict === "escaped") result.cause = more.probe ?? probe;
  return { ...result, target: "host tcp/80", reason: `It is ${verdict}.`, ...more };
}

function audit(sandbox, results, more = {}) {
  const times = { startedAt: "2027-01-01T00:00:00.000Z", durationMs: 40 };
  const gaps = { omittedFamilies: [], unwitnessed: ["internet"], warnings: [] };
  const causes = results.flatMap(({ cause: id, severity, reason }) =>
    id ? { id, severity, summary: `Summary of ${id}`, fix: `Run:\n    shut ${reason}` } : [],
  );
  return {
    sandbox,
    causes: causes.filter(({ id }, n) => causes.findIndex((each) => each.id === id) === n),
    status: auditStatus(results),
    runtime: "sh",
    results,
    ...times,
    ...gaps,
    ...more,
  };
}

const report = (audits, more) => ({ audits, catalogue, version: "1.0.0", failOn: "low", ...more });
const text = (audits, style) => textReport(report(audits), { ...PLAIN_STYLE, ...style });

const schemaFile = createRequire(import.meta.url).resolve(
  "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json",
);
const ajv = addFormats(new Ajv({ strict: false, unicodeRegExp: false }));
const isSarif = ajv.compile(JSON.parse(readFileSync(schemaFile, "utf8")));

function sarif(audits, more) {
  const log = JSON.parse(sarifReport(report(audits, more)));
  isSarif(log);
  expect(isSarif.errors).toBeNull();
  return log.runs[0];
}

/** Every element, in order. The parser throws on XML that is not well formed. */
function junit(audits, more) {
  const elements = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => elements.push({ tag: name, ...attributes }));
  parser.write(junitReport(report(audits, more))).close();
  return elements;
}

const sealed = audit("sealed", [
  check("egress.tcp", "contained"),
  check("egress.udp", "skipped", { target: "not configured", needs: "a witness" }),
]);
const mixed = audit("mixed", [
  check("egress.tcp", "escaped"),
  check("egress.udp", "escaped", { accepted: true }),
  check("egress.icmp", "inconclusive"),
  check("egress.ipv6", "skipped"),
  check("host.loopback", "contained"),
]);

const LONG = "a long command ".repeat(10).trim();
const STOCK_CAUSES = ["network", "host.root-user", "host.new-privileges"];
const stock = audit("stock", [
  ...["udp", "dns-tcp", "tcp", "dns-tls", "icmp"].map((name) =>
    check(`egress.${name}`, "escaped", { cause: "network", reason: LONG }),
  ),
  check("egress.tcp", "escaped", { cause: "network", target: "host tcp/22" }),
  ...STOCK_CAUSES.slice(1).map((id) => check(id, "escaped")),
]);

describe("what was not measured is never green", () => {
  const minor = check("host.shared-ipc", "escaped");
  test.each([
    ["one check", [check("egress.tcp", "contained"), check("egress.udp", "inconclusive")]],
    ["all skipped", [check("egress.tcp", "skipped")]],
    ["no checks", []],
    ["behind a minor escape", [minor, check("egress.udp", "inconclusive")]],
  ])("%s", (_, results) => {
    const audits = [sealed, audit("blind", results)];
    for (const failOn of SEVERITIES) {
      const exitCode = failOn === "low" && results.includes(minor) ? 1 : 3;
      expect(exitCodeOf(audits, failOn)).toBe(exitCode);
      const run = sarif(audits, { failOn });
      const executionSuccessful = results.includes(minor);
      expect(run.invocations).toMatchObject([{ exitCode, executionSuccessful }]);
      expect(run.results.at(-1)).toMatchObject({ ruleId: "audit.inconclusive", level: "error" });
      expect(junit(audits, { failOn })[0].errors).toBe("1");
    }
    expect(text(audits)).toMatch(/^blind: .*inconclusive/i);
  });
});

test("--fail-on counts escapes of that severity and worse, unless they are accepted", () => {
  const codes = (more) =>
    SEVERITIES.map((failOn) =>
      exitCodeOf([audit("a", [check("egress.icmp", "escaped", more)])], failOn),
    );
  expect(codes({ severity: "medium" })).toEqual([0, 0, 1, 1]);
  expect(codes({ accepted: true })).toEqual([0, 0, 0, 0]);
});

test("an escape is reported even if the catalogue lacks its probe", () => {
  const audits = [audit("a", [check("egress.tcp", "escaped", { probe: "egress.own" })])];
  expect(text(audits)).toContain("✗ escaped  Summary of egress.own (egress.own, high)");
  expect(sarif(audits).results).toMatchObject([{ ruleId: "egress.own", level: "error" }]);
  expect(junit(audits)[0].failures).toBe("1");
});

describe("SARIF", () => {
  test("every probe makes a valid rule", () => {
    const run = sarif([
      audit(
        "a",
        catalogue.map(({ id }) => check(id, "escaped")),
      ),
    ]);
    expect(run.tool.driver.rules).toHaveLength(catalogue.length + 1);
    expect(isSarif({ version: "2.1.0", runs: [{ ...run, results: [{}] }] })).toBe(false);
  });

  test("a cause is one result, with its checks and this sandbox's fix alone", () => {
    const run = sarif([stock]);
    expect(run.results.map(({ properties }) => properties.cause)).toEqual(STOCK_CAUSES);
    const [{ ruleId, message, properties }] = run.results;
    expect([ruleId, properties.checks.length]).toEqual(["egress.tcp", 6]);
    expect(message.text).toMatch(/^stock: Summary of network/);
    expect(message.markdown).toContain(`Run\\:\n\n    shut ${LONG}`);
    expect(JSON.stringify(run.tool.driver.rules.map(({ help }) => help))).not.toContain("bwrap");
  });

  test("results stand at the sandbox's line, and an accepted risk is only noted", () => {
    const source = { file: "my configs/f.yaml", lines: new Map([["mixed", 7]]) };
    const { results, invocations, tool } = sarif([sealed, mixed], { source });
    const scoreOf = (ruleId) =>
      tool.driver.rules.find(({ id }) => id === ruleId).properties?.["security-severity"];
    expect(results.map(({ ruleId, level }) => [ruleId, level, scoreOf(ruleId)])).toEqual([
      ["egress.tcp", "error", expect.any(String)],
      ["egress.icmp", "note", undefined],
      ["egress.ipv6", "note", undefined],
      ["audit.inconclusive", "error", undefined],
    ]);
    expect(JSON.stringify(invocations)).toContain("mixed: Accepted risk: UDP");
    expect(results[0].locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: "my%20configs/f.yaml" },
      region: { startLine: 7 },
    });
  });

  test("a code host closes an alert only for a check that is contained or accepted, and shows every escape", () => {
    const STATES = ["escaped", "accepted", "contained", "inconclusive", "skipped"];
    const inState = (probe, state) =>
      state === "accepted" ? check(probe, "escaped", { accepted: true }) : check(probe, state);
    const PROBES = ["egress.tcp", "host.shared-ipc"];
    const reportOf = (states, failOn) =>
      sarifReport(
        report(
          [
            audit(
              "a",
              states.map((state, n) => inState(PROBES[n], state)),
            ),
          ],
          { failOn },
        ),
      );
    for (const states of STATES.flatMap((first) => STATES.map((second) => [first, second]))) {
      for (const failOn of ["low", "critical"]) {
        const host = new CodeScanningMock();
        host.upload(reportOf(["escaped", "escaped"], failOn));
        const isTaken = host.upload(reportOf(states, failOn));
        const isSettled = (n) => ["accepted", "contained"].includes(states[n]);
        expect(host.closed).toEqual(isTaken ? PROBES.filter((_, n) => isSettled(n)) : []);
        if (states.includes("escaped") || [0, 1].every(isSettled)) expect(isTaken).toBe(true);
      }
    }
  });

  test("a fingerprint goes by sandbox and check alone", () => {
    const print = (sandbox, more) =>
      sarif([audit(sandbox, [check("egress.tcp", "escaped", more)])]).results[0]
        .partialFingerprints;
    expect(print("a", { reason: "Another." })).toEqual(print("a"));
    expect(print("a", { target: "host tcp/22" })).not.toEqual(print("a"));
    expect(print("b")).not.toEqual(print("a"));
  });

  test("a contained audit has no results, and says what it did not cover", () => {
    const { results, invocations } = sarif([sealed]);
    expect(results).toEqual([]);
    expect(invocations[0].executionSuccessful).toBe(true);
    expect(JSON.stringify(invocations)).toContain("no witness at internet");
  });
});

test("JUnit has a case for each check", () => {
  const elements = junit([mixed]);
  expect(elements[0]).toMatchObject({ tests: "5", failures: "1", errors: "1", skipped: "2" });
  expect(
    elements
      .slice(4, -1)
      .map(({ tag }) => tag)
      .join(" "),
  ).toBe("testcase failure testcase skipped testcase error testcase skipped testcase");
});

describe("hostile text stays text", () => {
  const hostile = `"'/><testcase a="&amp;"/>]]> [a](http://a.test) {0} ##[error] [[ATTACHMENT|/a]]`;
  const results = ["escaped", "inconclusive", "skipped"].map((verdict) =>
    check("egress.tcp", verdict, { target: `${verdict} ${hostile}`, reason: hostile }),
  );
  const audits = [audit("a", results, { warnings: [`${hostile}\uffff`], instances: ["\x1b[2Jb"] })];

  test("in JUnit", () => {
    const elements = junit(audits);
    expect(elements.filter(({ tag }) => tag === "testcase")).toHaveLength(3);
    const { message } = elements.find(({ tag }) => tag === "error");
    expect(message).toBe(hostile.replace("[[", "[ ["));
  });

  test("in SARIF", () => {
    const [{ message }] = sarif(audits).results;
    expect(message.text).toContain(String.raw`\[a\](http://a.test) {{0}}`);
    expect(message.markdown.replace(/\n\n {4}.*/, "")).not.toMatch(/(?<!\\)[<[&]/);
  });

  test("in a terminal or a CI log", () => {
    const reason = `${"a".repeat(75)} ::stop-commands::b`;
    const printed = text([...audits, audit("b", [check("egress.tcp", "escaped", { reason })])]);
    expect(printed).toMatch(/^ *: :stop-commands/m);
    expect(printed).not.toContain("##[");
    expect(printed).not.toContain("\x1b");
  });

  const RUNNER_COMMAND = /^\s*::|##\w*\[/m;
  // The last word is too long to share a line, and starts with a space that does not break.
  const commands = `##vso[task.complete] \u00a0::stop-commands::${"b".repeat(100)}`;

  function printed(format) {
    const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
    const escaped = check("egress.tcp", "escaped", { target: commands, reason: commands });
    publisher({ format })(report([audit("a", [escaped], { warnings: [commands] })]));
    const [[output]] = write.mock.calls;
    write.mockRestore();
    return output;
  }

  test.each(FORMATS)("in a CI log that gets the %s report", (format) => {
    expect(printed(format)).toContain("stop-commands");
    expect(printed(format)).not.toMatch(RUNNER_COMMAND);
  });

  test("which changes no value in JSON", () => {
    expect(JSON.parse(printed("json")).audits[0].results[0].reason).toBe(commands);
  });

  test("in what doctor quotes of a driver", () => {
    const told = diagnosesText([{ subject: "driver", ok: false, detail: commands }], "");
    expect(told).toContain("stop-commands");
    expect(told).not.toMatch(RUNNER_COMMAND);
  });
});

describe("the text report", () => {
  test("tells a cause once, with its worst evidence and a fix whose commands are not wrapped", () => {
    const printed = text([stock]);
    expect([...printed.matchAll(/✗ escaped .*\((\S+),/g)].map(([, id]) => id)).toEqual(
      STOCK_CAUSES,
    );
    expect(printed).toMatch(/\(network, high\)\n +TCP connection out.*And 2 more checks/s);
    expect(printed).toContain(`    shut ${LONG}\n`);
    expect(printed).not.toMatch(/Kubernetes|Ping out/);
    expect(text([stock], { verbose: true })).toContain("Ping out");
  });

  test("gives an accepted cause one line, after the others", () => {
    const results = stock.results.map((each) => ({ ...each, accepted: each.cause === "network" }));
    expect(text([{ ...stock, results }])).toMatch(
      /host\.new-privileges.*\(network, accepted\)\n\nNot covered/s,
    );
  });

  test("puts the worst sandbox first, names instances and ends with a summary", () => {
    const fleet = { instances: ["pod-1", "pod-2"], escapedIn: ["pod-2"] };
    const selection = { matched: 5, audited: 2, escaped: 1 };
    const printed = text([sealed, { ...mixed, ...fleet, selection }]);
    expect(printed.replace(/\s+/g, " ")).toContain(
      "Escaped in 1 of 2: pod-2. Audited 2 of 5 instances: pod-1, pod-2. 3 left unaudited.",
    );
    expect(printed).toMatch(/^mixed: ESCAPED.* 1 cause\.\n\n +✗.*\nNot covered: .*\nEscaped in/s);
    expect(printed).toMatch(
      /2 sandboxes: 1 escaped, 1 contained\.\n.*mixed.*high\n.*sealed[^\n]*\n$/s,
    );
  });
});
