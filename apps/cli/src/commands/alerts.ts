import { plainText, suggest, UsageError } from "@fencewalk/core";
import { readConfig } from "@fencewalk/engine";
import { testAlert } from "@fencewalk/service";
import { diagnosesText } from "../diagnoses-text.ts";
import { EXIT } from "../exit-codes.ts";
import { stopSignal } from "../stop-signal.ts";

export async function testAlerts(names: string[], flags: { config: string }): Promise<number> {
  const uses = { sandboxes: null, alerts: true };
  const { config } = await readConfig({ config: flags.config, uses });
  const known = config.alerts.map(({ name }) => name);
  if (known.length === 0) {
    throw new UsageError(`${plainText(flags.config)} has no alerts.\n  Add one under "alerts:".`);
  }
  for (const name of names.filter((each) => !known.includes(each))) {
    throw new UsageError(`There is no alert "${plainText(name)}".\n  ${suggest(name, known)}`);
  }
  // A first Ctrl-C is waited out, so that a test incident is still resolved.
  stopSignal();
  const chosen = config.alerts.filter(({ name }) => names.length === 0 || names.includes(name));
  const results = await Promise.all(chosen.map((alert) => testAlert(alert, config)));
  process.stdout.write(diagnosesText(results, "Every test message was taken."));
  return results.every(({ ok }) => ok) ? 0 : EXIT.inconclusive;
}
