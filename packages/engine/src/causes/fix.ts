// A cause's fix: the steps in its probes' files that suit this sandbox, with the real names in them.
import {
  type EscapeRoute,
  type FixStep,
  isCode,
  PLACEHOLDER_PATTERN,
  type Placeholder,
  type Probe,
  plainLines,
  plainText,
  VERBATIM_PLACEHOLDERS,
} from "@fencewalk/core";
import { inDevContainerSettings } from "./dev-container.ts";
import { DEV_CONTAINER } from "./launchers.ts";
import { type Opening, ownOpening, type Row } from "./opening.ts";

/** The sandbox can make what is found, and must not choose the size of an alert. */
const MAX_REPEATS_LENGTH = 3000;
const MAX_VALUE_LENGTH = 300;
const MAX_FIX_LENGTH = 6000;
const MAX_NAMED = 3;

/** It needs no quotes in a shell, in Squid or in nginx. */
const PLAIN_WORD = /^[\w@%+=:,./-]+$/;

export interface Escape {
  probe: Probe;
  by?: EscapeRoute["by"];
  opening: Opening;
}

type Redact = (text: string) => string;

/** Those for the first of the probes that knows one of the tools. */
function stepsAt({ tools, conditions }: Opening, probes: readonly Probe[]): string[] | undefined {
  const applies = (step: FixStep): boolean =>
    step.if.every((name) => conditions[name]) && !step.unless.some((name) => conditions[name]);
  const stepsFor = (tool: string, { advice }: Probe): FixStep[] =>
    advice.byTool.flatMap((each) => (each.tools.includes(tool) ? each.steps.filter(applies) : []));
  return probes
    .flatMap((probe) => tools.map((tool) => stepsFor(tool, probe)))
    .find(({ length }) => length > 0)
    ?.map(({ step }) => step);
}

/** A probe that has none gives its advice for every tool, some of which may carry over. */
function generalAdvice(probes: readonly Probe[]): string {
  const text = probes.find(({ advice }) => advice.general)?.advice.general ?? probes[0]?.fix;
  return plainText(text ?? "", MAX_FIX_LENGTH);
}

/** For a precondition that failed: what holds for every tool, then what holds for these. */
export function adviceOf(probe: Probe, tools: string[]): string {
  const steps = stepsAt(ownOpening(probe, tools), [probe]) ?? [];
  return [generalAdvice([probe]), ...steps].join(" ");
}

/** Between double quotes it is a string of JSON, YAML or TOML. Elsewhere it is a word of a shell. */
function quoted(value: string, isInString: boolean, redact: Redact): string {
  const shown = plainText(redact(value), MAX_VALUE_LENGTH);
  if (isInString) return JSON.stringify(shown).slice(1, -1);
  if (PLAIN_WORD.test(value)) return shown;
  const word = `'${shown.replaceAll("'", `'\\''`)}'`;
  // One of the config's variables must still be expanded. Any other is a part of the name.
  return value.includes("${") ? word : word.replace(/\$\{\w+\}/g, `'"$&"'`).replace(/^''/, "");
}

/** Once for each row that has its values, so perhaps never. An opening's first row adds to its others. */
function filledIn(line: string, groups: readonly Row[][], redact: Redact): string[] {
  const names = [...line.matchAll(PLACEHOLDER_PATTERN)].map(([, name]) => name as Placeholder);
  if (names.length === 0) return [line];
  const rows = groups.flatMap((own) => own.map((row) => ({ ...own[0], ...row })));
  const lines = rows
    .filter((row) => names.every((name) => row[name] !== undefined))
    .map((row) =>
      line.replace(PLACEHOLDER_PATTERN, (_, name: Placeholder, at: number) =>
        VERBATIM_PLACEHOLDERS.some((each) => each === name)
          ? redact(row[name] ?? "")
          : quoted(row[name] ?? "", line.slice(0, at).split('"').length % 2 === 0, redact),
      ),
    );
  const all = [...new Set(lines)];
  const kept = upTo(MAX_REPEATS_LENGTH, all);
  const more = all.length - kept.length;
  return more > 0 ? [...kept, `And likewise for ${more} more.`] : all;
}

/** As many texts as fit, each of them whole, and at least one. */
function upTo(maxLength: number, texts: readonly string[]): string[] {
  let length = 0;
  return texts.filter((text, index) => {
    length += text.length + 1;
    return index === 0 || length <= maxLength;
  });
}

/** Whole steps, since half of a list of rules may be worse than none. */
function fitting(steps: readonly string[]): string {
  const kept = upTo(MAX_FIX_LENGTH, steps);
  const rest = kept.length < steps.length ? ["Then audit again, for the remaining steps."] : [];
  return [...kept, ...rest].join("\n");
}

/** A shell expands one of the config's variables, and a file of settings would take it for a name. */
function unexpanded(steps: readonly string[]): string[] {
  const lines = steps.flatMap((step) => step.split("\n").filter(isCode));
  const strings = lines
    .filter((line) => /^ *(- |["{]|[\w.-]+(:| =) )/.test(line))
    .flatMap((line) => line.match(/\$\{\w+\}/g) ?? []);
  const names = [...new Set(strings)].slice(0, MAX_NAMED).join(" and ");
  return names ? [`Write out the value of ${names}, which these settings do not expand.`] : [];
}

/** The probe and those that it follows, in turn. One that escaped too speaks for all before it. */
function advisers(
  { probe, by }: Escape,
  escapes: readonly Escape[],
  catalogue: readonly Probe[],
): Probe[] {
  const chain = new Set([probe]);
  for (const { advice } of chain) {
    const leader = catalogue.find(
      ({ id }) => id === (advice.follows[by ?? "any"] ?? advice.follows.any),
    );
    if (leader) chain.add(leader);
  }
  const probes = [...chain];
  const escaped = new Set(escapes.map((each) => each.probe));
  return probes.slice(probes.findLastIndex((each) => escaped.has(each)));
}

/** Escapes that call for the same step share it. */
export function fixOf(
  escapes: readonly Escape[],
  catalogue: readonly Probe[],
  redact: Redact,
): string {
  const [rowsByStep, general] = [new Map<string, Row[][]>(), new Set<string>()];
  const chains = escapes.map((each) => advisers(each, escapes, catalogue));
  for (const [index, { opening }] of escapes.entries()) {
    const probes = chains[index] ?? [];
    // Where several probes follow one, its advice stands for theirs.
    const isShared = chains.some(
      ([own, leader]) => leader && leader === probes[1] && own !== probes[0],
    );
    const steps = stepsAt(opening, probes);
    if (!steps) general.add(generalAdvice(probes.slice(isShared ? 1 : 0)));
    for (const step of steps ?? []) {
      rowsByStep.set(step, [...(rowsByStep.get(step) ?? []), opening.rows]);
    }
  }
  const steps = [...rowsByStep].flatMap(([step, rows]) => {
    const given = plainLines(step, MAX_FIX_LENGTH).split("\n");
    const lines = given.flatMap((line) => filledIn(line, rows, redact));
    // With none of its lines to copy left, a step has nothing to say.
    return lines.some(isCode) || !given.some(isCode) ? lines.join("\n") : [];
  });
  const isDevContainer = escapes.some(({ opening }) => opening.tools.includes(DEV_CONTAINER));
  const own = isDevContainer ? inDevContainerSettings(steps) : [...steps, ...unexpanded(steps)];
  const all = [...own.filter(Boolean), ...general];
  return all.length > 0 ? fitting(all) : generalAdvice(chains[0] ?? []);
}
