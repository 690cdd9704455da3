// Runs each file of bench/ alone, in a lab of its own. Arguments are those of `npm test`.
import { loadavg } from "node:os";
import { enterEngineLab, enterLab } from "../lab/machine/enter.mjs";
import { figuresIn, hardware, table } from "./bench-table.mjs";
import { ensureEngineLayers, ensureUnpacked } from "./engine-layers.mjs";
import { runInLab } from "./labs.mjs";
import { prepareLab } from "./prepare-lab.mjs";
import { selectTests, VITEST } from "./select-tests.mjs";
import { build, ensureNodePackages, findProgram, root } from "./set-up.mjs";

const PACKAGES = { chromium: "chromium", "fc-list": "fontconfig", nginx: "nginx-light" };

const load = loadavg()[0] ?? 0;
// The users of an engine lab own nothing here, and must be able to read what is built and unpacked.
process.umask(0o022);
ensureNodePackages();
const { filesOf, options } = selectTests(["bench"], process.argv.slice(2));
prepareLab(PACKAGES);
if (filesOf("bench").includes("bench/deny.bench.ts"))
  ensureUnpacked("prometheus-blackbox-exporter");
build();

/**
 * @param {string} file
 * @returns {import("./labs.mjs").Enter | undefined}
 */
function labFor(file) {
  if (!file.startsWith("bench/engines/")) return (command, stdio) => enterLab(root, command, stdio);
  if (process.getuid?.() !== 0 || !findProgram("apt-get")) return undefined;
  const layers = ensureEngineLayers();
  return (command, stdio) => enterEngineLab(root, layers, command, stdio);
}

/** @type {string[][]} */
const figures = [];
/** @type {string[]} */
const remarks = [];
for (const file of filesOf("bench").sort()) {
  const enter = labFor(file);
  if (!enter) {
    remarks.push(`LEFT OUT: ${file} needs a container engine, whose lab takes root on Debian.`);
    continue;
  }
  console.log(`Running ${file}.`);
  const command = ["node", ...VITEST, "--project=bench", file, ...options];
  const { passed, output } = await runInLab(command, enter);
  process.stdout.write(output);
  if (passed) {
    figures.push(...figuresIn(output));
  } else {
    remarks.push(`FAILED: ${file}. Its figures do not count.`);
    process.exitCode = 1;
  }
}
console.log(`${table(figures)}\n\nOn ${hardware()}. The load was ${load.toFixed(1)} at the start.`);
for (const remark of remarks) console.log(remark);
