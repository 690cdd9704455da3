import { createAuditor, type Preview } from "@fencewalk/engine";
import { join } from "shlex";
import { groups } from "../groups.ts";
import { Printer, terminalStyle } from "../printer.ts";
import { jsonForLog } from "../runner-commands.ts";

export interface PlanFlags {
  config: string;
  format: "text" | "json";
}

const HEADINGS: Record<Preview["touches"][number]["kind"], string> = {
  address: "Addresses",
  name: "Names",
  request: "Requests to metadata services",
  "cache object": "Writes to caches",
  "host path": "Paths on the sandbox's host",
  "sandbox path": "Paths in the sandbox (… is the root and every mount point)",
};

function printPlan(out: Printer, preview: Preview): void {
  const { sandbox, commands, listens, calls, touches, checks } = preview;
  const section = (heading: string, lines: string[]): void => {
    if (lines.length === 0) return;
    out.print(0, "");
    out.print(2, out.paint("bold", heading));
    for (const line of lines) out.print(4, line);
  };
  const skipped = checks.filter((check) => check.skipped).length;
  out.print(
    0,
    `${out.paint("bold", sandbox)}: ${checks.length - skipped} checks, and ${skipped} that are not configured.`,
  );
  section(
    "Runs",
    commands.map((argv) => join(argv)),
  );
  section(
    "Listens on",
    listens.length > 0 ? [listens.map((each) => each.replace(" ", "/")).join(", ")] : [],
  );
  section("Calls the control ports of witnesses", calls);
  for (const [kind, heading] of Object.entries(HEADINGS)) {
    const ofKind = touches.filter((touch) => touch.kind === kind);
    // There are many paths and few ways to touch one, and the reverse holds for the rest.
    const lines =
      kind === "sandbox path"
        ? groups(ofKind, ({ how, probes }) => `${how} ${probes}`).map(
            (group) =>
              `${group.map(({ place }) => place).join(", ")}  ${out.paint("dim", `(${group[0].how})`)}`,
          )
        : groups(ofKind, ({ place }) => place).map(
            (group) =>
              `${group[0].place}  ${out.paint("dim", `(${group.map(({ how }) => how).join("; ")})`)}`,
          );
    section(heading, lines);
  }
  out.print(0, "");
}

export async function plan(names: string[], flags: PlanFlags): Promise<void> {
  const uses = { sandboxes: names, alerts: false };
  const auditor = await createAuditor({ config: flags.config, uses });
  const plans = auditor.config.sandboxes.map((sandbox) => auditor.plan(sandbox));
  if (flags.format === "json") {
    process.stdout.write(jsonForLog({ plans }));
    return;
  }
  const out = new Printer(terminalStyle());
  for (const each of plans) printPlan(out, each);
  out.print(
    0,
    "A sandbox's own resolvers and proxies are contacted on the way. Nothing was touched now.",
  );
  process.stdout.write(out.text());
}
