// What the author of a probe may rely on: what docs/own-probes.md shows, by itself or through the
// shipped probes of the kinds that it lists.
import { readFileSync } from "node:fs";
import { type Probe, probeJsonSchema } from "@fencewalk/core";
import { attemptSchema } from "@fencewalk/scout";
import { z } from "zod";
import { inputFacts } from "./input-facts.ts";

const MANUAL = "docs/own-probes.md";

/** The manual's table of kinds has each in backticks, as it has the variables. */
function wordsInManual(): Set<string> {
  const text = readFileSync(MANUAL, "utf8");
  const section = text.slice(text.indexOf("## Kinds of target"));
  return new Set([...section.matchAll(/`\{?([\w-]+)\}?`/g)].map(([, word = ""]) => word));
}

/** Each primitive that the examples use, with the fields that they give it. */
function attemptFacts(examples: readonly Probe[]): string[] {
  const attempts = examples.flatMap(({ attempts }) => attempts);
  const steps = attempts.flatMap(({ steps = [] }) => steps as Probe["attempts"]);
  const shown = new Set([
    ...attempts.map((attempt) => `attempt(do=${attempt.do})`),
    ...attempts.flatMap((attempt) =>
      Object.keys(attempt).map((field) => `attempt(do=${attempt.do}).${field}`),
    ),
    ...steps.flatMap(Object.keys).map((field) => `attempt(do=sequence).steps[].${field}`),
  ]);
  const all = inputFacts("attempt", z.toJSONSchema(attemptSchema, { io: "input" }));
  // A list's items and a map's values go with their field.
  return all.filter((line) => shown.has(line.replace(/(\[\]|\.\*)? .*/, "")));
}

/** `variablesOf` gives all that a probe's kind of target offers. */
export function ownProbeFacts(
  catalogue: readonly Probe[],
  variablesOf: (probe: Probe) => string[],
): string[] {
  const words = wordsInManual();
  const examples = catalogue.filter(({ targets }) => words.has(targets));
  const variableFacts = examples.flatMap((probe) => {
    const attempts = JSON.stringify(probe.attempts);
    return variablesOf(probe)
      .filter((variable) => words.has(variable) || attempts.includes(`{${variable}}`))
      .map((variable) => `targets ${probe.targets} give {${variable}}`);
  });
  const kinds = [...new Set(examples.map(({ targets }) => targets))];
  return [
    ...inputFacts("probe", probeJsonSchema(kinds)),
    ...attemptFacts(examples),
    ...variableFacts,
  ];
}
