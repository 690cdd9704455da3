// What every suite that runs in a lab needs of this machine.
import { labObstacle } from "../lab/machine/enter.mjs";
import { ensurePrograms, root } from "./set-up.mjs";

/** The Debian package of each program that a service and its sandboxes need. */
const FOR_A_SERVICE = {
  bwrap: "bubblewrap",
  curl: "curl",
  dnsmasq: "dnsmasq-base",
  initdb: "postgresql",
  ip: "iproute2",
  nft: "nftables",
  python3: "python3",
  "redis-server": "redis-server",
  setpriv: "util-linux",
};

/** Those that the tests need besides. */
export const FOR_THE_TESTS = {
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

/**
 * Installs what is missing. Exits if this machine cannot have a lab.
 * @param {Record<string, string>} [more] Further programs, and their packages.
 * @returns {void}
 */
export function prepareLab(more = {}) {
  if (process.platform === "linux") ensurePrograms({ ...FOR_A_SERVICE, ...more });
  const obstacle = labObstacle(root);
  if (!obstacle) return;
  console.error(`${obstacle}\nnpm run test:unit runs the tests that need no lab.`);
  process.exit(2);
}
