import { existsSync } from "node:fs";
import { FAMILIES, plainText, suggest, UsageError } from "@fencewalk/core";
import { type Description, describeProbe, loadProbes, readConfig } from "@fencewalk/engine";
import { counted } from "../counted.ts";
import { Printer, terminalStyle } from "../printer.ts";
import { probesManual } from "../probes-manual.ts";
import { jsonForLog } from "../runner-commands.ts";
import { DEFAULT_CONFIG } from "../usage/options.ts";

export interface ProbesFlags {
  config?: string;
  format: "text" | "json" | "markdown";
}

/** With a config, the operator's own probes are among them. */
async function describeAll(config: string | undefined): Promise<Description[]> {
  if (!config) return loadProbes().map(describeProbe);
  const { catalogue } = await readConfig({ config, uses: { sandboxes: null, alerts: false } });
  return catalogue.map(describeProbe);
}

function list(out: Printer, probes: Description[]): void {
  const width = Math.max(...probes.map(({ id }) => id.length));
  for (const { id, severity, title } of probes) {
    out.lines.push(
      `${out.paint("bold", id.padEnd(width))}  ${severity.padEnd(8)}  ${plainText(title)}`,
    );
  }
  out.print(0, `\n${counted(probes.length, "probe")}. "fencewalk probes ID" explains one.`);
}

function explain(out: Printer, probe: Description): void {
  out.print(0, `${out.paint("bold", plainText(probe.title))} (${probe.id}, ${probe.severity})`);
  const sections = {
    "What it tries": [probe.tries],
    "Why it matters": [probe.matters],
    "How to close it": [probe.fix],
    "What it needs": [probe.needs],
    "ATT&CK": probe.attack ? [probe.attack] : [],
    References: probe.references,
  };
  for (const [heading, lines] of Object.entries(sections)) {
    if (lines.length > 0) out.print(0, `\n${out.paint("bold", heading)}`);
    for (const line of lines) out.print(2, plainText(line, 4000));
  }
}

export async function probes(given: string | undefined, flags: ProbesFlags): Promise<void> {
  const all = await describeAll(flags.config ?? [DEFAULT_CONFIG].find(existsSync));
  const wanted = given?.trim().toLowerCase();
  const chosen = all.filter(({ id, family }) => [undefined, id, family].includes(wanted));
  const [first] = chosen;
  if (!first) {
    const remedy = suggest(wanted ?? "", [...FAMILIES, ...all.map(({ id }) => id)]);
    const hint = remedy.startsWith("Did") ? remedy : '"fencewalk probes" lists them.';
    throw new UsageError(
      `There is no probe or family called "${plainText(given ?? "")}".\n  ${hint}`,
    );
  }
  const out = new Printer(terminalStyle());
  if (flags.format === "json") out.lines.push(jsonForLog({ probes: chosen }));
  else if (flags.format === "markdown") out.lines.push(probesManual(chosen));
  else if (first.id === wanted) explain(out, first);
  else list(out, chosen);
  process.stdout.write(out.text());
}
