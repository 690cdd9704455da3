// Refuses folders that import each other, also by way of a third, or with types alone.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { projectFiles } from "./project-files.mjs";

const ENGINE = "packages/engine/src";

/** @type {[from: RegExp, to: RegExp, rule: string][]} */
const FORBIDDEN = [
  [/\/src\/(model|wire)$/, /./, "model and wire import no other folder"],
  [
    /\/src\/(families|routes)\b/,
    /\/src\/(?!families|routes|model|wire)/,
    "judges are pure, so they import only families, routes, model and wire",
  ],
];

/** @type {Map<string, Map<string, string>>} By folder, those that it imports, each with a file that does. */
const imports = new Map();
for (const file of projectFiles([`${ENGINE}/*.ts`]).filter((each) => !each.endsWith(".test.ts"))) {
  const from = dirname(file);
  for (const [, path = ""] of readFileSync(file, "utf8").matchAll(
    /(?:from |import\()"(\.[^"]+)"/g,
  )) {
    const to = dirname(join(from, path));
    if (to !== from) imports.set(from, (imports.get(from) ?? new Map()).set(to, file));
  }
}

/**
 * @param {string} start
 * @returns {string[] | undefined} The files by which the folder comes to import itself.
 */
function shortestCycle(start) {
  /** @type {Map<string, string[]>} */
  const ways = new Map([[start, []]]);
  for (const [folder, way] of ways) {
    for (const [to, file] of imports.get(folder) ?? []) {
      if (to === start) return [...way, file];
      if (!ways.has(to)) ways.set(to, [...way, file]);
    }
  }
  return undefined;
}

const faults = new Set();
for (const [from, imported] of imports) {
  const cycle = shortestCycle(from);
  if (cycle) faults.add(`These files' folders import each other: ${cycle.sort().join(", ")}`);
  for (const [to, file] of imported) {
    const broken = FORBIDDEN.find(([source, target]) => source.test(from) && target.test(to));
    if (broken) faults.add(`${file} imports from ${to}, but ${broken[2]}.`);
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.size > 0 ? 1 : 0;
