import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { bundledLicenses } from "./licenses.mjs";

/** Zod would bring its messages in every language. */
const englishOnly = {
  name: "english-only",
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: {
    main: "src/main.ts",
    library: "src/library/index.ts",
    "lab-bundle": "src/lab-bundle.ts",
    "write-snapshot": "src/write-snapshot.ts",
    "demo-stage": "../../lab/src/demo/stage.ts",
  },
  outdir: "dist",
  bundle: true,
  // Each command is a chunk of its own, so that `audit` loads no database code.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // PGlite finds its WebAssembly beside its own files.
  external: ["@electric-sql/pglite"],
  // Some dependencies are CommonJS.
  banner: {
    js: 'import { createRequire as newRequire } from "node:module"; const require = newRequire(import.meta.url);',
  },
  // Node spends a good part of a short command on reading its code. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 500,
  plugins: [englishOnly],
  metafile: true,
  logLevel: "warning",
});
copyFileSync("src/library/public.d.ts", "dist/library.d.ts");
writeFileSync("dist/third-party-licenses.md", bundledLicenses(metafile));
await import("./dist/write-snapshot.js");
