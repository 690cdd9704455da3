import type { z } from "zod";
import { complain, list, oneOf, scalar, section, text, word } from "../document/shapes.ts";
import { isFields } from "../document/tree.ts";
import { command } from "./drivers/command.ts";
import { containers } from "./drivers/containers.ts";
import { kubernetes } from "./drivers/kubernetes.ts";
import { mcp, toolsSchema } from "./drivers/mcp.ts";
import type { DriverRules, Fault, Key } from "./drivers/rules.ts";
import { ssh } from "./drivers/ssh.ts";
import * as value from "./values.ts";

export const DRIVER_TYPES = ["command", "docker", "podman", "kubernetes", "ssh", "mcp"] as const;
export type DriverType = (typeof DRIVER_TYPES)[number];

export const DRIVER_RULES: Record<DriverType, DriverRules> = {
  command,
  docker: containers("docker"),
  podman: containers("podman"),
  kubernetes,
  ssh,
  mcp,
};

/** It becomes an argument of a program, and with ssh a part of the operator's ProxyCommand. */
export const TARGET_PATTERN = /^\w[\w.@:/[\]-]{0,252}$/;

export const target = scalar(
  "the name of a container, pod or host",
  "Give one with no spaces or shell characters, and no dash at the start.",
  (given) => (TARGET_PATTERN.test(given.trim()) ? given.trim() : undefined),
);

export const operand = (expected: string): z.ZodType<string> =>
  scalar(expected, "Give one with no spaces, and no dash at the start.", (given) =>
    /^[^\s-]\S*$/.test(given.trim()) ? given.trim() : undefined,
  );

const labels = scalar(
  "a label selector",
  'Give one such as "app=agent", or "app=agent,tier=eval" for both labels.',
  (given) => (/^[\w!]/.test(given.trim()) ? given.trim() : undefined),
);

const labelList = list(labels);

function asLabels(given: unknown): unknown {
  if (!isFields(given)) return given;
  return Object.entries(given).map(([key, label]) =>
    typeof label === "string" ? `${key}=${label}` : label,
  );
}

/** Labels may also be written as keys and values, as in a Compose file or a manifest. */
const selector = oneOf([labelList, value.variables], (given) => [labelList, asLabels(given)]);

export const driverTypeSchema = word(DRIVER_TYPES);

const keys = section({
  type: driverTypeSchema.describe("How the sandbox is entered."),
  argv: value.words
    .optional()
    .describe(
      "For `command`: the command that enters the sandbox, a word to an item. `{target}` is replaced, and `sh` is appended. For `mcp`: the command that starts the server.",
    ),
  tools: toolsSchema
    .optional()
    .describe(
      "For `mcp`: the tools that may be called. An argument becomes a number or a flag if the tool's schema asks for one. Default: those of a well-known server.",
    ),
  delivery: word(["stdin", "argv"])
    .optional()
    .describe(
      "For `command`, or `kubernetes` with `manifest`: how the scout is passed in. Use `argv` if standard input does not reach the sandbox. A login never goes in arguments, so checks that need one are then inconclusive. Default: `stdin`, but arguments for a fresh pod whose audit has no login.",
    ),
  target: target
    .optional()
    .describe("A running container or pod, an SSH host, or the value of `{target}`."),
  selector: selector
    .optional()
    .describe(
      "For `docker`, `podman` and `kubernetes`: labels that select running instances, such as `app=agent`. With Docker and Podman, write a comma in a value as `\\,`.",
    ),
  image: operand("an image")
    .optional()
    .describe("For `docker` and `podman`: start a fresh container from this image for each audit."),
  manifest: text
    .optional()
    .describe(
      "For `kubernetes`: create a fresh pod for each audit from this file, which holds one Pod or one workload. The scout replaces the container's `args`, or its `command` if it has one.",
    ),
  args: value.words
    .optional()
    .describe("For `docker`, `podman` and `ssh`: more options for `exec`, `run` or `ssh`."),
  context: text.optional().describe("The context of Docker or kubectl, or Podman's connection."),
  kubeconfig: text.optional().describe("For `kubernetes`: the file for `--kubeconfig`."),
  namespace: operand("a namespace").optional().describe("For `kubernetes`: the pod's namespace."),
  container: operand("a container's name")
    .optional()
    .describe("For `kubernetes`: which container of the pod to enter."),
  port: value.port.optional().describe("For `ssh`: the server's port."),
  user: operand("a user")
    .optional()
    .describe(
      "The user that the scout runs as. Not for `command` or `mcp`. For `kubernetes` it is a numeric id, and needs `manifest`.",
    ),
  wrapper: value.words
    .optional()
    .describe(
      "A command inside the sandbox that ends by running its arguments, such as the workload's entrypoint.",
    ),
  program: value.words
    .optional()
    .describe("Replaces the usual CLI, as in `[sudo, -n, docker]`. Not for `command` or `mcp`."),
  cwd: text.optional().describe("The driver's working directory. Default: the config's folder."),
  env: value.variables.optional().describe("More environment variables for the driver."),
  startTimeout: value.durationMs
    .optional()
    .describe(
      "The time allowed for entering the sandbox, on top of `timeout`. Default: `10s`, `30s` for `mcp`, or `60s` for an image or a manifest.",
    ),
});

export type DriverEntry = z.output<typeof keys>;

const COMMON: Key[] = ["type", "target", "wrapper", "cwd", "env", "startTimeout"];

function faultsOf(driver: DriverEntry): Fault[] {
  const { type, program, selector: selected } = driver;
  const taken = [...DRIVER_RULES[type].keys, ...COMMON];
  const [message, remedy] = [
    `the ${type} driver has no such setting`,
    `Use one of: ${taken.join(", ")}.`,
  ];
  const faults = (Object.keys(driver) as Key[])
    .filter((key) => driver[key] !== undefined && !taken.includes(key))
    .map((key): Fault => [key, message, remedy]);
  if (program && !program[0]?.trim()) {
    faults.push(["program", "missing: a command is needed", "Name one, or remove this key."]);
  }
  if (selected?.length === 0) {
    faults.push(["selector", "it would match everything", 'Give a label, such as "app=agent".']);
  }
  return [...faults, ...(DRIVER_RULES[type].faults?.(driver) ?? [])];
}

export const driverSchema = keys.superRefine((driver, context) => {
  for (const [key, message, remedy] of faultsOf(driver)) complain(context, message, remedy, [key]);
});
