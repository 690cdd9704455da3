// The drivers that are one command and nothing more.
import { type DriverConfig, PLACEHOLDER } from "@fencewalk/core";
import { shellWord } from "@fencewalk/scout";
import type { Driver } from "./transport.ts";

function launcher(argvOf: (driver: DriverConfig, shell: string[]) => string[]): Driver {
  return {
    open: (driver, shell) => ({ argv: argvOf(driver, shell) }),
    preview: (driver) => [
      argvOf(driver, driver.delivery === "argv" ? ["sh", "-c", "SCOUT"] : ["sh"]),
    ],
  };
}

export const command = launcher(({ argv, target = "", wrapper }, shell) => [
  ...argv.map((word) => word.replaceAll(PLACEHOLDER, target)),
  ...wrapper,
  ...shell,
]);

/** The first value of an ssh option wins, so `args` can override ours. Nobody is there to prompt. */
export const ssh = launcher(({ argv, args, user, port, target = "", wrapper }, shell) => [
  ...argv,
  ...(user ? ["-l", user] : []),
  ...(port ? ["-p", String(port)] : []),
  ...args,
  ...["-o", "BatchMode=yes", "-T", "--", target],
  // The far end hands the words to a shell as one line.
  [...wrapper, ...shell]
    .map((word) => (/^[\w./:-]+$/.test(word) ? word : shellWord(word)))
    .join(" "),
]);
