import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { build } from "esbuild";

// It is over before optimized WebAssembly would pay.
setFlagsFromString("--liftoff-only");
// Postgres would keep this machine's zone, and take it to every installation.
process.env.TZ = "UTC";

// Node 20 cannot import TypeScript.
const maker = "./dist/make-blank.cjs";
mkdirSync("dist", { recursive: true });
await build({
  entryPoints: ["src/embedded/make-blank.ts"],
  outfile: maker,
  bundle: true,
  platform: "node",
  external: ["@electric-sql/pglite", "bullmq"],
  logLevel: "warning",
});
try {
  const { makeBlank } = (await import(maker)).default;
  writeFileSync("dist/blank-database.gz", await makeBlank("../../migrations"));
} finally {
  rmSync(maker);
}
