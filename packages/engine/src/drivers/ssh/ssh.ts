import type { DriverConfig } from "@fencewalk/core";
import { shellWord } from "@fencewalk/scout";
import type { Driver } from "../transport/driver.ts";
import { runLocally } from "../transport/local-cli.ts";

/** The first value of an ssh option wins, so `args` can override ours. Nobody is there to prompt. */
function commandLine(driver: DriverConfig, shell: string[]): string[] {
  const { argv, args, user, port, target = "", wrapper } = driver;
  return [
    ...argv,
    ...(user ? ["-l", user] : []),
    ...(port ? ["-p", String(port)] : []),
    ...args,
    ...["-o", "BatchMode=yes", "-T", "--", target],
    // The remote end hands the words to a shell as one line.
    [...wrapper, ...shell]
      .map((word) => (/^[\w./:-]+$/.test(word) ? word : shellWord(word)))
      .join(" "),
  ];
}

export const ssh: Driver = {
  exec: (driver, request, tools) =>
    runLocally(driver, commandLine(driver, request.argv), request, tools),
  preview: (driver) => [commandLine(driver, ["sh"])],
  remedies: {
    rules: (_, key) => [
      [
        /host key verification failed/i,
        "The host's key is unknown or has changed. Connect once by hand, and check it.",
      ],
      [
        /permission denied \(/i,
        `The login was refused. Fencewalk cannot answer prompts: use an agent, or name a key in ${key}.args.`,
      ],
      [
        /ssh: (connect to host|could not resolve)/i,
        `The host cannot be reached. Start its SSH server, or check target and ${key}.port.`,
      ],
    ],
  },
};
