import type { z } from "zod";
import { complain, list, oneOf, scalar, section, text, word } from "../document/shapes.ts";
import { isFields } from "../document/tree.ts";
import * as value from "./values.ts";

export const DRIVER_TYPES = ["command", "docker", "podman", "kubernetes", "ssh"] as const;
export type DriverType = (typeof DRIVER_TYPES)[number];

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
      "For `command`: the command that enters the sandbox, a word to an item. `{target}` is replaced, and `sh` is appended.",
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
      "For `docker`, `podman` and `kubernetes`: labels that select running instances, such as `app=agent`.",
    ),
  image: operand("an image")
    .optional()
    .describe("For `docker` and `podman`: start a fresh container from this image for each audit."),
  manifest: text
    .optional()
    .describe("For `kubernetes`: create a fresh pod from this file for each audit."),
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
      "The user that the scout runs as. Not for `command`. For `kubernetes` it is a numeric id, and needs `manifest`.",
    ),
  wrapper: value.words
    .optional()
    .describe(
      "A command inside the sandbox that ends by running its arguments, such as the workload's entrypoint.",
    ),
  program: value.words
    .optional()
    .describe("Replaces the usual CLI, as in `[sudo, -n, docker]`. Not for `command`."),
  cwd: text.optional().describe("The driver's working directory. Default: the config's folder."),
  env: value.variables.optional().describe("More environment variables for the driver."),
  startTimeout: value.durationMs
    .optional()
    .describe(
      "The time allowed for entering the sandbox, on top of `timeout`. Default: `10s`, or `60s` for an image or a manifest.",
    ),
});

export type DriverEntry = z.output<typeof keys>;
type Key = keyof DriverEntry;

const COMMON: Key[] = ["type", "target", "wrapper", "cwd", "env", "startTimeout"];
const OF_ENGINES: Key[] = ["selector", "image", "args", "context", "user", "program"];
const OWN_KEYS: Record<DriverType, Key[]> = {
  command: ["argv", "delivery"],
  docker: OF_ENGINES,
  podman: OF_ENGINES,
  kubernetes: [
    ...(["selector", "manifest", "delivery", "context", "kubeconfig"] as const),
    ...(["namespace", "container", "user", "program"] as const),
  ],
  ssh: ["port", "user", "args", "program"],
};

type Fault = [key: Key, message: string, remedy: string];

function podFaults({ manifest, user, delivery }: DriverEntry): Fault[] {
  const faults: Fault[] = [];
  if (user && !manifest) {
    const remedy = "Have a wrapper do it, such as [setpriv, --reuid=1000, --no-new-privs].";
    faults.push(["user", "kubectl cannot choose the user in a live pod", remedy]);
  } else if (user && !/^\d{1,9}(:\d{1,9})?$/.test(user)) {
    faults.push(["user", "a pod's user is a number", 'Write one such as 1000 or "1000:1000".']);
  }
  if (delivery && !manifest) {
    faults.push(["delivery", "a live pod always takes standard input", "Remove this key."]);
  }
  return faults;
}

/** An option has at most one value. The engine would take any other word for the image, and pull it. */
function hasStrayWord(args: readonly string[]): boolean {
  const mayTakeValue = (word = ""): boolean => /^(-[^=]+$|\$\{)/.test(word);
  return args.some((word, index) => !/^(-|\$\{)/.test(word) && !mayTakeValue(args[index - 1]));
}

function faultsOf(driver: DriverEntry): Fault[] {
  const { type, argv, program, selector: selected } = driver;
  const taken = [...OWN_KEYS[type], ...COMMON];
  const faults = (Object.keys(driver) as Key[])
    .filter((key) => driver[key] !== undefined && !taken.includes(key))
    .map(
      (key): Fault => [
        key,
        `the ${type} driver has no such setting`,
        `Use one of: ${taken.join(", ")}.`,
      ],
    );
  if (type === "command" && !argv?.[0]?.trim()) {
    const remedy = "List the command that enters the sandbox, such as [srt, --settings, srt.json].";
    faults.push(["argv", "missing: a command is needed", remedy]);
  }
  if (program && !program[0]?.trim()) {
    faults.push(["program", "missing: a command is needed", "Name one, or remove this key."]);
  }
  if ((type === "docker" || type === "podman") && hasStrayWord(driver.args ?? [])) {
    const remedy = "Give only options, such as [--network=none], with no verb, image or command.";
    faults.push(["args", "a word here is neither an option nor an option's value", remedy]);
  }
  if (selected?.length === 0) {
    faults.push(["selector", "it would match everything", 'Give a label, such as "app=agent".']);
  }
  if (type !== "kubernetes" && selected?.some((each) => /!|==|\s(not)?in\s*\(/.test(each))) {
    faults.push(["selector", `${type} only matches labels`, 'Write each as "key" or "key=value".']);
  }
  return type === "kubernetes" ? [...faults, ...podFaults(driver)] : faults;
}

export const driverSchema = keys.superRefine((driver, context) => {
  for (const [key, message, remedy] of faultsOf(driver)) complain(context, message, remedy, [key]);
});
