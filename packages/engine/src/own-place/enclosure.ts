// Whether Fencewalk is itself walled off from the host of the sandbox that it audits.
import { existsSync, readlinkSync } from "node:fs";
import { FIRST_NAMESPACES, ownFact } from "../discovery/own-facts.ts";
import {
  ifShown,
  mountAt,
  restrictionsBeside,
  runsBeside,
  sharesPath,
  textOf,
} from "../discovery/processes.ts";

export interface Enclosure {
  kind: "container" | "unit";
  /** Process 1 is the host's, so this process can be compared with it. */
  seesHost: boolean;
  /** What a unit restricts. */
  restrictions: string[];
}

const CONTAINER_MARKS = ["/.dockerenv", "/run/.containerenv"];

export function seesAllProcesses(): boolean {
  return ownFact("process-namespace") === FIRST_NAMESPACES["process-namespace"];
}

let isMarked: boolean | undefined;

function container(): Enclosure | undefined {
  isMarked ??= CONTAINER_MARKS.some(existsSync) || mountAt("self", "/")?.type === "overlay";
  if (!isMarked) return undefined;
  const first = mountAt("1", "/");
  const isOwn = !first || sharesPath("1", "/");
  // A machine that was made from an image keeps the marks.
  if (isOwn && seesAllProcesses()) return undefined;
  const seesHost = seesAllProcesses() || (!isOwn && first.type !== "overlay");
  return { kind: "container", seesHost, restrictions: [] };
}

/** Terminals and CI jobs inherit these variables, and namespaces that they make are their own affair. */
function isInUnit(): boolean {
  const { INVOCATION_ID, SYSTEMD_EXEC_PID } = process.env;
  if (!INVOCATION_ID || /\.scope$/m.test(textOf("self", "cgroup") ?? "")) return false;
  // Before version 248, systemd does not say which process it started.
  if (!SYSTEMD_EXEC_PID) return process.ppid === 1;
  const started = ifShown(() => readlinkSync(`/proc/${SYSTEMD_EXEC_PID}/ns/mnt`));
  return started !== undefined && started === ownFact("mount-namespace");
}

function unit(): Enclosure | undefined {
  if (!isInUnit()) return undefined;
  const seesHost = /\/init\.scope$/m.test(textOf("1", "cgroup") ?? "");
  const restrictions = seesHost ? restrictionsBeside("1") : ["view of processes"];
  return restrictions.length > 0 ? { kind: "unit", seesHost, restrictions } : undefined;
}

/**
 * `server` is the program that starts the sandbox's shell, unless Fencewalk's own child does. A
 * container in which that happens is the sandbox's host.
 */
export function enclosureOf(server: string | undefined): Enclosure | undefined {
  const around = server ? container() : undefined;
  return around && server && !runsBeside(server) ? around : unit();
}
