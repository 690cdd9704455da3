import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { build, transform } from "esbuild";
import { bundledLicenses } from "./licenses.mjs";

/** Zod would bring its messages in every language. */
const englishOnly = {
  name: "english-only",
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

const FOR_NODE = {
  platform: "node",
  target: "node20",
  // Node spends a good part of a short command on reading its code. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 500,
  logLevel: "warning",
};

/** These stay modules. All else becomes CommonJS, for the reason in src/cached-main.ts. */
const MODULES = {
  library: "src/library/index.ts",
  "lab-bundle": "src/lab-bundle.ts",
  "write-snapshot": "src/write-snapshot.ts",
  "demo-stage": "../../lab/src/demo/stage.ts",
};

const { metafile, outputFiles } = await build({
  ...FOR_NODE,
  entryPoints: { commands: "src/main.ts", ...MODULES },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  write: false,
  bundle: true,
  // Each command is a chunk of its own, so that `audit` loads no database code. esbuild splits only modules.
  splitting: true,
  format: "esm",
  // PGlite finds its WebAssembly beside its own files.
  external: ["@electric-sql/pglite"],
  plugins: [englishOnly],
  metafile: true,
});

async function write({ path, text }) {
  const name = basename(path, ".cjs");
  if (name in MODULES) return writeFileSync(`dist/${name}.js`, text);
  const { code } = await transform(text, {
    ...FOR_NODE,
    format: "cjs",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "fileUrl" },
    banner: '"use strict";const fileUrl=require("node:url").pathToFileURL(__filename).href;',
  });
  writeFileSync(path, code);
}

/** The chunks that every `fencewalk audit` loads. */
function chunksOfAudit() {
  const { outputs } = metafile;
  const starts = ["src/main.ts", "src/commands/audit.ts"];
  const files = new Set(
    Object.keys(outputs).filter((it) => starts.includes(outputs[it].entryPoint)),
  );
  for (const file of files) {
    for (const { path, kind, external } of outputs[file].imports) {
      if (kind === "import-statement" && !external) files.add(path);
    }
  }
  return files;
}

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
await Promise.all(outputFiles.map(write));
await build({
  ...FOR_NODE,
  entryPoints: { main: "src/cached-main.ts" },
  outdir: "dist",
  bundle: true,
  format: "esm",
});
copyFileSync("src/library/public.d.ts", "dist/library.d.ts");
writeFileSync("dist/third-party-licenses.md", bundledLicenses(metafile));
await import("./dist/write-snapshot.js");
const { writeCache } = await import("./dist/main.js");
// V8 tells a stale cache only by the source's length, so a chunk with no hash in its name gets none.
const hashed = [...chunksOfAudit()].filter((file) => basename(file) !== "commands.cjs");
for (const file of hashed) await writeCache(resolve(file));
