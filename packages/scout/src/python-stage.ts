import { deflateSync } from "node:zlib";
import type { Attempt, Orders } from "./attempts.ts";
import { CA_VARIABLES, SYSTEM_CA_FILES } from "./ca-places.ts";
import {
  type Bytecode,
  bytecodeImporter,
  FIND_BYTECODE_KIND,
  importer,
  pythonString,
} from "./python-library.ts";
import { scoutSources } from "./python-sources.mjs";
import { pipeTo, type Stage, UNFIT } from "./stage.ts";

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

/** Most requests share one `look`, so each has an index into `looks` in its place. */
function asJson(orders: Orders): string {
  const looks = new Map<string[], number>();
  const shorten = (attempt: Attempt): object => {
    if (attempt.do === "sequence") return { ...attempt, steps: attempt.steps.map(shorten) };
    if (attempt.do !== "http" || !attempt.look) return attempt;
    if (!looks.has(attempt.look)) looks.set(attempt.look, looks.size);
    return { ...attempt, look: looks.get(attempt.look) };
  };
  const attempts = orders.attempts.map(shorten);
  const caPlaces = orders.authorities === undefined ? undefined : [CA_VARIABLES, SYSTEM_CA_FILES];
  return JSON.stringify({ ...orders, attempts, looks: [...looks.keys()], caPlaces });
}

/** `expressionFor` gives Python whose value is the text. */
function stageOf(library: string, expressionFor: (text: string) => string): Stage {
  return (orders, [first, second]) => {
    // Only an error's type is shown, since its message can quote data. _exit, because a name
    // lookup may still be stuck in its thread.
    const program = `${library}
try:
    mission = __import__("scout").Mission(${expressionFor(asJson(orders))})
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

/** Compiling the scout takes longer than running it. The orders are packed, as shells read slowly. */
export function compiledPythonStage(bytecode: Bytecode): Stage {
  return stageOf(
    bytecodeImporter(bytecode),
    (text) => `unpack(b"${deflateSync(text, { level: 1 }).toString("base64")}").decode()`,
  );
}
