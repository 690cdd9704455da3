// Building blocks for schemas whose every complaint comes with a remedy.
import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import {
  type JsonSchema,
  outlined,
  SCALAR,
  sectionOutline,
  withOutline,
  wordOutline,
} from "./json-schema.ts";
import { type Complaint, type KeyPath, MAX_COMPLAINTS } from "./problem.ts";
import { isEmpty, isFields } from "./tree.ts";

export function complain(
  context: z.RefinementCtx,
  message: string,
  remedy: string,
  path: KeyPath = [],
): never {
  context.addIssue({ code: "custom", message, params: { remedy }, path: [...path] });
  return z.NEVER;
}

/** The choice that the text is a misspelling of. */
export function nearest(given: string, choices: readonly string[]): string | undefined {
  if (choices.length === 0) return undefined;
  const word = given.slice(0, 80).toLowerCase();
  const near = closest(word, choices);
  const isNear = distance(word, near.toLowerCase()) <= Math.max(1, Math.min(3, word.length / 3));
  return isNear ? near : undefined;
}

/** Names the likely intention behind a misspelling, or else lists the choices. */
export function suggest(given: string, choices: readonly string[]): string {
  if (choices.length === 0) return "None is defined.";
  const near = nearest(given, choices);
  return near ? `Did you mean "${near}"?` : `Use one of: ${choices.slice(0, 20).join(", ")}.`;
}

/** Patterns and parsers may take time by the square of a value's length. */
const MAX_SCALAR_LENGTH = 16_384;

/** A single value. Complaints never quote it, because it may be a secret. */
export function scalar<T>(
  expected: string,
  remedy: string | ((text: string) => string),
  parse: (text: string) => T | undefined,
  outline = (): JsonSchema => ({ ...SCALAR, title: expected }),
): z.ZodType<T> {
  return outlined(outline).transform((value, context) => {
    const text = typeof value === "string" ? value : undefined;
    if (text && text.length > MAX_SCALAR_LENGTH) {
      const message = "this is longer than the limit of 16,384 characters";
      return complain(context, message, "Shorten it. A script can go into a file of its own.");
    }
    const parsed = text === undefined ? undefined : parse(text);
    if (parsed !== undefined) return parsed;
    const message = value == null ? `missing: ${expected} is needed` : `expected ${expected}`;
    return complain(context, message, typeof remedy === "string" ? remedy : remedy(text ?? ""));
  });
}

export const text = scalar("text", "Give one value, in quotes if it has punctuation.", (value) =>
  value.trim() === "" ? undefined : value.trim(),
);

/** One of some fixed words, in any letter case. */
export function word<const T extends string>(choices: readonly T[]): z.ZodType<T> {
  const remedy = (given: string): string => suggest(given, choices);
  const parse = (given: string): T | undefined =>
    choices.find((choice) => choice === given.trim().toLowerCase());
  return scalar(choices.join(" or "), remedy, parse, () => wordOutline(choices));
}

function parseFlag(given: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(given.trim())) return true;
  return /^(false|no|off)$/i.test(given.trim()) ? false : undefined;
}

export const flag = scalar("true or false", "Write true or false.", parseFlag, () => ({
  type: ["boolean", "string"],
  title: "true or false",
}));

export function asList(value: unknown): unknown[] {
  if (isEmpty(value)) return [];
  return Array.isArray(value) ? value : [value];
}

/** A list, for which one value may stand. */
export function list<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  const items = z.preprocess(asList, z.array(item));
  return withOutline(items, (convert) => {
    const one = convert(item);
    return { anyOf: [{ type: "array", items: one }, one] };
  });
}

/** Parses with the schema that `choose` picks. `forms` are the ways of writing it, for editors. */
export function oneOf<T>(
  forms: readonly z.ZodType[],
  choose: (value: unknown) => [z.ZodType<T>, unknown],
): z.ZodType<T> {
  return outlined((convert) => ({ anyOf: forms.map((form) => convert(form)) })).transform(
    (value, context) => forward(...choose(value), context),
  );
}

function forward<T>(schema: z.ZodType<T>, value: unknown, context: z.RefinementCtx): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  for (const issue of parsed.error.issues) context.addIssue({ ...issue });
  return z.NEVER;
}

const SPACE_AFTER_KEY = 'Write "key: value", with a space after the colon.';

/** Fixed keys. An empty value counts as absent and `x-` keys are ignored. */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  const object = z.object(shape);
  return outlined((convert) => sectionOutline(shape, convert)).transform((written, context) => {
    const value = Array.isArray(written) && written.length === 0 ? {} : written;
    if (!isFields(value)) {
      const message = value == null ? "missing: keys and values are needed" : "expected keys";
      return complain(context, message, `Write "key: value" lines from: ${known.join(", ")}.`);
    }
    const unknown = Object.keys(value).filter(
      (key) => !known.includes(key) && !key.startsWith("x-"),
    );
    for (const key of unknown.slice(0, MAX_COMPLAINTS + 1)) {
      const remedy = /[:=]/.test(key) ? SPACE_AFTER_KEY : suggest(key, known);
      complain(context, "unknown key", remedy, [key]);
    }
    const given = Object.fromEntries(known.map((key) => [key, value[key] ?? undefined]));
    return forward(object, given, context);
  });
}

/** A section for which the value of its main key may stand. */
export function shorthand<T>(key: string, main: z.ZodType, full: z.ZodType<T>): z.ZodType<T> {
  // A complaint about the short form must not name a key that was not written.
  const short = main.transform(() => z.NEVER);
  return oneOf([main, full], (value) => {
    if (isFields(value)) return [full, value];
    return main.safeParse(value).success ? [full, { [key]: value }] : [short, value];
  });
}

/** Names of the user's choosing, each with a value. */
export function named<T>(item: z.ZodType<T>): z.ZodType<Record<string, T>> {
  const record = z.record(z.string(), item);
  const any = outlined((convert) => ({ type: "object", additionalProperties: convert(item) }));
  return any.transform((value, context) => {
    if (asList(value).length === 0) return {};
    // NAME=value would be read as a name, and a complaint about it would show the value.
    const isNamed = isFields(value) && Object.keys(value).every((key) => /^[^=]+$/.test(key));
    if (isNamed) return forward(record, value, context);
    return complain(context, "expected names with values", 'Write "NAME: value" lines.');
  });
}

/** Parses a value that stands at `path`, adding to `complaints` if it is wrong. */
export function parseAt<T>(
  schema: z.ZodType<T>,
  value: unknown,
  path: KeyPath,
  complaints: Complaint[],
): T | undefined {
  const parsed = schema.safeParse(value);
  for (const issue of parsed.error?.issues ?? []) {
    const remedy = issue.code === "custom" ? issue.params?.remedy : undefined;
    complaints.push({
      path: [...path, ...issue.path],
      message: issue.message,
      remedy: remedy ?? "Compare it with the examples in the manual.",
    });
  }
  return parsed.data;
}
