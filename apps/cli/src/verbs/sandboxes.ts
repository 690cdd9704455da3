import { listVerb, remoteVerb, sandboxArgument, wholeNumber } from "./remote-options.ts";
import { addReportOptions } from "./report-options.ts";
import type { Verbs } from "./verb.ts";

const CHANGES = [
  ["remove", "retire a registered sandbox; its history stays"],
  ["pause", "suspend a sandbox's schedule"],
  ["resume", "resume a sandbox's schedule"],
] as const;

export const sandboxVerbs: Verbs = (program, { root, finish }) => {
  const sandboxes = program
    .command("sandboxes")
    .description("list and change the service's sandboxes");
  listVerb(sandboxes)
    .option("--status <statuses>", "such as escaped,stale")
    .option("--state <states>", "such as accepted,paused, or retired to list those")
    .option("--search <text>", "only those with this in their name, profile or target")
    .action(async (options) => {
      const { listSandboxes } = await import("../commands/sandboxes.ts");
      await listSandboxes(options);
    });
  remoteVerb(sandboxes.command("add"))
    .description("register a sandbox from a profile that has targets")
    .addArgument(sandboxArgument())
    .requiredOption("--profile <name>", "the profile in the service's config")
    .option("--target <target>", "the container, pod or host (default: the name)")
    .action(async (name, options) => {
      const { addSandbox } = await import("../commands/sandboxes.ts");
      await addSandbox(name, options);
    });
  for (const [change, description] of CHANGES) {
    remoteVerb(sandboxes.command(change))
      .description(description)
      .addArgument(sandboxArgument())
      .action(async (name, options) => {
        const { changeSandbox } = await import("../commands/sandboxes.ts");
        await changeSandbox(change, name, options);
      });
  }
  addReportOptions(remoteVerb(sandboxes.command("audit"), []))
    .description('have the service audit one now, with the report and exit codes of "audit"')
    .addArgument(sandboxArgument())
    .option("--wait <seconds>", "how long to wait for the result", wholeNumber, 300)
    .action(async (name, options) => {
      const { auditRemotely } = await import("../commands/remote-audit.ts");
      finish(await auditRemotely(root, name, options));
    });
};
