import { NAME_PATTERN } from "@fencewalk/core";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Invocation } from "./invocation.ts";
import { addReportOptions, configOption } from "./options.ts";
import { addWayInOptions, operandsOf, profileOption } from "./way-in-options.ts";

const EXAMPLES = `
Examples:
  fencewalk audit                               every sandbox in fencewalk.yaml
  fencewalk audit --docker agent                a running container, with no config
  fencewalk audit --profile job --docker job-7  the same, with a profile of the config
  fencewalk audit -- srt --settings s           whatever the command enters; sh is appended

With --profile, the named instance replaces the profile's target, selector, image or manifest, and
other flags replace its keys. With an image or a manifest, args, user and delivery are left out too.
A config with no witnesses gets one as if there were no config.

Exit codes: 0 contained, 1 escaped, 2 bad usage or config, 3 inconclusive or not uploaded`;

function uploadAsOption(): Option {
  return new Option("--upload-as <name>", "upload a sandbox that no config names under this name")
    .implies({ upload: true })
    .argParser((text) => {
      if (NAME_PATTERN.test(text.trim())) return text.trim();
      throw new InvalidArgumentError(
        "Give up to 100 letters, digits and . _ -, starting with a letter or digit.",
      );
    });
}

export function declareAudit(program: Command, { root, argv, finish }: Invocation): void {
  addReportOptions(
    addWayInOptions(program.command("audit")).addOption(profileOption()).addOption(configOption()),
  )
    .option("--upload", "also send the result to FENCEWALK_URL, with FENCEWALK_TOKEN")
    .addOption(uploadAsOption())
    .usage("[options] [names...] [-- command...]")
    .description("audit sandboxes once, now; needs no database")
    .argument("[names...]", "the sandboxes to audit (default: all)")
    .addHelpText("after", EXAMPLES)
    .action(async (operands, options, self) => {
      const { audit } = await import("../commands/audit.ts");
      finish(await audit(root, operandsOf(operands, argv, self), options));
    });
}
