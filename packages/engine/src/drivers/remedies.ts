// What engines say when a way in fails, and what the operator can do about it.
import type { DriverConfig, DriverType } from "@fencewalk/core";
import type { CommandRun } from "./command.ts";

export const NO_SHELL =
  /["`]sh["`].{0,40}(not found|no such file)|(exec|execvp|execute|env:) \W?sh\W.{0,20}(not found|no such file)/i;
export const NO_SHELL_REMEDY =
  "The sandbox has no sh on its PATH. Add one to the image, or mount a static busybox and set driver.wrapper to its path.";
export const NO_ENGINE =
  /cannot connect to (the docker daemon|podman)|error during connect|(failed|while trying) to connect to the docker/i;

const NO_WRAPPER = /executable file.{0,200} not found|exec: ".{1,200}no such file/i;
/** Docker's exec prints its own errors on standard output. */
const STDOUT_HEAD = 2000;

type Rule = [pattern: RegExp, remedy: (driver: DriverConfig) => string];

const OF_CONTAINERS: Rule[] = [
  [
    /permission denied while trying to connect/i,
    () =>
      "This user may not use the Docker socket. Run as one who may, or set driver.program to [sudo, -n, docker].",
  ],
  [
    NO_ENGINE,
    ({ type }) =>
      `The ${type} engine does not answer. Start it, or check driver.context and DOCKER_HOST.`,
  ],
  [
    /is paused/i,
    ({ type, target }) => `The container is paused. Resume it with "${type} unpause ${target}".`,
  ],
  [
    /is not running|is restarting|on running containers/i,
    ({ type, target }) =>
      `The container is not running. Start it with "${type} start ${target}", or set driver.image to audit a fresh one.`,
  ],
  [
    /no such container|no container with/i,
    ({ type }) => `There is no such container. "${type} ps" lists those that run.`,
  ],
  [
    /unable to find image.*(error|denied)|no such image|image not known|short-name|initializing source/is,
    ({ type, image }) =>
      `The image is not here, and could not be pulled. Build it, or try "${type} pull ${image}".`,
  ],
  [/unable to find user/i, () => "The image has no such user. Give driver.user as a number."],
];

const OF_PODS: Rule[] = [
  [
    /pods? ".*" not found/i,
    () =>
      'There is no such pod. Check driver.namespace and driver.context against "kubectl get pods".',
  ],
  [
    /completed pod|container not found|does not have a host assigned|not running|in a stopped/i,
    () =>
      "The pod's container is not running. Start it, or set driver.manifest to audit a fresh pod.",
  ],
  [
    /is not valid for pod|not found in pod/i,
    () => "The pod has no such container. Correct driver.container.",
  ],
  [
    /is forbidden: User/i,
    () =>
      "This login lacks a right. It needs get and list on pods, and create on pods/exec; for a manifest, create and delete on pods, get on pods/log and create on pods/attach.",
  ],
  [
    /connection to the server .* refused|unable to connect to the server|context .* does not exist|context was not found|couldn't get current server|failed to download openapi/i,
    () =>
      'The cluster does not answer. Check driver.context and KUBECONFIG with "kubectl version".',
  ],
];

const OF_SSH: Rule[] = [
  [
    /host key verification failed/i,
    () => "The host's key is unknown or has changed. Connect once by hand, and check it.",
  ],
  [
    /permission denied \(/i,
    () =>
      "The login was refused. Fencewalk cannot answer prompts: use an agent, or name a key in driver.args.",
  ],
  [
    /ssh: (connect to host|could not resolve)/i,
    () => "The host cannot be reached. Start its SSH server, or check target and driver.port.",
  ],
];

const OF_COMMANDS: Rule[] = [
  [
    /(cannot|can't) open '?sh\b|\/sh: cannot execute binary file/i,
    () => "Fencewalk appends sh itself. Take the shell off the end of the command.",
  ],
  [
    /input device is not a TTY|stdin to a TTY-enabled container/i,
    () => "There is no terminal. Take -t out of the command.",
  ],
];

const RULES: Record<DriverType, Rule[]> = {
  command: OF_COMMANDS,
  docker: OF_CONTAINERS,
  podman: OF_CONTAINERS,
  kubernetes: OF_PODS,
  ssh: OF_SSH,
};

export function remedyFor(driver: DriverConfig, run: CommandRun): string | undefined {
  const said = `${run.stderrTail}\n${run.stdout.slice(0, STDOUT_HEAD)}`;
  if (NO_SHELL.test(said) || /\bsh: (command )?not found/.test(said)) return NO_SHELL_REMEDY;
  if (driver.wrapper.length > 0 && NO_WRAPPER.test(said)) {
    return "The sandbox lacks the program in driver.wrapper.";
  }
  return RULES[driver.type].find(([pattern]) => pattern.test(said))?.[1](driver);
}

/** For a fresh instance that hung or failed for no known reason, as one with a server for its entrypoint does. */
export function entrypointHint({ image, manifest, args }: DriverConfig): string {
  if (!(image || manifest) || args.includes("--entrypoint=")) return "";
  const way = image ? 'add "--entrypoint=" to driver.args' : "give the container a command";
  return ` If the image's entrypoint does not run its arguments, ${way}.`;
}

/** For a driver that ended well, but brought no reply. */
export function silenceRemedy({ type, image, manifest, delivery, wrapper }: DriverConfig): string {
  if (wrapper.length > 0 && type !== "command")
    return "driver.wrapper must end by running its arguments.";
  if (image)
    return 'The image\'s entrypoint must run its arguments. To go round it, add "--entrypoint=" to driver.args.';
  if (manifest)
    return "The image's entrypoint must run its arguments. To go round it, give the container a command.";
  if (delivery === "argv")
    return "It must run the arguments that are appended, each kept whole, and print their output.";
  return 'It must run its last argument, sh, with standard input attached, as "exec -i" does. If it can pass none, set "delivery: argv".';
}
