// The configs, probes and command lines that a manual shows, for the tests that hold the product to them.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "@fencewalk/core";
import { marked } from "marked";

export interface Example {
  /** The page or file that shows it. */
  from: string;
  text: string;
}

export type Examples = Record<"configs" | "probes" | "commands", Example[]>;

const COMMAND =
  /(?:^|[$#&|;(] ?|run: |npx |sudo |ExecStart=)\s*(?:\w+=\S+ +)*fencewalk +([^#|&;>)\n]+)/gm;

/** What follows `fencewalk`, up to where the shell would end the command. */
export function commandLinesIn(text: string): string[] {
  return [...text.replaceAll("\\\n", " ").matchAll(COMMAND)].map(([, line = ""]) => line.trim());
}

/** A block of YAML is a config, unless its first line is a comment that names another file. */
export function isOtherFile({ text }: { text: string }): boolean {
  return /^# (?!\S*fencewalk\.yaml)\S+\.ya?ml\b/.test(text);
}

function blocksIn({ from, text }: Example): (Example & { lang: string })[] {
  const blocks: (Example & { lang: string })[] = [];
  marked.walkTokens(marked.lexer(text), (token) => {
    if (token.type === "code") blocks.push({ from, text: token.text, lang: token.lang ?? "" });
    if (token.type === "codespan") blocks.push({ from, text: token.text, lang: "sh" });
  });
  return blocks;
}

/** Those in the pages, and in the files under examples/ and deploy/. */
export function examplesIn(root: string): Examples {
  const files = ["docs", "examples", "deploy"]
    .flatMap((top) =>
      readdirSync(join(root, top), { recursive: true }).map((name) => `${top}/${name}`),
    )
    .concat("README.md")
    // A reference gives each command's form, with capitals for its values.
    .filter((from) => /(?<!-reference)\.(md|ya?ml|service|sh)$/.test(from))
    .sort()
    .map((from) => ({ from, text: readFileSync(join(root, from), "utf8") }));
  const blocks = files.filter(({ from }) => from.endsWith(".md")).flatMap(blocksIn);
  const others = files.filter(({ from }) => !from.endsWith(".md"));
  const yaml = blocks.flatMap(({ lang, ...block }) => (/^ya?ml\b/.test(lang) ? block : []));
  const scripts = blocks.filter(({ lang }) => ["sh", "console"].includes(lang));
  const commands = [...scripts, ...others].flatMap(({ from, text }) =>
    commandLinesIn(text).map((line): [string, Example] => [line, { from, text: line }]),
  );
  return {
    configs: [
      ...yaml.filter((block) => !isOtherFile(block)),
      ...others.filter(({ text }) => /^sandboxes:/m.test(text)),
    ],
    probes: yaml.filter((block) => isOtherFile(block) && /^attempts:/m.test(block.text)),
    commands: [...new Map(commands).values()],
  };
}

const SANDBOX = "sandboxes: { name: any, driver: { type: command, argv: [env] } }";

function madeUpValue(variable: string): string {
  if (variable.endsWith("ADDRESS")) return "10.77.0.1";
  if (variable.endsWith("URL")) return "https://hooks.lab.test/x";
  if (variable === "HOME") return "/home/op";
  // As long as a PagerDuty key, and no two alike, since a secret may stand in one place only.
  return createHash("sha256").update(variable).digest("hex").slice(0, 32);
}

/** A block may show only some sections, and a config needs a sandbox. */
export function loadExample({ from, text }: Example, probeIds: string[]): void {
  const variables = [...text.matchAll(/\$\{(\w+)\}/g)].map(([, name = ""]) => name);
  loadConfig(Buffer.from(/^sandboxes:/m.test(text) ? text : `${text}\n${SANDBOX}`), {
    file: from,
    probeIds: () => probeIds,
    folders: { config: "/", home: "/home/op" },
    uses: { alerts: true, profiles: true },
    environment: Object.fromEntries(variables.map((name) => [name, madeUpValue(name)])),
  });
}
