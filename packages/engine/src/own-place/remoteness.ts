// Where a driver leads, going by how it is set up.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type DriverConfig, leavesThisMachine, programOf } from "@fencewalk/core";

type Environment = Record<string, string>;

/** Anywhere in a command line, these are only a hint: `/etc/ssh` may be a folder to mount. */
const REMOTE_LAUNCHER = /(^|[\s/])(ssh|tsh|kubectl|oc|gcloud|aws|az|e2b|modal|daytona)\s/;
const ENGINE = /(^|[\s/])(docker|podman)\s/;
const ENGINE_OPTION = /\s(-H|--(host|context|connection|url|remote))\b/;
const ASSIGNMENT = /\b([A-Z_]+)=["']?([^\s"']*)/g;
const ENGINE_ADDRESSES = ["DOCKER_HOST", "CONTAINER_HOST", "CONTAINER_CONNECTION"];

/** Docker Desktop and its like put a local socket in front of their VM. */
const SOCKET_OF_VM = /desktop|colima|lima|\.rd\//;

function readJson(...path: string[]): {
  currentContext?: string;
  Endpoints?: { docker?: { Host?: string } };
} {
  try {
    return JSON.parse(readFileSync(join(...path), "utf8")) ?? {};
  } catch {
    return {};
  }
}

/** The address of the context that Docker would use, unless that is the default one. */
function contextAddress(given: string | undefined, environment: Environment): string[] {
  const { DOCKER_CONTEXT, DOCKER_CONFIG, HOME = "" } = environment;
  const folder = DOCKER_CONFIG || join(HOME, ".docker");
  const name = given || DOCKER_CONTEXT || readJson(folder, "config.json").currentContext;
  if (!name || name === "default") return [];
  const id = hash("sha256", String(name));
  return [String(readJson(folder, "contexts/meta", id, "meta.json").Endpoints?.docker?.Host)];
}

function hasFarEngine(driver: DriverConfig, line: string, inherited: Environment): boolean {
  const { type, context } = driver;
  const engine = type === "command" ? ENGINE.exec(line)?.[2] : type;
  if (!engine) return false;
  // On other systems, every engine runs in a VM.
  if (process.platform !== "linux" || ENGINE_OPTION.test(line)) return true;
  const assigned = [...line.slice(0, ENGINE.exec(line)?.index).matchAll(ASSIGNMENT)];
  const environment = {
    ...inherited,
    ...Object.fromEntries(assigned.map((each) => each.slice(1))),
  };
  const addresses = [
    ...ENGINE_ADDRESSES.flatMap((name) => environment[name] || []),
    ...(engine === "docker" ? contextAddress(context, environment) : context ? [context] : []),
  ];
  return addresses.some((each) => !each.startsWith("unix:") || SOCKET_OF_VM.test(each));
}

export interface Remoteness {
  /** Something in the driver reaches other machines. */
  mayBeRemote: boolean;
  /** Its own program does. Even on this kernel, that is a host with files of its own. */
  hasOtherHost: boolean;
  /** A guest kernel that it starts is on this machine. Any other command may be a hosted service's. */
  startsGuestsHere: boolean;
}

export function remotenessOf(driver: DriverConfig, environment: Environment): Remoteness {
  const [line, program] = [`${driver.argv.join(" ")} `, programOf(driver)];
  const isEngine = program === "docker" || program === "podman";
  const isFar = leavesThisMachine(driver);
  const mayBeRemote =
    isFar || REMOTE_LAUNCHER.test(line) || hasFarEngine(driver, line, environment);
  return {
    mayBeRemote,
    hasOtherHost: isFar || (isEngine && mayBeRemote),
    startsGuestsHere:
      !mayBeRemote && process.platform === "linux" && (isEngine || program === "runsc"),
  };
}
