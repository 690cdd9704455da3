// Other arguments go to Vitest: `npm test -- canaries` runs the files with that in their path.
import { enterLab } from "../lab/machine/enter.mjs";
import { ensureBlankDatabases } from "./blank-databases.mjs";
import { runInLabs } from "./labs.mjs";
import { prepareLab } from "./prepare-lab.mjs";
import { selectTests, VITEST } from "./select-tests.mjs";
import { build, ensureNodePackages, root, runOrExit } from "./set-up.mjs";
import { jobsFor } from "./test-jobs.mjs";

const PACKAGES = {
  "/usr/lib/nginx/modules/ngx_stream_module.so": "libnginx-mod-stream",
  "apt-cacher-ng": "apt-cacher-ng",
  busybox: "busybox-static",
  "chromium-headless-shell": "chromium-headless-shell",
  "docker-registry": "docker-registry",
  "fc-list": "fontconfig",
  microsocks: "microsocks",
  "nc.openbsd": "netcat-openbsd",
  nginx: "nginx-light",
  openssl: "openssl",
  pgbouncer: "pgbouncer",
  prometheus: "prometheus",
  promtool: "prometheus",
  squid: "squid",
};

/** With no flag for a suite, those of `npm test`. Several share one pool, in the order given. */
const given = process.argv.slice(2);
const suites = given.filter((word) => ["--faults", "--scouts"].includes(word));
const projects = suites.length > 0 ? suites.map((flag) => flag.slice(2)) : ["lab", "unit"];
const words = given.filter((word) => !suites.includes(word));

ensureNodePackages();
if (words[0] === "--unit") {
  runOrExit("npm", ["run", "--silent", "build", "--workspace=@fencewalk/scout"]);
  runOrExit(process.execPath, [...VITEST, "--project=unit", ...words.slice(1)]);
} else {
  prepareLab(PACKAGES);
  build();
  const env = ["env", `LAB_BLANK_DATABASES=${await ensureBlankDatabases()}`];
  const { filesOf, options } = selectTests(projects, words);
  const jobs = projects.flatMap((project) => jobsFor(project, filesOf(project), options));
  const passed = await runInLabs(jobs, (command, stdio) =>
    enterLab(root, [...env, ...command], stdio),
  );
  process.exitCode = passed ? 0 : 1;
}
