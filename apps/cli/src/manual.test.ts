// Whatever the manual shows must work: its links, its configs and its command lines.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { configJsonSchema } from "@fencewalk/core";
import { loadProbes } from "@fencewalk/engine";
import { Ajv } from "ajv";
import Slugger from "github-slugger";
import { marked } from "marked";
import { split } from "shlex";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import {
  commandLinesIn,
  isOtherFile,
  loadExample,
} from "../../../lab/compatibility/manual/examples.ts";
import { commands } from "./main.ts";

const read = (path) => readFileSync(path, "utf8");

function filesUnder(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (/^(\.|node_modules$|dist$)/.test(entry.name)) return [];
    return entry.isDirectory() ? filesUnder(path) : entry.isFile() ? path : [];
  });
}

function tokensOf(markdown) {
  const tokens = [];
  marked.walkTokens(marked.lexer(markdown), (token) => void tokens.push(token));
  return tokens;
}

const PAGES = new Map(
  [...readdirSync("."), ...filesUnder("docs")]
    .filter((path) => path.endsWith(".md"))
    .map((path) => [path, tokensOf(read(path))]),
);

/** Each token of these types, with its page. */
const shown = (...types) =>
  [...PAGES].flatMap(([page, tokens]) =>
    tokens.filter(({ type }) => types.includes(type)).map((token) => ({ page, ...token })),
  );

describe("links", () => {
  function leadsSomewhere(from, href) {
    const [file, anchor] = href.split("#");
    const path = file ? join(dirname(from), file) : from;
    if (anchor === undefined) return existsSync(path);
    const slugger = new Slugger();
    const headings = PAGES.get(path)?.filter(({ type }) => type === "heading") ?? [];
    return headings.some(({ text }) => slugger.slug(text) === anchor);
  }
  const links = shown("link", "image").filter(({ href }) => !URL.canParse(href));

  test("every relative link and anchor exists", () => {
    const broken = links.filter(({ page, href }) => !leadsSomewhere(page, href));
    expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
  });

  test("the README leads to every page", () => {
    const listed = links.filter(({ page }) => page === "README.md").map(({ href }) => href);
    const pages = filesUnder("docs").filter((path) => path.endsWith(".md"));
    expect(pages.filter((page) => !listed.includes(page))).toEqual([]);
  });

  test("every page that another file names exists", () => {
    // What is frozen of a release names the pages that it had.
    const sources = filesUnder(".").filter((path) => !/\.md$|-manual\.json$/.test(path));
    const NAME = /(?<=(?<![\w-]\/)docs\/|manual's )[\w-]+\.md(#[\w-]+)?/g;
    const named = sources.flatMap(
      (path) =>
        read(path)
          .match(NAME)
          ?.map((href) => [path, href]) ?? [],
    );
    expect(named).toContainEqual(["scripts/docs.mjs", "probes.md"]);
    expect(named.filter(([, href]) => !leadsSomewhere("docs/any", href))).toEqual([]);
  });

  test.each(["nowhere.md", "config.md#nowhere", "#nowhere"])("%s is found broken", (href) => {
    expect(leadsSomewhere("docs/config.md", href)).toBe(false);
  });
});

describe("configs", () => {
  const probeIds = loadProbes().map(({ id }) => id);
  const fitsSchema = new Ajv({ allowUnionTypes: true }).compile(configJsonSchema());
  const load = (from, text) => loadExample({ from, text }, probeIds);
  const blocks = shown("code").filter(({ lang }) => /^ya?ml\b/i.test(lang));

  test.each(blocks.filter((block) => !isOtherFile(block)))("one in $page loads", (block) => {
    load(block.page, block.text);
    fitsSchema(parse(block.text, { merge: true }));
    expect(fitsSchema.errors).toBeNull();
  });

  test("every block names its language, so that none is passed over, and is well formed", () => {
    expect(shown("code").flatMap(({ page, lang }) => (lang ? [] : page))).toEqual([]);
    for (const { text } of blocks.filter(isOtherFile)) parse(text, { logLevel: "error" });
    for (const { text } of shown("code").filter(({ lang }) => lang === "json")) JSON.parse(text);
  });

  test.each([
    ["service: { retension: 30d }", /unknown key/],
    ["profiles: { nightly: { timeout: 2 } }", /expected a duration/],
    ["alerts: { name: ops, type: slack }", /URL is needed/],
    ["accept: []", /unknown key/],
    ["sandboxes: { name: box, driver: { type: docker } }", /nothing says what to enter/],
  ])("%s is refused", (yaml, message) => expect(() => load("page.md", yaml)).toThrow(message));
});

describe("command lines", () => {
  const program = commands({ root: process.cwd(), argv: [], finish() {} });

  /** The first word that is no command, flag or choice. Capitals stand for any value. */
  function strayWord(line) {
    const words = split(line.replace(/[[\]]/g, ""));
    let command = program;
    while (command.commands.length > 0 && /^[^-]/.test(words[0] ?? "")) {
      const word = words.shift();
      command = command.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
      if (!command) return word;
    }
    command = command.commands.find((each) => each.name() === "list") ?? command;
    const options = command.createHelp().visibleOptions(command);
    while (words.length > 0 && words[0] !== "--") {
      const word = words.shift();
      const [flag, joined] = word.split("=");
      const option = options.find(({ long, short }) => flag === long || flag === short);
      if (!option && (word.startsWith("-") || command.registeredArguments.length === 0))
        return word;
      const value = option?.required ? (joined ?? words.shift() ?? "") : "";
      if (/[a-z]/.test(value) && option.argChoices?.includes(value) === false) return value;
    }
  }

  test("each in the manual and the examples names real commands and flags", () => {
    const examples = filesUnder("examples").map((page) => ({ page, text: read(page) }));
    const lines = [...shown("code", "codespan"), ...examples].flatMap(({ page, text }) =>
      commandLinesIn(text).map((line) => `${page}: ${line}`),
    );
    expect(lines).toContain("README.md: audit --docker agent");
    expect(lines.filter((line) => strayWord(line.replace(/^.*?: /, "")))).toEqual([]);
  });

  test.each([
    ["fencewalk audti", "audti"],
    ["$ npx fencewalk audit \\\n  --dokcer agent", "--dokcer"],
    ["A=b fencewalk tokens create ci [--rôle ROLE]", "--rôle"],
    ["true && fencewalk sandboxes delete box", "delete"],
    ["fencewalk audit --format html", "html"],
    ["fencewalk serve now", "now"],
  ])("%j is found wrong", (text, word) =>
    expect(commandLinesIn(text).map(strayWord)).toEqual([word]),
  );
});
