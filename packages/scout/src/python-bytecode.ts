// Compiling the Python scout takes longer than running it. So the build compiles it with each Python
// that it finds, and a sandbox that is known to have one of the same kind is sent the bytecode.
// Bytecode never comes from a sandbox.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { FIND_BYTECODE_KIND, finder, scoutSources, stageOf } from "./python-stage.ts";
import { type Stage, UNFIT } from "./stage.ts";

const BUILT = "dist/python-scout.json";
const VERSIONS = Array.from({ length: 9 }, (_, index) => `python3.${8 + index}`);

/** By default Python would look for garbage many times while it loads, and find none. */
const OBJECTS_BETWEEN_COLLECTIONS = 50_000;

/** Prints its kind and the bytecode of the modules that it reads, unless an argument names that kind. */
const COMPILER = `import __future__, base64, json, sys
${FIND_BYTECODE_KIND}
assert bytecode and bytecode not in sys.argv and sys.version_info >= (3, 8)
def compiled(name, source):
    source = source.replace("from __future__ import annotations", "")
    flags = __future__.annotations.compiler_flag
    return marshal.dumps(compile(source, name, "exec", flags, optimize=2))
modules = {name: compiled(name, source) for name, source in json.load(sys.stdin).items()}
print(bytecode, base64.b64encode(zlib.compress(marshal.dumps(modules), 9)).decode())`;

/** @public build.mjs calls it. */
export function buildBytecode(folder: string): void {
  const options = { input: JSON.stringify(scoutSources(folder)), encoding: "utf8" } as const;
  const built: Record<string, string> = {};
  for (const python of ["/usr/bin/python3", "python3", ...VERSIONS]) {
    const words = ["-I", "-X", "no_debug_ranges", "-c", COMPILER, ...Object.keys(built)];
    const { status, stdout } = spawnSync(python, words, options);
    const [kind, packed] = status === 0 ? stdout.trim().split(" ") : [];
    if (kind && packed) built[kind] = packed;
  }
  writeFileSync(join(folder, BUILT), JSON.stringify(built));
}

/** It ends any Python of another kind. The orders are packed too, as shells read slowly. */
function compiledStage(kind: string, packed: string): Stage {
  const library = `import gc, os, sys
gc.set_threshold(${OBJECTS_BETWEEN_COLLECTIONS})
${FIND_BYTECODE_KIND}
if bytecode != "${kind}":
    sys.exit(${UNFIT})
def unpack(text):
    return zlib.decompress(binascii.a2b_base64(text))
MODULES = marshal.loads(unpack(b"${packed}"))
${finder("marshal.loads(MODULES[name])")}`;
  return stageOf(
    library,
    (text) => `unpack(b"${deflateSync(text, { level: 1 }).toString("base64")}").decode()`,
  );
}

/** By kind of bytecode. */
export function compiledStages(folder: string): Map<string, Stage> {
  const built = Object.entries<string>(JSON.parse(readFileSync(join(folder, BUILT), "utf8")));
  return new Map(built.map(([kind, packed]) => [kind, compiledStage(kind, packed)]));
}
