// Runs lab/engines/, each file in a lab in which real engines start. Arguments are those of `npm test`.
// With --deploy first, it runs lab/deploy/ instead.
import { enterEngineLab } from "../lab/machine/enter.mjs";
import { ensureDeployLayers } from "./deploy-layers.mjs";
import { ensureEngineLayers } from "./engine-layers.mjs";
import { runInLabs } from "./labs.mjs";
import { selectTests } from "./select-tests.mjs";
import { build, ensureNodePackages, findProgram, root } from "./set-up.mjs";
import { jobsFor } from "./test-jobs.mjs";

if (process.getuid?.() !== 0 || !findProgram("apt-get")) {
  console.error("These tests take root on Debian, to give each lab its user ids and cgroups.");
  console.error("Run them with sudo, in a virtual machine if need be. npm test needs no root.");
  process.exit(2);
}

// The lab's users own nothing here, and must be able to read what is built and unpacked.
process.umask(0o022);
ensureNodePackages();
const isDeploy = process.argv[2] === "--deploy";
const suite = isDeploy ? "deploy" : "engines";
const { filesOf, options } = selectTests([suite], process.argv.slice(isDeploy ? 3 : 2));
const layers = [...ensureEngineLayers(), ...(isDeploy ? ensureDeployLayers() : [])];
if (!isDeploy) build();

const jobs = jobsFor(suite, filesOf(suite), options);
const passed = await runInLabs(jobs, (command, stdio) =>
  enterEngineLab(root, layers, command, stdio),
);
process.exitCode = passed ? 0 : 1;
