import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { compileOrders, variableNotes } from "./sh-orders.ts";
import { type Stage, shellWord } from "./stage.ts";

/** These are also kept as text, for the shell that busybox's netcat starts. */
const CONVERSATIONS = ["outcomes", "talk", "http", "socks"];

/** Shells that can do more than dash, the best first. `-p` keeps bash from running inherited code. */
const BETTER_SHELLS = ["bash --norc -p", "busybox sh"];

/** A shell reads a pipe a byte at a time, so comments and indentation are left out. */
function readSources(folder: string, names: string[]): string {
  return names
    .flatMap((name) => readFileSync(join(folder, "sh", `${name}.sh`), "utf8").split("\n"))
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"))
    .join("\n");
}

function handOver(shell: string): string {
  return [
    `if command -v ${shell.split(" ")[0]} >/dev/null 2>&1; then`,
    `printf '%s\\n' "$fw_program" | ${shell}`,
    "status=$?; case $status in 126|127) ;; *) exit $status;; esac",
    "fi",
  ].join("\n");
}

/** The last stage. It needs nothing but the shell that reads it, and so always answers. */
export function shStage(folder: string): Stage {
  const all = readdirSync(join(folder, "sh")).flatMap((file) => /^(.*)\.sh$/.exec(file)?.[1] ?? []);
  const others = all.filter((name) => !CONVERSATIONS.includes(name));
  const library = [
    `conversations=${shellWord(readSources(folder, CONVERSATIONS))}`,
    'eval "$conversations"',
    readSources(folder, others),
  ];
  return (orders, [first, second]) => {
    const program = [
      ...variableNotes(orders),
      `NL='\n' mark=${first} mark_end=${second}`,
      ...library,
      ...compileOrders(orders),
      "main </dev/null 2>/dev/null",
    ].join("\n");
    const handOvers = BETTER_SHELLS.map(handOver);
    return [`fw_program=${shellWord(program)}`, ...handOvers, 'eval "$fw_program"'].join("\n");
  };
}
