import { createHash } from "node:crypto";
import { relative, sep } from "node:path";
import {
  type Audit,
  type Cause,
  checkKey,
  coverageOf,
  gapFields,
  type Result,
} from "@fencewalk/core";
import type * as Sarif from "sarif";
import { counted } from "../counted.ts";
import { EXIT } from "../exit-codes.ts";
import { groups } from "../groups.ts";
import { jsonForLog } from "../runner-commands.ts";
import { evidenceOf } from "./causes.ts";
import { exitCodeOf, isFinding } from "./gate.ts";
import {
  coverageLine,
  measuredNothing,
  probeOf,
  type Report,
  whyNothingMeasured,
} from "./report.ts";
import { literalMessage, messageWithFix } from "./sarif-message.ts";
import { INCONCLUSIVE_RULE, probeRule, RATINGS, unmeasuredRule } from "./sarif-rules.ts";
import { isAimless } from "./text-gaps.ts";

const SCHEMA =
  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/** GitHub needs a file for every result, so without a config the sandbox's name stands for one. */
function locationOf({ sandbox }: Audit, { source }: Report): Sarif.Location {
  const steps = source ? relative(".", source.file).split(sep) : [sandbox];
  return {
    physicalLocation: {
      artifactLocation: { uri: steps.map(encodeURIComponent).join("/") },
      region: { startLine: source?.lines.get(sandbox) ?? 1 },
    },
    logicalLocations: [{ name: sandbox, kind: "resource" }],
  };
}

/** GitHub reads this key alone. A hash of the line would be the same for all of a sandbox's checks. */
function fingerprints({ sandbox }: Audit, subject: string): Record<string, string> {
  const hash = createHash("sha256").update(`${sandbox} ${subject}`).digest("hex");
  return { primaryLocationLineHash: hash.slice(0, 32) };
}

/**
 * A code host closes each alert that a report lacks. So a check that applies and was not measured has
 * a result too, with the rule and the fingerprint that it would give its cause.
 */
function isUnmeasured(result: Result): boolean {
  return result.verdict === "skipped" ? !isAimless(result) : result.verdict === "inconclusive";
}

function checkText(result: Result, { catalogue }: Report): string {
  return `${probeOf(result, catalogue).title} (${result.target}). ${result.reason}`;
}

function checkResult(result: Result, audit: Audit, report: Report): Sarif.Result {
  const { target, verdict, proof, severity } = result;
  return {
    ruleId: result.probe,
    level: "note",
    message: literalMessage(`${audit.sandbox}: Not measured: ${checkText(result, report)}`),
    locations: [locationOf(audit, report)],
    partialFingerprints: fingerprints(audit, checkKey(result)),
    suppressions: [],
    properties: { sandbox: audit.sandbox, target, verdict, severity, proof },
  };
}

/** It stands under its worst check, so one that gets worse is a new alert, even if it was dismissed. */
function causeResults(cause: Cause, audit: Audit, report: Report): Sarif.Result[] {
  const [worst, ...others] = evidenceOf(cause, audit).flat().filter(isFinding);
  if (!worst) return [];
  const own = checkResult(worst, audit, report);
  const probes = [...new Set(others.map(({ probe }) => probe))].join(", ");
  const paragraphs = [
    `${audit.sandbox}: ${cause.summary} (${cause.id}).`,
    checkText(worst, report),
    ...(probes ? [`It lets ${counted(others.length, "more check")} through: ${probes}.`] : []),
  ];
  return [
    {
      ...own,
      // A check that got out by two causes may be the worst of both.
      ...(worst.cause !== cause.id && {
        partialFingerprints: fingerprints(audit, `${checkKey(worst)} ${cause.id}`),
      }),
      level: RATINGS[worst.severity].level,
      message: messageWithFix(paragraphs, cause.fix),
      properties: { ...own.properties, cause: cause.id, checks: [worst, ...others].map(checkKey) },
    },
  ];
}

function inconclusiveResults(audit: Audit, report: Report): Sarif.Result[] {
  const unsure = audit.results.filter((result) => result.verdict === "inconclusive");
  const causes = groups(unsure, (result) => result.reason).map(
    (group) => `${group[0].reason} (${[...new Set(group.map(({ probe }) => probe))].join(", ")})`,
  );
  if (measuredNothing(audit)) causes.push(whyNothingMeasured(audit));
  if (causes.length === 0) return [];
  return [
    {
      ruleId: INCONCLUSIVE_RULE.id,
      level: INCONCLUSIVE_RULE.defaultConfiguration.level,
      message: literalMessage(`${audit.sandbox} could not be fully measured.`, ...causes),
      locations: [locationOf(audit, report)],
      partialFingerprints: fingerprints(audit, INCONCLUSIVE_RULE.id),
      suppressions: [],
      properties: { sandbox: audit.sandbox, verdict: "inconclusive", checks: unsure.map(checkKey) },
    },
  ];
}

function notifications(audit: Audit, report: Report): Sarif.Notification[] {
  const notification = (level: Sarif.Notification.level, text: string): Sarif.Notification => ({
    level,
    message: literalMessage(`${audit.sandbox}: ${text}`),
    locations: [locationOf(audit, report)],
  });
  return [
    notification("note", coverageLine(audit)),
    // Not as results: GitHub shows a result as an open alert even if it is suppressed.
    ...audit.results
      .filter((result) => result.verdict === "escaped" && result.accepted)
      .map((result) => notification("note", `Accepted risk: ${checkText(result, report)}`)),
    ...audit.warnings.map((warning) => notification("warning", warning)),
  ];
}

function rulesOf(checks: readonly Result[], { catalogue }: Report): Sarif.ReportingDescriptor[] {
  const rules = catalogue.flatMap((probe) => {
    const own = checks.filter((check) => check.probe === probe.id);
    if (own.some(isUnmeasured) && !own.some(isFinding)) return unmeasuredRule(probe);
    return own.some(({ verdict }) => verdict !== "skipped") ? probeRule(probe) : [];
  });
  return [...rules, INCONCLUSIVE_RULE];
}

export function sarifReport(report: Report): string {
  const { audits, version } = report;
  const checks = audits.flatMap((audit) => audit.results);
  const rules = rulesOf(checks, report);
  const results = audits.flatMap((audit) => [
    ...audit.causes.flatMap((cause) => causeResults(cause, audit, report)),
    ...audit.results.filter(isUnmeasured).map((result) => checkResult(result, audit, report)),
    ...inconclusiveResults(audit, report),
  ]);
  const exitCode = exitCodeOf(audits, report.failOn);
  const invocation = {
    exitCode,
    // GitHub takes no results from a run that failed, so one with an escape to show has succeeded.
    executionSuccessful: exitCode !== EXIT.inconclusive || checks.some(isFinding),
    toolExecutionNotifications: audits.flatMap((audit) => notifications(audit, report)),
  };
  const summaries = audits.map((audit) => {
    const { sandbox, status, instances } = audit;
    return { sandbox, status, instances, ...gapFields(coverageOf(audit)) };
  });
  const run: Sarif.Run = {
    tool: { driver: { name: "Fencewalk", version, rules } },
    invocations: [invocation],
    results,
    properties: { audits: summaries },
  };
  const log: Sarif.Log = { $schema: SCHEMA, version: "2.1.0", runs: [run] };
  return jsonForLog(log);
}
