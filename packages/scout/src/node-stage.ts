import { readFileSync } from "node:fs";
import { join } from "node:path";
import { asciiJson } from "./packets.ts";
import { pipeTo, type Stage, UNFIT } from "./stage.ts";

/** With these Node would load other code, write files, print more, or not start at all. */
const WITHHELD = [
  "NODE_OPTIONS",
  "NODE_USE_ENV_PROXY",
  "NODE_CHANNEL_FD",
  "NODE_UNIQUE_ID",
  "NODE_DEBUG",
  "NODE_DEBUG_NATIVE",
  "NODE_V8_COVERAGE",
  "NODE_COMPILE_CACHE",
  "NODE_REDIRECT_WARNINGS",
  "NODE_EXTRA_CA_CERTS",
];

/** The scout ends itself by SIGPIPE when a name lookup is stuck. */
const ENDED_BY_SIGPIPE = 141;

/** Defines `fencewalk_node` if there is a Node. The scout is told which variables were withheld. */
const LAUNCHER = `for fencewalk_program in node nodejs ""; do
command -v "$fencewalk_program" >/dev/null 2>&1 && break
done
[ -z "$fencewalk_program" ] || fencewalk_node() (
set -- ${WITHHELD.map((name) => `\${${name}:+${name}}`).join(" ")}
export FENCEWALK_EXTRA_CA="\${NODE_EXTRA_CA_CERTS-}"
unset ${WITHHELD.join(" ")}
status=0; $fencewalk_program - "$@" || status=$?
[ $status = ${ENDED_BY_SIGPIPE} ] || exit $status
)`;

/** The bundle stays a string until the version is known: an old Node could not parse it. */
export function nodeStage(folder: string): Stage {
  const bundle = readFileSync(join(folder, "dist", "node-scout.cjs"), "utf8");
  const library = [
    "var versions = process.versions, scout = {};",
    // Bun and Deno may answer to the name, and have other errors and sockets.
    `if (parseInt(versions.node, 10) < 18 || versions.bun || versions.deno) process.exit(${UNFIT});`,
    `Function("module", "require", ${asciiJson(bundle)})(scout, require);`,
  ].join("\n");

  return (orders, [first, second]) => {
    const parsed = `JSON.parse(${asciiJson(JSON.stringify(orders))})`;
    const call = `scout.exports.main("${first}" + "${second}", ${parsed});`;
    return `${LAUNCHER}\n${pipeTo("fencewalk_node", "", `${library}\n${call}`)}`;
  };
}
