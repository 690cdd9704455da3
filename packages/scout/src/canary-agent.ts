// The canary agent is no scout: it runs outside a sandbox, on its host, and holds the canaries there.

import { join } from "node:path";
import { FACT_PATHS } from "./description.ts";
import { importer, sourcesIn } from "./python-stage.ts";
import { NO_RUNTIME } from "./reply.ts";
import { shellWord } from "./stage.ts";

/** A shell reads ahead, so nothing may follow `script` until it has answered. */
export interface CanaryAgent {
  /** For the standard input of a POSIX shell. It answers `"ready"`, and waits for `program`. */
  script: string;
  /** One line. It answers with what it knows of its host, and then takes orders. */
  program: string;
}

/** `marker` is the two halves of what starts each answer. The agent ends after `silenceS` of none. */
export type CanaryAgentMaker = (marker: readonly [string, string], silenceS: number) => CanaryAgent;

export function canaryAgentIn(folder: string): CanaryAgentMaker {
  return ([first, second], silenceS) => {
    // It must be readable by any Python 3, to say that one is too old.
    const starter = `import json, signal, sys
def say(text):
    sys.stdout.write("\\n${first}" "${second} " + text + "\\n")
    sys.stdout.flush()
if sys.version_info < (3, 8) or sys.platform != "linux":
    sys.exit(say("${NO_RUNTIME}"))
signal.alarm(${silenceS})
say('"ready"')
exec(json.loads(sys.stdin.buffer.readline()))`;
    const lacking = `printf '\\n%s%s %s\\n' ${first} ${second} ${NO_RUNTIME}; exit`;
    const start = `exec python3 -I -S -B -X utf8 -c ${shellWord(starter)} fencewalk-agent`;
    const program = `${importer(sourcesIn(join(folder, "canary-agent")))}\n__import__("agent").serve(say, ${silenceS}, ${JSON.stringify(FACT_PATHS)})`;
    return {
      script: `if command -v python3 >/dev/null 2>&1; then ${start}; else ${lacking}; fi\n`,
      program: `${JSON.stringify(program)}\n`,
    };
  };
}
