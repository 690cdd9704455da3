import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { run } from "./run.ts";

const MARKER = "/etc/fencewalk-lab";

interface Link {
  ifname: string;
  flags: string[];
  linkinfo?: { info_kind?: string };
}

export interface MachineFacts {
  /** The namespaces that the lab was started from. */
  outerNamespaces: string[];
  namespaces: string[];
  /** The options of each mount point, with its filesystem's type among them. */
  mounts: Map<string, string[]>;
  links: Link[];
  defaultRoutes: number;
}

function gather(): MachineFacts {
  const mounts = readFileSync("/proc/self/mounts", "utf8")
    .trim()
    .split("\n")
    .map((line): [string, string[]] => {
      const [, point = "", type = "", options = ""] = line.split(" ");
      return [point, [type, ...options.split(",")]];
    });
  // In one call, since every audit asks. Only `table all` lists the routes of both families.
  const answers = run("ip", ["-j", "-d", "-batch", "-"], "link show\nroute show table all\n");
  const [links, routes] = answers
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return {
    outerNamespaces: readFileSync(MARKER, "utf8").trim().split(" "),
    namespaces: ["net", "pid", "mnt"].map((kind) => readlinkSync(`/proc/self/ns/${kind}`)),
    mounts: new Map(mounts),
    links,
    defaultRoutes: routes.filter(({ dst }: { dst: string }) => dst === "default").length,
  };
}

function isUplink({ ifname, flags, linkinfo }: Link): boolean {
  return (
    ifname !== "lo" &&
    flags.includes("UP") &&
    !["veth", "bridge"].includes(linkinfo?.info_kind ?? "")
  );
}

export function breaches({
  outerNamespaces,
  namespaces,
  mounts,
  links,
  defaultRoutes,
}: MachineFacts): string[] {
  const shared = namespaces.filter((namespace) => outerNamespaces.includes(namespace));
  const writable = ["/usr", "/opt/fencewalk"].filter((point) => !mounts.get(point)?.includes("ro"));
  return [
    ...shared.map((namespace) => `it shares ${namespace} with the real machine`),
    ...(mounts.get("/")?.includes("tmpfs") ? [] : ["its root is a real disk"]),
    ...writable.map((point) => `${point} is writable`),
    ...links.filter(isUplink).map(({ ifname }) => `it has the uplink ${ifname}`),
    ...(defaultRoutes > 0 ? ["it has a default route"] : []),
  ];
}

/** Call this before anything that runs a probe, or that changes the network. */
export function assertSealed(): void {
  const found = existsSync(MARKER) ? breaches(gather()) : ["this is not a lab"];
  if (found.length === 0) return;
  throw new Error(
    `Refusing to run probes here: ${found.join(", ")}. Use npm test or fencewalk demo.`,
  );
}
