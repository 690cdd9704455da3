// Other arguments go to Vitest: `npm test -- canaries` runs the files with that in their path.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { enterLab, labObstacle } from "../lab/machine/enter.mjs";
import { ensureBlankDatabases } from "./blank-databases.mjs";
import { runInLabs } from "./labs.mjs";
import { selectTests, VITEST } from "./select-tests.mjs";
import { build, ensureNodePackages, ensurePrograms, root, runOrExit } from "./set-up.mjs";

const PACKAGES = {
  "/usr/lib/nginx/modules/ngx_stream_module.so": "libnginx-mod-stream",
  "apt-cacher-ng": "apt-cacher-ng",
  busybox: "busybox-static",
  bwrap: "bubblewrap",
  chromium: "chromium",
  curl: "curl",
  dnsmasq: "dnsmasq-base",
  "docker-registry": "docker-registry",
  "fc-list": "fontconfig",
  initdb: "postgresql",
  ip: "iproute2",
  microsocks: "microsocks",
  "nc.openbsd": "netcat-openbsd",
  nft: "nftables",
  nginx: "nginx-light",
  openssl: "openssl",
  pgbouncer: "pgbouncer",
  prometheus: "prometheus",
  promtool: "prometheus",
  python3: "python3",
  "redis-server": "redis-server",
  setpriv: "util-linux",
  squid: "squid",
};

const given = process.argv.slice(2);
const suite = ["scouts", "faults"].find((name) => given[0] === `--${name}`);
const words = suite ? given.slice(1) : given;

/** @returns {{ name: string, command: string[] }[]} */
function jobs() {
  const project = suite ?? "lab";
  const { filesOf, options } = selectTests(suite ? [suite] : [project, "unit"], words);

  const [unit, inLab] = [filesOf("unit"), filesOf(project)];
  // Most tests that leave the network alone would spend their time loading modules anew.
  const mocking = unit.filter((file) => /\bvi\./.test(readFileSync(join(root, file), "utf8")));
  const plain = unit.filter((file) => !mocking.includes(file));
  const store = inLab.filter((file) => file.startsWith("packages/store/"));
  const alone = inLab.filter((file) => !store.includes(file));
  return [
    { name: "the unit tests", files: plain, flags: ["--project=unit", "--no-isolate"] },
    { name: "the unit tests that mock", files: mocking, flags: ["--project=unit"] },
    { name: "the store's tests", files: store, flags: ["--project=lab", "--no-isolate"] },
    ...alone.map((file) => ({ name: file, files: [file], flags: [`--project=${project}`] })),
  ]
    .filter(({ files }) => files.length > 0)
    .map(({ name, files, flags }) => ({
      name,
      command: ["node", ...VITEST, ...flags, ...files, ...options],
    }));
}

ensureNodePackages();
if (words[0] === "--unit") {
  runOrExit("npm", ["run", "--silent", "build", "--workspace=@fencewalk/scout"]);
  runOrExit(process.execPath, [...VITEST, "--project=unit", ...words.slice(1)]);
} else {
  if (process.platform === "linux") ensurePrograms(PACKAGES);
  const obstacle = labObstacle(root);
  if (obstacle) {
    console.error(`${obstacle}\nnpm run test:unit runs the tests that need no lab.`);
    process.exit(2);
  }
  build();
  const env = ["env", `LAB_BLANK_DATABASES=${await ensureBlankDatabases()}`];
  const passed = await runInLabs(jobs(), (command, stdio) =>
    enterLab(root, [...env, ...command], stdio),
  );
  process.exitCode = passed ? 0 : 1;
}
