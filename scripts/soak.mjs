// Runs lab/soak in a lab. Its README has the method.
import { once } from "node:events";
import { parseArgs } from "node:util";
import { enterLab } from "../lab/machine/enter.mjs";
import { ensureBlankServer } from "./blank-server.mjs";
import { prepareLab } from "./prepare-lab.mjs";
import { VITEST } from "./select-tests.mjs";
import { build, ensureNodePackages, root } from "./set-up.mjs";

/** Postgres's disk is small, and a much longer run would fill it for good. */
const MAX_FAULTS = 2000;
const USAGE = `Usage: npm run soak -- [--seed NUMBER] [--faults 1..${MAX_FAULTS}]`;

/**
 * @param {string} message
 * @returns {never}
 */
function refuse(message) {
  console.error(message);
  process.exit(2);
}

/** @returns {{ seed: string, faults: string }} */
function readOptions() {
  try {
    const { seed, faults } = parseArgs({
      options: {
        seed: { type: "string", default: "1" },
        faults: { type: "string", default: "1000" },
      },
    }).values;
    if (!/^\d{1,15}$/.test(seed)) throw new Error(`The seed must be a whole number, not ${seed}.`);
    if (!/^[1-9]\d*$/.test(faults) || Number(faults) > MAX_FAULTS)
      throw new Error(`The number of faults must be from 1 to ${MAX_FAULTS}, not ${faults}.`);
    return { seed, faults };
  } catch (error) {
    return refuse(`${error instanceof Error ? error.message : error}\n${USAGE}`);
  }
}

const { seed, faults } = readOptions();
ensureNodePackages();
prepareLab();
build();
const env = [
  `LAB_BLANK_SERVER=${await ensureBlankServer()}`,
  `SOAK_SEED=${seed}`,
  `SOAK_FAULTS=${faults}`,
  "NO_COLOR=1",
];
console.log(`Running ${faults} faults with seed ${seed}, at about one a second.`);
const command = ["env", ...env, "node", ...VITEST, "--project=soak", "--disable-console-intercept"];
const [code] = await once(enterLab(root, command, ["ignore", "inherit", "inherit"]), "close");
process.exitCode = code === 0 ? 0 : 1;
