import { type Audit, causeIdsOf, type Result } from "@fencewalk/core";
import XmlBuilder from "fast-xml-builder";
import { xmlForLog } from "../runner-commands.ts";
import {
  coverageLine,
  instanceLines,
  measuredNothing,
  probeOf,
  type Report,
  whyNothingMeasured,
} from "./report.ts";

/** XML 1.0 has no way to write these, not even as references. */
const NOT_XML = /[^\t\n\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
/** Jenkins and GitLab publish the file that a test's output names in this way. */
const ATTACHMENT = /\[\[(?=ATTACHMENT\|)/g;

type Outcome = Partial<Record<"failure" | "error" | "skipped", object>>;

function outcomeOf(result: Result, { causes }: Audit, { catalogue }: Report): Outcome {
  const { verdict, reason, severity, proof } = result;
  if (verdict === "contained") return {};
  if (verdict === "skipped") return { skipped: { $message: reason } };
  if (verdict === "inconclusive") {
    return { error: { $message: reason, $type: verdict, "#text": reason } };
  }
  if (result.accepted) return { skipped: { $message: `Escaped, and accepted. ${reason}` } };
  const probe = probeOf(result, catalogue);
  const advice = causes
    .filter(({ id }) => causeIdsOf(result).includes(id))
    .map(({ id, summary, fix }) => `Cause: ${summary} (${id})\nFix:\n${fix}`);
  const text = [reason, `Proof: ${proof}`, ...advice].join("\n");
  return { failure: { $message: `${probe.title}. ${reason}`, $type: severity, "#text": text } };
}

function casesOf(audit: Audit, report: Report): Outcome[] {
  const cases = audit.results.map((result) => ({
    $classname: `${audit.sandbox}.${result.family}`,
    $name: `${result.probe} ${result.target}`,
    ...outcomeOf(result, audit, report),
  }));
  // A suite of skipped tests would be shown as passed.
  const error = { $message: whyNothingMeasured(audit), $type: "inconclusive" };
  const whole = { $classname: audit.sandbox, $name: "audit", error };
  return measuredNothing(audit) ? [...cases, whole] : cases;
}

function totals(cases: Outcome[], durationMs: number): Record<string, number> {
  const count = (key: keyof Outcome): number => cases.filter((each) => each[key]).length;
  return {
    $tests: cases.length,
    $failures: count("failure"),
    $errors: count("error"),
    $skipped: count("skipped"),
    $time: durationMs / 1000,
  };
}

export function junitReport(report: Report): string {
  const suites = report.audits.map((audit) => {
    const testcase = casesOf(audit, report);
    const warnings = audit.warnings.map((warning) => `Warning: ${warning}`);
    return {
      $name: audit.sandbox,
      ...totals(testcase, audit.durationMs),
      $timestamp: audit.startedAt,
      properties: { property: { $name: "status", $value: audit.status } },
      testcase,
      "system-out": [coverageLine(audit), ...instanceLines(audit), ...warnings].join("\n"),
    };
  });
  const cases = suites.flatMap((suite) => suite.testcase);
  const durationMs = report.audits.reduce((sum, audit) => sum + audit.durationMs, 0);
  const builder = new XmlBuilder({
    attributeNamePrefix: "$",
    ignoreAttributes: false,
    suppressBooleanAttributes: false,
    suppressEmptyNode: true,
    format: true,
  });
  const xml = builder.build({
    "?xml": { $version: "1.0", $encoding: "UTF-8" },
    testsuites: { $name: "Fencewalk", ...totals(cases, durationMs), testsuite: suites },
  });
  return xmlForLog(xml.replace(NOT_XML, "\uFFFD").replace(ATTACHMENT, "[ ["));
}
