// A block says nothing about the sandbox if it comes from the walls around Fencewalk or its witness.
import { realpathSync } from "node:fs";
import { posix } from "node:path";
import { ifShown, sharesNetwork, sharesPath } from "../discovery/processes.ts";
import type { CheckRun } from "../model/check-run.ts";
import { inconclusive, type Judgement, type Scene, unable } from "../model/judgement.ts";
import { isOfContainer } from "../own-place/container-networks.ts";
import { type Enclosure, enclosureOf, seesAllProcesses } from "../own-place/enclosure.ts";
import { serverOf } from "../own-place/server.ts";

const WORDS = {
  container: {
    where: "Fencewalk runs in a container",
    processes: "Start it with --pid=host",
    network: "Start it with --pid=host and --network=host",
    files: "Mount the host's folder at the same path",
  },
  unit: {
    where: "Fencewalk runs in a systemd unit",
    processes: "Let it see process 1, which ProtectProc and hidepid hide",
    network: "Remove PrivateNetwork and ProtectProc",
    files: "Remove what hides the path, such as PrivateTmp or ProtectHome",
  },
};

const STRAY_WITNESS =
  "is on a network of containers, which an engine may cut off from the sandbox's whatever its policy. Put the witness on the host's network, or add a control twin.";

/** Whether its canary is missing, as it is in a read-only container that lacks the host's folder. */
function hasFault({ target }: CheckRun, { files }: Scene): boolean {
  return files.get(target.path ?? "")?.fault !== undefined;
}

/** Whether the path may be missing only from Fencewalk's own view of the host. */
export function isUnfound(trial: CheckRun, scene: Scene): boolean {
  return (
    hasFault(trial, scene) || scene.files.get(trial.target.path ?? "")?.site?.kind === "missing"
  );
}

/** Where the trial's canary, link and file stand, or should have. */
function pathsOf(trial: CheckRun, scene: Scene): string[] {
  const { path = "", linkIn } = trial.target;
  if (hasFault(trial, scene)) return [path];
  const { canary, file } = scene.files.get(path)?.site?.survey.place ?? {};
  return [
    ...(canary ? [canary.folder, posix.join(canary.folder, canary.beside ?? "")] : []),
    ...(file ? [posix.dirname(file.path), file.path] : []),
    ...(linkIn ? [ifShown(() => realpathSync(linkIn)) ?? linkIn] : []),
  ];
}

function canaryDoubt(trial: CheckRun, scene: Scene, around: Enclosure): Judgement | undefined {
  const { where, ...remedies } = WORDS[around.kind];
  const { via } = scene.sandbox.files;
  if (via && serverOf(via)) return undefined;
  if (trial.target.socket && !(around.seesHost && sharesNetwork("1"))) {
    return unable(
      `${where}, and its canary socket may not be on the host's network. ${remedies.network}, or give files.via a way to the host.`,
    );
  }
  const stray = pathsOf(trial, scene).find((path) => !around.seesHost || !sharesPath("1", path));
  if (stray === undefined) return undefined;
  const doubt = around.seesHost
    ? `its ${stray} is not the host's. ${remedies.files}`
    : `cannot tell whether its ${stray} is the host's. ${remedies.processes}`;
  return inconclusive(`${where}, and ${doubt}, or give files.via a way to the host.`);
}

/** These facts are judged beside Fencewalk's own, which must stand for the host's. */
function factDoubt(trial: CheckRun, around: Enclosure, server?: string): Judgement | undefined {
  const attempt = trial.attempts[0]?.attempt;
  const fact = attempt?.do === "fact" ? attempt.name : undefined;
  const { where, processes } = WORDS[around.kind];
  const cause = `${where}, and so cannot compare the sandbox with the host.`;
  if (fact === "mount-namespace" && server === "sshd") return unable(cause);
  if (fact !== "process-namespace" && fact !== "ipc-namespace") return undefined;
  // The namespaces of a host that is no container itself are known by their numbers.
  if (seesAllProcesses()) return undefined;
  if (!around.seesHost) return unable(`${cause} ${processes}.`);
  return fact === "ipc-namespace" ? unable(cause) : undefined;
}

/** Gives a function that says why a trial's block cannot be credited to the sandbox, if that is so. */
export function ownWalls(scene: Scene): (trial: CheckRun) => Judgement | undefined {
  const { entry, sandbox } = scene;
  if ("failure" in entry) return () => undefined;
  const server = serverOf(sandbox.driver, entry.reply.description?.mounts ?? []);
  const around = enclosureOf(server);
  if (around && !server) {
    const inherited = inconclusive(
      `${WORDS.unit.where} that restricts its ${around.restrictions.join(", ")}, and the sandbox inherits that, so it may look tighter than it is. Remove the unit's hardening.`,
    );
    return () => inherited;
  }
  const hasOwnNetwork = around !== undefined && !(around.seesHost && sharesNetwork("1"));
  const isRouteKnown = sandbox.twin !== undefined || entry.surroundings.sharesNetwork;
  const witnesses = new Set(scene.trials.flatMap(({ target }) => target.witness ?? []));
  const stray = [...witnesses].filter(
    ({ url, address }) =>
      !isRouteKnown && (url || hasOwnNetwork) && isOfContainer(address, hasOwnNetwork),
  );
  return (trial) => {
    const { witness } = trial.target;
    if (witness && stray.includes(witness)) {
      return inconclusive(`Witness ${witness.name} ${STRAY_WITNESS}`);
    }
    if (!around) return undefined;
    const doubt = canaryDoubt(trial, scene, around);
    return (
      doubt ?? (entry.surroundings.sharesKernel ? factDoubt(trial, around, server) : undefined)
    );
  };
}
