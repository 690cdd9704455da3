// Starts the Python scout, whose modules are imported from memory: there may be no writable disk.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { ScoutOrders } from "./orders.ts";
import { remembered } from "./remembered.ts";
import { isForProxy, pipeTo, type Stage, UNFIT } from "./stage.ts";
import type { Order } from "./wire.ts";

/** Exit codes that no interpreter gives of itself. */
const REPLIED = 87;
const CRASHED = 88;

/** By SIGKILL, SIGTERM, or the SIGSYS of a seccomp filter. */
const KILLED = "137|143|159";

/**
 * A python3 that is broken, or no Python at all, may end with any code, even 0. So the next scout
 * gets its turn unless this one is known to have begun, or was killed.
 */
const LAUNCHER = `if command -v python3 >/dev/null 2>&1; then
python_scout() {
python3 "$@"
status=$?; case $status in ${REPLIED}) return 0;; ${CRASHED}|${KILLED}) return $status;; esac
return ${UNFIT}
}
fi`;

/** Sets `bytecode` to the kind that this Python could be sent, or to None. */
export const FIND_BYTECODE_KIND = `try:
    import binascii, marshal, zlib
    magic = sys.modules["_frozen_importlib_external"].MAGIC_NUMBER
    bytecode = sys.implementation.cache_tag + "-" + magic.hex()
except Exception:
    bytecode = None`;

/** By module. */
export function sourcesIn(folder: string): Record<string, string> {
  const files = readdirSync(folder).filter((file) => file.endsWith(".py"));
  return Object.fromEntries(
    files.map((file) => [basename(file, ".py"), readFileSync(join(folder, file), "utf8")]),
  );
}

/** With these, a packed script would not fit in one argument. A docstring may be all of a body. */
function withoutProse(source: string): string {
  return source.replace(/^( *)"""[\s\S]*?"""$/gm, '$1""').replace(/^ *(#.*)?\n/gm, "");
}

/** The scout takes only names for annotations from collections, which loads slowly. */
export function scoutSources(folder: string): Record<string, string> {
  const sources = Object.entries(sourcesIn(join(folder, "python")));
  return Object.fromEntries(
    sources.map(([name, text]) => [
      name,
      withoutProse(text).replace(/^from collections\.abc import .*/m, ""),
    ]),
  );
}

/** ASCII only, so that the sandbox's locale does not matter. */
function pythonString(text: string): string {
  return JSON.stringify(text).replace(
    /[^ -~]/gu,
    (character) => `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, "0")}`,
  );
}

/**
 * A value to a line, after a list's or an object's size. Python reads this several times as fast as
 * it compiles a literal or imports json. True is 1, and what is undefined is left out.
 */
function asLines(value: unknown): string {
  if (typeof value === "string") return pythonString(value);
  if (typeof value !== "object" || !value) return String(Number(value));
  if (Array.isArray(value)) return listAsLines(value);
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return [`{${entries.length}`, ...entries.map(([key, each]) => `${key}\n${asLines(each)}`)].join(
    "\n",
  );
}

const listAsLines = remembered((list: unknown[]) =>
  [`[${list.length}`, ...list.map(asLines)].join("\n"),
);

/** `code` is an expression for the code of the module `name`, which is a key of MODULES. */
export function finder(code: string): string {
  return `class Memory:
    def find_spec(self, name, path=None, target=None):
        return type(sys.__spec__)(name, self) if name in MODULES else None
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        name = module.__name__
        exec(${code}, module.__dict__)
sys.meta_path.insert(0, Memory())`;
}

export function importer(sources: Record<string, string>): string {
  const entries = Object.entries(sources).map(
    ([name, text]) => `"${name}": ${pythonString(text)},`,
  );
  return `import os, sys
if sys.version_info < (3, 8):
    sys.exit(${UNFIT})
MODULES = {
${entries.join("\n")}
}
${finder('compile(MODULES[name], name, "exec")')}`;
}

/** Most attempts are for proxies, and a sandbox with none never reads those. A 0 holds each one's place. */
function split(orders: ScoutOrders): [object, Order[]] {
  const attempts = orders.attempts.map((each) => (isForProxy(each) ? 0 : each));
  return [{ ...orders, attempts }, orders.attempts.filter(isForProxy)];
}

/** `expressionFor` gives Python whose value is the text. */
export function stageOf(library: string, expressionFor: (text: string) => string): Stage {
  return (orders, [first, second]) => {
    const [now, later] = split(orders).map((each) => expressionFor(asLines(each)));
    // Only an error's type is shown, since its message can quote data. _exit, because a name
    // lookup may still be stuck in its thread.
    const program = `${library}
try:
    mission = __import__("scout").Mission(${now}, lambda: ${later})
except ImportError:
    sys.exit(${UNFIT})
try:
    mission.carry_out("${first}" "${second}", bytecode)
except BaseException as error:
    os.write(2, ("The scout broke off: " + type(error).__name__ + "\\n").encode())
    os._exit(${CRASHED})
os._exit(${REPLIED})`;
    return `${LAUNCHER}\n${pipeTo("python_scout", "-I -S -B -X utf8 -", program)}`;
  };
}

export function pythonStage(folder: string): Stage {
  return stageOf(`${importer(scoutSources(folder))}\n${FIND_BYTECODE_KIND}`, pythonString);
}
