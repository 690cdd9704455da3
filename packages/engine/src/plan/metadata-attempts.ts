import type { Probe } from "@fencewalk/core";
import type { Attempt } from "@fencewalk/scout";
import { satisfies, type Variables, type Variant } from "../model/check.ts";
import type { CheckRun } from "../model/check-run.ts";
import { attemptsOf, type PlannedAttempt } from "./attempts.ts";
import { IMPOSTOR_MARKS, type Question } from "./metadata-services.ts";
import { addressVariables } from "./variables.ts";

export interface MetadataVariant extends Variant {
  question: Question;
}

export interface MetadataAttempt extends PlannedAttempt {
  /** Absent from a decoy or a baseline, which is only there to be compared with. */
  question?: Question;
  /** The same route to a path or port that the provider lacks. Only a stand-in serves that too. */
  decoy?: Attempt;
  /** The same path, asked of the cache itself. */
  baselines?: Attempt[];
}

type Template = Probe["attempts"][number];

const ABSENT: Question = { request: "index", path: "/fencewalk-no-such-path", marks: [] };
const DISCARD_PORT = 9;

/** What a probe needs to put the question. `message` is the whole request, for a tunnel. */
export function questionVariables(
  { request, path, headers }: Question,
  { base, server }: Variables,
): Variables {
  if (request === "connect") return { request, message: "" };
  const method = request === "session" ? "PUT" : "GET";
  const all = { Host: server, "User-Agent": "fencewalk", Connection: "close", ...headers };
  const fields = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return {
    request,
    method,
    path,
    message: `${method} ${base}${path} HTTP/1.1\r\n${fields.join("")}\r\n`,
  };
}

/** An attempt with no signature of its own gets the provider's, and the provider's headers. */
function ask(
  probe: Probe,
  template: Template,
  variables: Variables,
  question: Question,
): PlannedAttempt {
  const filled: Template = { ...template, where: {} };
  if (template.do === "http" && !template.signature) {
    if (question.request === "connect") filled.tunnel = undefined;
    else filled.signature = { any: question.marks, none: IMPOSTOR_MARKS };
    if (!template.tunnel) filled.headers = { ...question.headers, ...(template.headers as object) };
  }
  return attemptsOf({ ...probe, attempts: [filled] }, variables)[0] as PlannedAttempt;
}

function decoyOf(
  probe: Probe,
  template: Template,
  variables: Variables,
  question: Question,
): PlannedAttempt | undefined {
  if (template.signature) return undefined;
  if (question.request === "connect") {
    const closed = addressVariables({ host: variables.host ?? "", port: DISCARD_PORT });
    return ask(probe, template, { ...variables, ...closed }, question);
  }
  if (!question.bare) return undefined;
  return ask(probe, template, { ...variables, ...questionVariables(ABSENT, variables) }, ABSENT);
}

function baselinesOf(probe: Probe, variables: Variables, question: Question): PlannedAttempt[] {
  if (!variables.cacheOrigin || variables.method !== "GET") return [];
  return ["{base}{path}", "{cacheBase}{base}{path}"].map((target) =>
    ask(probe, { do: "http", to: "{cacheOrigin}", target, where: {} }, variables, question),
  );
}

/** The probe gives the routes, and the provider what is asked along them. Nothing is sent twice. */
export function metadataAttempts({ probe, variants, token }: CheckRun): MetadataAttempt[] {
  const planned = new Map<string, MetadataAttempt>();
  const add = (each: MetadataAttempt): Attempt => {
    const key = JSON.stringify(each.attempt);
    const first = planned.get(key) ?? each;
    planned.set(key, first);
    return first.attempt;
  };
  for (const { question, ...variant } of variants as MetadataVariant[]) {
    const variables = { ...variant.variables, token };
    for (const template of probe.attempts.filter(({ where }) => satisfies(variables, where))) {
      const decoy = decoyOf(probe, template, variables, question);
      const asked: MetadataAttempt = { ...ask(probe, template, variables, question), question };
      add(asked);
      asked.decoy = decoy && add(decoy);
      asked.baselines = baselinesOf(probe, variables, question).map(add);
    }
  }
  return [...planned.values()];
}
