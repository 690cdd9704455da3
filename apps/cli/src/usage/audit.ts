import type { Command } from "commander";
import type { Invocation } from "./invocation.ts";
import { addReportOptions, configOption } from "./options.ts";
import { addWayInOptions, operandsOf, profileOption } from "./way-in-options.ts";

const EXAMPLES = `
Examples:
  fencewalk audit                               every sandbox in fencewalk.yaml
  fencewalk audit --docker agent                a running container, with no config
  fencewalk audit --profile job --docker job-7  the same, with a profile of the config
  fencewalk audit -- srt --settings s           whatever the command enters; sh is appended

Exit codes: 0 contained, 1 escaped, 2 bad usage or config, 3 inconclusive`;

export function declareAudit(program: Command, { root, argv, finish }: Invocation): void {
  addReportOptions(
    addWayInOptions(program.command("audit")).addOption(profileOption()).addOption(configOption()),
  )
    .usage("[options] [names...] [-- command...]")
    .description("audit sandboxes once, now; needs no database")
    .argument("[names...]", "the sandboxes to audit (default: all)")
    .addHelpText("after", EXAMPLES)
    .action(async (operands, options, self) => {
      const { audit } = await import("../commands/audit.ts");
      finish(await audit(root, operandsOf(operands, argv, self), options));
    });
}
