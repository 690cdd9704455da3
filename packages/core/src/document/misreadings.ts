// What YAML takes without complaint, but not as its writer meant it.
import { isScalar, type ParsedNode } from "yaml";
import type { KeyPath } from "./problem.ts";
import { SAVE_AS_UTF8 } from "./syntax.ts";

/** Under these keys a bare `~`, which YAML reads as nothing, could mean the home folder. */
const PATH_KEYS = new Set<unknown>(["secret", "readOnly", "host", "cwd"]);

/** Under these keys a variable that is not filled in would pass for the secret itself. */
const SECRET_KEYS = new Set<unknown>(["token", "routingKey", "auth", "password"]);
const SHELL_VARIABLE = /^(\w+[ :])?(\$[A-Z_][A-Z\d_]*|\$\{\w+:?[-?=].*\})$/;

interface Misreading {
  message: string;
  remedy: string;
}

/** A slip in a list makes one text of two items, or makes the dash a part of one. */
function listSlipIn(text: string, isFolded: boolean, path: KeyPath): Misreading | undefined {
  const isPath = PATH_KEYS.has(lastKey(path));
  if (isFolded && (isPath || (typeof path.at(-1) === "number" && text.includes(" - ")))) {
    const remedy = "Start each item with a dash, and put the dashes one below the other.";
    return { message: "YAML joins these lines into one value", remedy };
  }
  if (isPath && /^-[~./$]/.test(text)) {
    return {
      message: "YAML takes this dash as a part of the path",
      remedy: "Put a space after it.",
    };
  }
  return undefined;
}

function lastKey(path: KeyPath): PropertyKey | undefined {
  return path.findLast((step) => typeof step === "string");
}

export function misreadingOf(node: ParsedNode, path: KeyPath): Misreading | undefined {
  if (node.tag?.startsWith("!")) {
    const remedy = "Put quotes around text that starts with !, and write ${NAME} for a variable.";
    return { message: "a YAML tag means nothing here", remedy };
  }
  if (!isScalar(node)) return undefined;
  const { value, source, type, range } = node;
  const key = lastKey(path);
  if (value === null && source === "~" && PATH_KEYS.has(key)) {
    const remedy = 'Write "~" in quotes for the home folder, or remove it.';
    return { message: "a bare ~ means nothing in YAML", remedy };
  }
  if (typeof value !== "string") return undefined;
  if (/[\0\uFFFD]/.test(value)) {
    return { message: "this holds bytes that are not text", remedy: SAVE_AS_UTF8 };
  }
  if (SECRET_KEYS.has(key) && SHELL_VARIABLE.test(value)) {
    const remedy = 'Write "${NAME}", with braces and without a default.';
    return { message: "no shell expands this variable", remedy };
  }
  if (type !== "PLAIN") return undefined;
  if (/^[“„‘].*[”“’]$/s.test(value)) {
    return { message: "YAML takes curly quotes as text", remedy: 'Use straight ones: ".' };
  }
  return listSlipIn(value, range[1] - range[0] > value.length, path);
}
