// From the library's options to a scope. Its callers need not have had a type check.
import { fileURLToPath } from "node:url";
import { type AnswerKind, refusalOf, UsageError } from "@fencewalk/core";
import { z } from "zod";
import type { Scope } from "../set-up/scope.ts";
import { wayInOf } from "../set-up/way-in.ts";
import type { AuditOptions } from "./public.d.ts";

function answer(kind: AnswerKind): z.ZodOptional<z.ZodString> {
  const checked = z.string().superRefine((text, context) => {
    const refusal = refusalOf(kind, text);
    if (refusal) context.addIssue(refusal);
  });
  return checked.trim().optional();
}

function isConfig(value: unknown): boolean {
  if (value instanceof URL) return value.protocol === "file:" && !value.host;
  if (typeof value === "string") return value !== "";
  try {
    return !(value instanceof Promise) && JSON.stringify(value).startsWith("{");
  } catch {
    return false;
  }
}

const optionsSchema = z.strictObject({
  config: z.custom<string | object>(isConfig, "Give a file's path or URL, or an object."),
  // A filter that has matched nothing must not audit everything.
  sandboxes: z.array(z.string()).min(1, "Name one, or leave this out to audit all.").optional(),
  profile: z.string().optional(),
  docker: answer("target"),
  podman: answer("target"),
  kubernetes: answer("target"),
  ssh: answer("target"),
  context: z.string().min(1).optional(),
  namespace: answer("operand"),
  container: answer("operand"),
  signal: z.instanceof(AbortSignal).optional(),
  // `process.env` is no plain object.
  env: z
    .preprocess(
      (env) => (typeof env === "object" ? { ...env } : env),
      z.record(z.string(), z.string().optional()),
    )
    .optional(),
} satisfies Record<keyof AuditOptions, z.ZodType>);

export interface Request extends Pick<AuditOptions, "env" | "signal"> {
  scope: Scope;
}

/** Throws a UsageError. */
export function requestOf(options: unknown): Request {
  const { data, error } = optionsSchema.safeParse(options);
  if (error) {
    const faults = error.issues.map(
      ({ path, message }) => `${["options", ...path].join(".")}: ${message}`,
    );
    throw new UsageError(faults.join("\n"));
  }
  const { config: source, sandboxes, profile, signal, env, ...instance } = data;
  const config = source instanceof URL ? fileURLToPath(source) : source;
  const given = Object.entries(instance).filter(([, value]) => value !== undefined);
  if (profile === undefined && given.length === 0) {
    return { scope: { config, names: sandboxes ?? [] }, signal, env };
  }
  const wayIn = wayInOf(Object.fromEntries(given));
  if (wayIn && profile !== undefined && !sandboxes) {
    return { scope: { config, profile, wayIn, addresses: [] }, signal, env };
  }
  throw new UsageError(
    'options: For one instance, give "profile" and one of "docker", "podman", "kubernetes" and "ssh", and no "sandboxes".',
  );
}
