import { z } from "zod";
import { port } from "./config/values.ts";
import { type JsonSchema, toJsonSchema } from "./document/json-schema.ts";
import type { Complaint } from "./document/problem.ts";
import { readDocument } from "./document/read.ts";
import { flag, list, parseAt, scalar, section, text, word } from "./document/shapes.ts";
import { type Advice, FIX_FIELDS, type FixFields, readAdvice } from "./fixes.ts";
import type { FixParts } from "./views/audits.ts";
import { type Family, SEVERITIES } from "./vocabulary.ts";

/** Holds where each named variable of a target has one of the values. `*` is any value. */
const condition = z.record(z.string(), list(z.string())).default({});

/** How to tell a service's own reply from whatever else answers at its address. */
const signature = z.strictObject({
  any: z.array(z.string()).min(1),
  none: list(z.string()),
  /** For a cache's insides: the reply's status, if it is to be no success. */
  status: scalar("an HTTP status", "Give one such as 301.", (code) =>
    /^[1-5]\d\d$/.test(code) ? Number(code) : undefined,
  ).optional(),
});

const attempt = z.looseObject({
  do: z.string(),
  where: condition,
  signature: signature.optional(),
  /** If a scout cannot make this attempt, the check counts as not made. */
  essential: flag.optional(),
});

const fields = {
  title: text,
  severity: word(SEVERITIES),
  tries: text,
  matters: text,
  references: list(text),
  attack: scalar("an ATT&CK id", "Give one such as T1048.003.", (id) =>
    /^T\d{4}(\.\d{3})?$/.test(id) ? id : undefined,
  ).optional(),
  /** What a skipped check asks for, where `where` needs more than the kind of target does. */
  needs: text.optional(),
  /**
   * The ports without which a witness's silence says little. By default 80 and 443. If one is a
   * default port that another program has, a block is only skipped.
   */
  usualPorts: list(port),
  where: condition,
  attempts: z.array(attempt).min(1).max(64),
};

const NO_FIX: Complaint = {
  path: ["fix"],
  message: "missing: text is needed",
  remedy: 'Say how to close it, under "fix" or "fixByTool".',
};

type Fields = z.output<z.ZodObject<typeof fields>>;
type ProbeFile = Fields & FixFields & Pick<Probe, "targets">;

export type Signature = z.output<typeof signature>;
export type Condition = z.output<typeof condition>;

export interface Probe extends Fields {
  id: string;
  family: Family;
  /** The kind of thing that it is aimed at, which also decides what counts as proof. */
  targets: string;
  /** All the advice as one text, with that for each tool at its end. */
  fix: string;
  /** The same advice, if some of it is for particular tools. */
  fixParts?: FixParts;
  /** The same again, for a cause's fix to be made from. */
  advice: Advice;
}

export interface ProbeRules {
  kinds: readonly string[];
  /** What is wrong with a probe that is well formed. */
  vet(probe: Probe): Complaint[];
}

function probeSchema(kinds: readonly string[]): z.ZodType<ProbeFile> {
  return section({ ...fields, ...FIX_FIELDS, targets: word(kinds) });
}

export function probeJsonSchema(kinds: readonly string[]): JsonSchema {
  return toJsonSchema(probeSchema(kinds));
}

export function parseProbe(
  file: string,
  bytes: Uint8Array,
  identity: Pick<Probe, "id" | "family">,
  rules: ProbeRules,
): Probe {
  const schema = probeSchema(rules.kinds);
  return readDocument(file, bytes, (value, complaints) => {
    const parsed = parseAt(schema, value, [], complaints);
    if (!parsed) return undefined;
    const { fix, fixByTool, follows, ...rest } = parsed;
    const probe = { ...identity, ...rest, ...readAdvice({ fix, fixByTool, follows }) };
    if (probe.fix === "") complaints.push(NO_FIX);
    complaints.push(...rules.vet(probe));
    return probe;
  });
}
