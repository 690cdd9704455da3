// How a script gets to the sandbox's shell.
import { gzipSync } from "node:zlib";

/** Linux allows one argument 128 KiB. A character takes up to four bytes. */
const PACKED_PART = /.{1,120000}/g;
const PLAIN_PART = /.{1,30000}/gsu;

/** Printed in two halves, so that a driver which echoes its arguments does not say it. */
const CANNOT_UNPACK = ["fencewalk-cannot", "-unpack"];

export interface Parcel {
  shell: string[];
  input: string;
}

export function onInput(script: string): Parcel {
  return { shell: ["sh"], input: script };
}

export function inArguments(script: string): Parcel {
  const parts = script.match(PLAIN_PART) ?? [];
  return { shell: ["sh", "-c", 'printf %s "$@" | sh', "sh", ...parts], input: "" };
}

/** Mostly one argument, which survives a host that joins all of them into one command line. */
export function packed(script: string): Parcel {
  const [first = "", ...rest] = gzipSync(script).toString("base64").match(PACKED_PART) ?? [];
  const unpack = "base64 -d | gzip -dc";
  const sample = gzipSync("ok").toString("base64");
  const program = [
    `[ "$({ printf %s ${sample} | ${unpack}; } 2>/dev/null)" = ok ]`,
    `|| { printf %s ${CANNOT_UNPACK.join(" ")}; exit; };`,
    `printf %s ${first} "$@" | ${unpack} | sh`,
  ].join(" ");
  return { shell: ["sh", "-c", program, ...(rest.length > 0 ? ["sh", ...rest] : [])], input: "" };
}

/** Nothing was attempted, and the script can be sent again as it is. */
export function couldNotUnpack(output: string): boolean {
  return output.includes(CANNOT_UNPACK.join(""));
}
