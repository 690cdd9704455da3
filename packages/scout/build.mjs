import { build } from "esbuild";

await build({
  entryPoints: ["node/scout.ts"],
  outfile: "dist/node-scout.cjs",
  bundle: true,
  minify: true,
  charset: "ascii",
  format: "cjs",
  platform: "node",
  target: "node18",
  // The bundle is run from a string, where `require` is at hand and `import()` is not.
  supported: { "dynamic-import": false },
  logLevel: "warning",
});

// Node 20 cannot import TypeScript.
const { outputFiles } = await build({
  entryPoints: ["src/python-bytecode.ts"],
  bundle: true,
  write: false,
  format: "esm",
  platform: "node",
});
const source = encodeURIComponent(outputFiles[0].text);
const { buildBytecode } = await import(`data:text/javascript,${source}`);
buildBytecode(".");
