// `import { audit } from "fencewalk"`, in a user's project that has the installed package and no other.
import { execFile } from "node:child_process";
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import * as lab from "@fencewalk/lab/testing";
import { describe, expect, test } from "vitest";
import { INSTALLED } from "./installed.ts";

/** By major version, each Node's folder in the checkout. */
const NODES = JSON.parse(process.env.NODES);
/** The checkout is out of sight, but for that Node. */
const ALONE = `mount --bind "$0" "$1" && mount -t tmpfs -o ro empty /opt/fencewalk &&
  node=$1/bin/node && shift && exec "$node" "$@"`;

const run = promisify(execFile);

function newProject() {
  const project = lab.scratchFolder();
  cpSync("lab/package/user", project, { recursive: true });
  symlinkSync(join(INSTALLED, "node_modules"), join(project, "node_modules"));
  return project;
}

/** The text of a built module, and of all that it may import. */
function codeBehind(entry) {
  const [names, texts] = [new Set([entry]), []];
  for (const name of names) {
    texts.push(readFileSync(join(INSTALLED, "node_modules/fencewalk/apps/cli/dist", name), "utf8"));
    for (const [, next] of texts.at(-1).matchAll(/"\.\/([\w-]+\.cjs)"/g)) names.add(next);
  }
  return texts.join("");
}

const timeless = ({ audits }) => audits.map(({ startedAt: _, durationMs: __, ...rest }) => rest);

/** `command` is a `prefix` that runs the installed command. */
export function testLibrary(guest, command) {
  describe("the library", () => {
    const entered = join(lab.scratchFolder(), "entered");
    const sealed = lab.bubblewrap();
    const sandboxes = [
      { name: "sealed", driver: { ...sealed, argv: ["${LAUNCHER}", ...sealed.argv.slice(1)] } },
      { name: "open", driver: lab.bubblewrap({ guest }) },
      { name: "hung", driver: { type: "command", argv: ["sh", "-c", `: >${entered}; sleep 600`] } },
    ].map((each) => ({ ...each, timeout: "5s", driver: { ...each.driver, startTimeout: "5m" } }));
    const config = lab.writeConfig({ witnesses: [lab.WITNESS], sandboxes });
    let printed: { stdout: string } | undefined;

    test.each(Object.keys(NODES))(
      "audits, aborts and ends in silence on Node %s",
      async (major) => {
        rmSync(entered, { force: true });
        const node = ["--mount", "sh", "-c", ALONE, resolve(NODES[major]), lab.scratchFolder()];
        const options = { cwd: newProject(), timeout: 50_000 };
        const { stdout, stderr } = await run(
          "unshare",
          [...node, "gate.mjs", config, entered],
          options,
        );
        const { version, sealed, open, before, ...rest } = JSON.parse(stdout);
        expect([version, stderr]).toEqual([expect.stringContaining(`v${major}.`), ""]);
        expect(rest).toEqual({ codes: ["bad_config", "aborted"], during: before });
        expect(sealed.audits).toMatchObject([{ sandbox: "sealed", status: "contained" }]);
        expect(open.audits).toMatchObject([{ status: "escaped", causes: [{ id: "network" }] }]);

        const words = ["audit", "sealed", "--config", config, "--format=json"];
        printed ??= await lab.fencewalk(words, { LAUNCHER: "sh" }, command);
        expect(timeless(sealed)).toEqual(timeless(JSON.parse(printed.stdout)));
      },
    );

    test.each([
      ["nodenext", "nodenext", ["es2022"], ""],
      [
        "preserve",
        "bundler",
        ["es2022", "dom"],
        "audit({ config: {}, signal: AbortSignal.abort() });",
      ],
    ])(
      "has types for %s modules and %s resolution",
      async (module, moduleResolution, lib, more) => {
        const project = newProject();
        writeFileSync(join(project, "typed.mts"), more, { flag: "a" });
        const strictness = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false };
        const compilerOptions = {
          ...strictness,
          module,
          moduleResolution,
          lib,
          types: [],
          noEmit: true,
        };
        const settings = JSON.stringify({ compilerOptions, files: ["typed.mts"] });
        writeFileSync(join(project, "tsconfig.json"), settings);
        const checked = await run("node_modules/.bin/tsc", ["-p", project]).catch((error) => error);
        expect([checked.code, checked.stdout]).toEqual([undefined, ""]);
      },
    );

    test("can load no database code, nor can the runner, unlike the service", () => {
      const marks = (code) =>
        ["pglite", "drizzle:", "bullmq"].filter((mark) => code.includes(mark));
      expect(marks(codeBehind("library.js"))).toEqual([]);
      const [, runner] = /"\.\/(runner-\w+\.cjs)"/.exec(codeBehind("main.js"));
      expect(marks(codeBehind(runner))).toEqual([]);
      expect(marks(codeBehind("main.js"))).toHaveLength(3);
    });

    test.each(["package.json", "bin/fencewalk.js", "deploy/systemd/fencewalk.service"])(
      "leaves %s to be found by its path",
      (path) => {
        const found = createRequire(join(INSTALLED, "user.js")).resolve(`fencewalk/${path}`);
        expect(found).toBe(join(INSTALLED, "node_modules/fencewalk", path));
      },
    );
  });
}
