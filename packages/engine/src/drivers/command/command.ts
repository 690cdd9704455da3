// Any command that ends by running its arguments in the sandbox.
import { type DriverConfig, PLACEHOLDER } from "@fencewalk/core";
import type { Driver } from "../transport/driver.ts";
import { runLocally } from "../transport/local-cli.ts";

function commandLine({ argv, target = "", wrapper }: DriverConfig, shell: string[]): string[] {
  return [...argv.map((word) => word.replaceAll(PLACEHOLDER, target)), ...wrapper, ...shell];
}

export const command: Driver = {
  exec: (driver, request, tools) =>
    runLocally(driver, commandLine(driver, request.argv), request, tools),
  preview: (driver) => [
    commandLine(driver, driver.delivery === "argv" ? ["sh", "-c", "SCOUT"] : ["sh"]),
  ],
  remedies: {
    isWholeCommand: true,
    rules: () => [
      [
        /(cannot|can't) open '?sh\b|\/sh: cannot execute binary file/i,
        "Fencewalk appends sh itself. Take the shell off the end of the command.",
      ],
      [
        /input device is not a TTY|stdin to a TTY-enabled container/i,
        "There is no terminal. Take -t out of the command.",
      ],
    ],
  },
};
