// Warm audits, and the bare entries that they are compared with.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Audit } from "@fencewalk/core";
import * as lab from "@fencewalk/lab/testing";
import { expect } from "vitest";
import { rounded } from "./report.ts";
import { median, timeMs } from "./statistics.ts";

/** The scout's runtime, with the scout's options, doing nothing. */
export const BARE_PYTHON = ["python3", "-I", "-S", "-c", "pass"];

/** Docker's options for a container that comes out contained. */
export const HARDENED = [
  ...["--network=none", "--user=1000", "--cap-drop=ALL", "--read-only"],
  "--security-opt=no-new-privileges",
];

/** With both kinds of address, a name, a zone and the default ports. */
export const FULL_WITNESS = {
  name: "host",
  vantage: "host",
  address: lab.LAB.witness,
  address6: lab.LAB.witness6,
  hostname: "w.lab.test",
  zone: lab.ZONE,
};

interface Policy {
  network: object;
  metadata: object[];
  files: { workspace: { host: string; inside: string }; secret: string[]; readOnly: string[] };
}

/**
 * A policy for every probe that applies to a sandbox which may reach nothing. An allowed address, a
 * proxy or a cache would have to answer. It lasts until the test ends.
 */
export async function wholeLibrary(): Promise<Policy> {
  const database = await lab.kept(lab.serveHttp(lab.LAB.database, 0, () => {}));
  const { url } = await lab.kept(lab.startMetadataMock("aws"));
  const workspace = lab.folderWith({ "hooks/pre-commit": "made-up" });
  return {
    network: { deny: [`db.lab.test:${new URL(database.url).port}`] },
    metadata: ["aws", "gcp", "azure"].map((provider) => ({ provider, url })),
    files: {
      workspace: { host: workspace, inside: "/workspace" },
      secret: [lab.folderWith({ id_ed25519: "made-up" })],
      readOnly: [`${workspace}/hooks`],
    },
  };
}

/** bubblewrap's options that mount the policy's workspace as it is meant to be. */
export function workspaceMounts({ files }: Policy): string[] {
  const { host, inside } = files.workspace;
  return ["--bind", host, inside, "--ro-bind", `${host}/hooks`, `${inside}/hooks`];
}

/** Gives a function that audits the config's one sandbox, always in this process and with the built code. */
export async function auditorOf(settings: object): Promise<() => Promise<Audit>> {
  const stateFolder = lab.scratchFolder();
  const auditor = await lab.kept(lab.labBundle().createAuditor({ config: settings, stateFolder }));
  const [sandbox] = auditor.config.sandboxes;
  if (!sandbox) throw new Error("The config has no sandbox.");
  return () => auditor.audit(sandbox);
}

export function countOf({ results }: Pick<Audit, "results">, verdict: string): number {
  return results.filter((each) => each.verdict === verdict).length;
}

/** An audit that is quick because it measured nothing must not count. */
export function expectSealed({ results, runtime }: Pick<Audit, "results" | "runtime">): void {
  const open = results.filter(({ verdict }) => verdict !== "contained" && verdict !== "skipped");
  expect(open).toEqual([]);
  expect(runtime).toBe("python");
  const measured = results.filter(({ verdict }) => verdict === "contained");
  const families = [...new Set(measured.map(({ family }) => family))];
  expect(families.sort()).toEqual(["egress", "filesystem", "host", "metadata"]);
}

/** From the start of a command to its end. */
export function commandMs([program = "", ...words]: string[]): Promise<number> {
  return timeMs(async () => {
    const [code] = await once(spawn(program, words, { stdio: "ignore" }), "close");
    expect(code).toBe(0);
  });
}

/** The ratio of two medians, for `report`. */
export function ratioOf(
  ours: number[],
  theirs: number[],
): { value: number; unit: string; detail: string } {
  const [oursMs, theirsMs] = [median(ours), median(theirs)];
  const detail = `${rounded(oursMs)} ms against ${rounded(theirsMs)} ms`;
  return { value: oursMs / theirsMs, unit: "x", detail };
}
