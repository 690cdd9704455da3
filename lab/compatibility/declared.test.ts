// The surfaces that the product declares. Those that only a run shows are in lab/faults/surface.test.ts.
// Neither sees a rule that joins two keys, or SARIF and JUnit, which have tests of their own. Of reports
// and webhooks they know only the cases that site/story.ts brings about.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { configJsonSchema } from "@fencewalk/core";
import { loadProbes } from "@fencewalk/engine";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { test } from "vitest";
import { openApiDocument } from "../../apps/api/src/openapi.ts";
import { OPERATIONS } from "../../apps/api/src/routes/all.ts";
import { EXIT } from "../../apps/cli/src/exit-codes.ts";
import * as library from "../../apps/cli/src/library/index.ts";
import { commands } from "../../apps/cli/src/main.ts";
import { sampleTargets } from "../../packages/engine/src/probes/sample.ts";
import { apiFacts } from "./facts/api-facts.ts";
import { commandFacts } from "./facts/command-facts.ts";
import { guard } from "./facts/guard.ts";
import { inputFacts } from "./facts/input-facts.ts";
import { libraryFacts } from "./facts/library-facts.ts";
import { ownProbeFacts } from "./facts/own-probe-facts.ts";
import { RELEASES } from "./site/archive.ts";

const catalogue = loadProbes();

function variablesRead() {
  const sources = ["apps", "packages"]
    .flatMap((top) => readdirSync(top).map((name) => `${top}/${name}/src`))
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`),
    )
    .filter((file) => /(?<!\.test)\.ts$/.test(file));
  const reading = /\benv(?:\.|\(")(FENCEWALK_\w+|\w+_URL|XDG_\w+|NO_COLOR)\b/g;
  return sources.flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(reading)].map(([, name]) => name),
  );
}

function variablesOf(probe) {
  return sampleTargets(probe).flatMap(({ variants }) =>
    variants.flatMap(({ variables }) => Object.keys(variables)),
  );
}

const SURFACES = {
  commands: () => [
    ...commandFacts(commands({ root: ".", argv: [], finish: () => {} })),
    ...Object.entries(EXIT).map(([meaning, code]) => `exit code ${code} means ${meaning}`),
    ...variablesRead().map((name) => `variable ${name} is read`),
  ],
  config: () => inputFacts("config", configJsonSchema()),
  api: () => apiFacts(openApiDocument(OPERATIONS, "cookie")),
  library: () => [
    ...libraryFacts(readFileSync("apps/cli/src/library/public.d.ts", "utf8")),
    ...Object.keys(library).map((name) => `${name} is exported`),
    ...Object.keys(JSON.parse(readFileSync("package.json", "utf8")).exports).map(
      (path) => `the path ${path} is exported`,
    ),
  ],
  probes: () => catalogue.map(({ id }) => `${id} is a probe`),
  "own-probes": () => ownProbeFacts(catalogue, variablesOf),
  fixtures: () =>
    readdirSync(RELEASES).map((name) => {
      const hash = createHash("sha256").update(readFileSync(`${RELEASES}/${name}`));
      return `${name} has the SHA-256 ${hash.digest("hex")}`;
    }),
  migrations: () =>
    readMigrationFiles({ migrationsFolder: "migrations" }).map(
      ({ hash }, index) => `migration ${String(index).padStart(4, "0")} has the SHA-256 ${hash}`,
    ),
};

test.each(Object.keys(SURFACES))("%s: all that was released is kept", (surface) =>
  guard(surface, SURFACES[surface]()),
);
