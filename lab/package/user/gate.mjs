// A user's program. Whatever else is printed, and whatever keeps it from ending, is the library's doing.
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const [file, entered] = process.argv.slice(2);
const listeners = () => process.eventNames().map((name) => [name, process.listenerCount(name)]);
const before = listeners();
const { audit, FencewalkError } = await import("fencewalk");

const env = { ...process.env, LAUNCHER: "sh" };
const codeOf = (error) => error instanceof FencewalkError && error.code;
const stopping = new AbortController();
const { signal } = stopping;
const hung = audit({ config: file, sandboxes: ["hung"], env, signal }).catch(codeOf);
const [sealed, open, unset] = await Promise.all([
  audit({ config: file, sandboxes: ["sealed"], env, signal }),
  audit({ config: JSON.parse(readFileSync(file, "utf8")), sandboxes: ["open"], env, signal }),
  audit({ config: file }).catch(codeOf),
]);
while (!existsSync(entered)) await sleep(20);
const during = listeners();
stopping.abort();
const codes = [unset, await hung];
const { version, exitCode } = process;
console.log(JSON.stringify({ version, sealed, open, codes, exitCode, before, during }));
