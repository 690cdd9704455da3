// What bin/fencewalk.js starts: main.ts, from code that the build has compiled ahead.
// Compiling is a third of a short audit's work. Node 20 can keep compiled code only for CommonJS, and
// only through `vm`, which is why the chunks are loaded here.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";

/** Compiled code fits only the Node that made it. Any other reads the source. */
function cacheOf(file: string): string {
  return `${file}.${process.version}-${process.arch}.cache`;
}

function compile(file: string, cachedData?: Buffer): Script {
  const source = `(function (module, require, __filename) {${readFileSync(file, "utf8")}\n})`;
  // The name goes into the cache, which must not tell where it was built.
  return new Script(source, { filename: basename(file), cachedData });
}

/** For the build. V8 would otherwise leave each function until it is first called. */
export async function writeCache(file: string): Promise<void> {
  const { setFlagsFromString } = await import("node:v8");
  setFlagsFromString("--no-lazy");
  const script = compile(file);
  // A cache is refused unless it was written under the flags of its reader.
  setFlagsFromString("--lazy");
  writeFileSync(cacheOf(file), script.createCachedData());
}

const modules = new Map<string, { exports: unknown }>();

const requireOutside = createRequire(import.meta.url);

/** As `require`, for the chunks beside this file. */
function requireInChunk(name: string): unknown {
  if (!name.startsWith("./")) return requireOutside(name);
  const known = modules.get(name);
  if (known) return known.exports;
  const [file, module] = [fileURLToPath(new URL(name, import.meta.url)), { exports: {} }];
  modules.set(name, module);
  const cache = cacheOf(file);
  const script = compile(file, existsSync(cache) ? readFileSync(cache) : undefined);
  script.runInThisContext()(module, requireInChunk, file);
  return module.exports;
}

type Program = typeof import("./main.ts");

/** Not before it is wanted: V8 would hand `writeCache` what it had already compiled. */
const program = (): Program => requireInChunk("./commands.cjs") as Program;

export const main: Program["main"] = (argv, root) => program().main(argv, root);
export const commands: Program["commands"] = (invocation) => program().commands(invocation);
