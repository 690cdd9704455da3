import { UsageError } from "@fencewalk/core";
import type { Auditor, Preview } from "@fencewalk/engine";
import { join } from "shlex";
import { groups } from "../groups.ts";
import { Printer, terminalStyle } from "../printer.ts";
import { printBoundary } from "../reports/text-boundary.ts";
import { jsonForLog } from "../runner-commands.ts";
import { auditorFor } from "../set-up/auditor-for.ts";
import { type ScopeFlags, scopeOf } from "../set-up/scope.ts";
import type { Operands } from "../set-up/way-in.ts";
import { stopSignal } from "../stop-signal.ts";

export interface PlanFlags extends ScopeFlags {
  format: "text" | "json";
  discover?: boolean;
}

const UNTOUCHED =
  "Nothing was touched now. An audit also tries the mounts, sockets and mirrors that it discovers, which --discover lists.";
const LOOKED = "Each sandbox was entered, only to look. Nothing was tried or planted.";
const ASKS_ENGINE =
  'an audit first asks the engine about the sandbox, and may start a twin and move the witness to where that reaches it. "fencewalk init" writes both down.';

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
    `${out.paint("bold", sandbox)}: ${checks.length - skipped} checks, and ${skipped} ${preview.discovered ? "with nothing to try" : "that are not configured or not yet discovered"}.`,
  );
  if (preview.discovered) printBoundary(out, preview.discovered, { isWhole: true });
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

async function plansOf(
  auditor: Auditor,
  flags: PlanFlags,
  signal: AbortSignal,
): Promise<Preview[]> {
  const { sandboxes } = auditor.config;
  if (!flags.discover) return sandboxes.map((sandbox) => auditor.plan(sandbox));
  // One at a time, so that no instance is left behind when one fails.
  const plans: Preview[] = [];
  for (const sandbox of sandboxes) plans.push(await auditor.planDiscovering(sandbox, signal));
  return plans;
}

export async function plan(operands: Operands, flags: PlanFlags): Promise<void> {
  const scope = scopeOf(operands, flags);
  const signal = stopSignal();
  const { auditor, draft } = await auditorFor(scope, { signal, touchesNothing: true });
  const plans = await plansOf(auditor, flags, signal).catch((error) => {
    throw signal.aborted ? new UsageError("The plan was interrupted.") : error;
  });
  if (flags.format === "json") {
    process.stdout.write(jsonForLog({ plans }));
    return;
  }
  const out = new Printer(terminalStyle());
  for (const each of plans) printPlan(out, each);
  if (draft && !["command", "ssh"].includes(draft.sandbox.driver.type)) {
    out.print(0, `With no ${scope.config === undefined ? "config" : "witnesses"}, ${ASKS_ENGINE}`);
  }
  out.print(
    0,
    `A sandbox's own resolvers and proxies are contacted on the way. ${flags.discover ? LOOKED : UNTOUCHED}`,
  );
  process.stdout.write(out.text());
}
