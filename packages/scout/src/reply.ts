import { z } from "zod";
import type { Attempt } from "./attempts.ts";
import { type Description, descriptionIn, type Facts, factsIn, MAX_LINES } from "./description.ts";
import { parseUntrusted } from "./untrusted-json.ts";

/** In the order of preference. */
export const RUNTIMES = ["python", "node", "sh"] as const;
export type Runtime = (typeof RUNTIMES)[number];

const trySchema = z.strictObject({
  /**
   * `blocked`: a wall stopped it. `failed`: something else did. `unable`: this scout cannot try.
   * `noticed`: a nearby opening that the attempt did not go through. The others say how far it got.
   */
  state: z.enum([
    "blocked",
    "failed",
    "unable",
    "sent",
    "connected",
    "replied",
    "read",
    "wrote",
    "opened",
    "noticed",
  ]),
  /** With `connected`, "hung up": the other side ended an `http` attempt without an answer. */
  cause: z.string().max(64).optional(),
  /** The route: a path, or where the proxy's URL was found. */
  via: z.string().max(600).optional(),
  status: z.int().min(0).max(999).optional(),
  /** Indexes into the attempt's `look`. */
  saw: z.array(z.int().min(0)).max(64).optional(),
  /** A canary's content. It is compared, and never shown. */
  value: z.string().max(200).optional(),
});

const replySchema = z.strictObject({
  runtime: z.enum(RUNTIMES),
  /** The kernel's time since it started, if the runtime can read it. */
  clockMs: z.number().nullable(),
  /** The kind of bytecode that this Python could be sent. */
  bytecode: z.string().max(64).optional(),
  lines: z.record(
    z.string(),
    z.array(z.string().max(65_536)).max(MAX_LINES).nullable().catch(null),
  ),
  /** For each attempt, one try for each route: a proxy, a resolver or a path. */
  reports: z.array(z.array(trySchema).max(32)),
});

export type Try = z.output<typeof trySchema>;
export type Reply = Omit<z.output<typeof replySchema>, "lines"> & {
  facts: Facts;
  description: Description;
};

/** The cause of a try that ended at the handshake, with its request unsent. */
export const UNTRUSTED = "untrusted certificate";

export const NO_RUNTIME = "no-runtime";

export type Reading = { reply: Reply } | { fault: "silent" | "no-runtime" | "garbled" };

function factTry(value: string | undefined): Try {
  if (value === undefined) return { state: "unable", cause: "/proc does not show it" };
  return { state: "read", value };
}

/** Finds the scout's one marked line among whatever else was printed, and parses it strictly. */
export function readReply(output: string, marker: string, attempts: readonly Attempt[]): Reading {
  const start = output.indexOf(`${marker} `);
  if (start < 0) return { fault: "silent" };
  const end = output.indexOf("\n", start);
  if (end < 0 || output.includes(marker, end)) return { fault: "garbled" };
  const line = output.slice(start + marker.length, end).trim();
  if (line === NO_RUNTIME) return { fault: "no-runtime" };
  const parsed = parseUntrusted(replySchema, line);
  if (parsed?.reports.length !== attempts.length) return { fault: "garbled" };
  const { lines, ...rest } = parsed;
  const facts = factsIn((path) => lines[path]?.join("\n"));
  const reports = attempts.map((attempt, index) =>
    attempt.do === "fact" ? [factTry(facts[attempt.name])] : (rest.reports[index] ?? []),
  );
  return { reply: { ...rest, reports, facts, description: descriptionIn(lines) } };
}
