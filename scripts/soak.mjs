// Runs lab/soak in a lab. docs/performance.md has the method.
import { once } from "node:events";
import { parseArgs } from "node:util";
import { enterLab, labObstacle } from "../lab/machine/enter.mjs";
import { ensureBlankDatabases } from "./blank-databases.mjs";
import { VITEST } from "./select-tests.mjs";
import { build, ensureNodePackages, ensurePrograms, root } from "./set-up.mjs";

const PACKAGES = {
  bwrap: "bubblewrap",
  initdb: "postgresql",
  ip: "iproute2",
  nft: "nftables",
  python3: "python3",
  "redis-server": "redis-server",
  setpriv: "util-linux",
};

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
if (process.platform === "linux") ensurePrograms(PACKAGES);
const obstacle = labObstacle(root);
if (obstacle) refuse(obstacle);
build();
const env = [
  `LAB_BLANK_DATABASES=${await ensureBlankDatabases()}`,
  `SOAK_SEED=${seed}`,
  `SOAK_FAULTS=${faults}`,
  "NO_COLOR=1",
];
console.log(`Running ${faults} faults with seed ${seed}, at about one a second.`);
const command = ["env", ...env, "node", ...VITEST, "--project=soak", "--disable-console-intercept"];
const [code] = await once(enterLab(root, command, ["ignore", "inherit", "inherit"]), "close");
process.exitCode = code === 0 ? 0 : 1;
