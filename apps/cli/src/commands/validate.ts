import { plainText } from "@fencewalk/core";
import { readConfig } from "@fencewalk/engine";
import { counted } from "../counted.ts";

export interface ValidateFlags {
  config: string;
  variables: boolean;
}

export async function validate(flags: ValidateFlags): Promise<void> {
  const uses = flags.variables
    ? { alerts: true, profiles: true, checksOnly: true }
    : { sandboxes: null, alerts: false };
  const { config, catalogue } = await readConfig({ config: flags.config, uses });
  const contents = `${counted(config.sandboxNames.length, "sandbox", "sandboxes")}, ${catalogue.length} probes`;
  const proviso = flags.variables ? "" : " Entries that hold variables were checked only in part.";
  process.stdout.write(`${plainText(flags.config)} is valid: ${contents}.${proviso}\n`);
}
