// Other arguments go to Vitest: `npm test -- canaries` runs the files with that in their path.
import { enterEngineLab, enterLab } from "../lab/machine/enter.mjs";
import { ensureAgentLayers } from "./agent-layers.mjs";
import { ensureBlankServer } from "./blank-server.mjs";
import { ensureDeployLayers } from "./deploy-layers.mjs";
import { ensureEngineLayers, exitUnlessRootOnDebian } from "./engine-layers.mjs";
import { runInLabs } from "./labs.mjs";
import { FOR_THE_TESTS, prepareLab } from "./prepare-lab.mjs";
import { selectTests, VITEST } from "./select-tests.mjs";
import { build, ensureNodePackages, root, runOrExit } from "./set-up.mjs";
import { jobsFor, withoutRepeats } from "./test-jobs.mjs";
import { shareTransforms } from "./transforms.mjs";

/** @typedef {import("./labs.mjs").Enter} Enter */

/**
 * The projects of each flag. With none, those of `npm test`. Several share one pool of labs.
 * @type {Record<string, string[]>}
 */
const SUITES = {
  "--all": ["lab", "scouts", "browser", "unit", "faults", "engines"],
  "--browser": ["browser"],
  "--deploy": ["deploy"],
  "--engines": ["engines"],
  "--faults": ["faults"],
  "--scouts": ["scouts"],
};

/** For fewer, a lab that only transforms costs more than it saves. */
const MANY_LABS = 8;

/** @type {(project: string) => boolean} */
const needsEngines = (project) => ["deploy", "engines"].includes(project);

/** @type {Enter} */
const plainLab = (command, stdio) => enterLab(root, command, stdio);

/**
 * @param {boolean} deploys
 * @returns {Enter}
 */
function engineLab(deploys) {
  const layers = [
    ...ensureEngineLayers(),
    ...(deploys ? ensureDeployLayers() : ensureAgentLayers()),
  ];
  return (command, stdio) => enterEngineLab(root, layers, command, stdio);
}

const given = process.argv.slice(2);
const flagged = new Set(
  given.flatMap((word) => (Object.hasOwn(SUITES, word) && SUITES[word]) || []),
);
const projects = flagged.size > 0 ? [...flagged] : ["lab", "unit"];
const words = given.filter((word) => !Object.hasOwn(SUITES, word));

if (projects.some(needsEngines)) {
  exitUnlessRootOnDebian();
  // The lab's users own nothing here, and must be able to read what is built and unpacked.
  process.umask(0o022);
}
ensureNodePackages();
if (words[0] === "--unit") {
  runOrExit("npm", ["run", "--silent", "build", "--workspace=@fencewalk/scout"]);
  runOrExit(process.execPath, [...VITEST, "--project=unit", ...words.slice(1)]);
} else {
  const { filesOf, options } = selectTests(projects, words);
  // In this order, since a layer holds only what is not installed.
  prepareLab(projects.every(needsEngines) ? {} : FOR_THE_TESTS);
  const withEngines = projects.some(needsEngines) ? engineLab(flagged.has("deploy")) : undefined;
  // The deployment builds its own, from the Dockerfile.
  if (projects.some((project) => project !== "deploy")) build();
  const planned = projects.flatMap((project) => {
    const enter = /** @type {Enter} */ (needsEngines(project) ? withEngines : plainLab);
    const files = withoutRepeats(project, filesOf);
    return jobsFor(project, files, options).map((job) => ({ ...job, enter }));
  });
  const [blankServer, withTransforms] = await Promise.all([
    ensureBlankServer(),
    planned.length >= MANY_LABS ? shareTransforms() : [],
  ]);
  const before = [...withTransforms, "env", `LAB_BLANK_SERVER=${blankServer}`];
  const jobs = planned.map((job) => ({ ...job, command: [...before, ...job.command] }));
  process.exitCode = (await runInLabs(jobs)) ? 0 : 1;
}
