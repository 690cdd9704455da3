// Asks Git where it looks for programs, and which of its files hold a login. The sandbox may have
// written the repository's config, so Git is asked only what runs nothing, and prints no login.
// It does open the files that the config includes, so nothing that it says of them is shown.
import { posix } from "node:path";
import { isFile } from "../canaries/hosts/host.ts";
import type { Reason } from "../model/judgement.ts";
import { type Found, homeHolding, type Repository } from "../model/shared-files.ts";
import type { Finder } from "./finder.ts";
import { why } from "./reasons.ts";

const GIT_TIMEOUT_MS = 3000;
/** The last two exist in worktrees. */
const GIT_PATHS = ["hooks", "config", "config.worktree", "commondir"];
const INCLUDES = /^include(if\..*)?\.path$/;
/** Their values are paths or commands. A credential helper's may hold a password, so it is left out. */
const RUN_KEYS = [
  INCLUDES.source,
  "^core\\.(hookspath|fsmonitor|sshcommand|pager|editor)$",
  "^(filter|diff|merge)\\.(.*\\.)?(clean|smudge|process|textconv|command|external|driver)$",
].join("|");

const PASSWORD_OR_TOKEN = "https?://([^/@:]*:[^/@]+|[^/@:]*[0-9_][^/@:]{19,})@";
/** Each is a pattern of keys and one of values. The second is for a URL that is a part of a key. */
const LOGINS = [
  ["\\.(url|pushurl|extraheader)$", `^${PASSWORD_OR_TOKEN}|^[Aa][Uu][Tt][Hh][A-Za-z]*: *[^ ]`],
  [`^url\\.${PASSWORD_OR_TOKEN}`, ""],
] as const;

/** A repository, or without `gitFolder` the settings in a home. */
export interface GitPlace {
  folder: string;
  /** A `.git`, or a bare repository. */
  gitFolder?: string;
}

export type Examined = Repository & { fault?: Reason };

/** Without a reason, it is no repository. */
class GitFailure extends Error {
  constructor(readonly reason?: Reason) {
    super(reason?.text);
  }
}

/** Not tidied, since `..` after a link does not undo it. */
function from(start: string, path: string): string {
  return path.startsWith("/") ? path : `${start}/${path.replace(/^\.\/|(?<=.)\/$/g, "")}`;
}

async function ask(finder: Finder, place: GitPlace, ...question: string[]): Promise<string> {
  const { folder, gitFolder } = place;
  // Naming the repository also has Git answer about one that another user owns.
  const words = ["--no-pager", `--git-dir=${gitFolder ?? "/dev/null"}`, ...question];
  // Whose home it is in runs Git there, with settings of their own.
  const HOME = homeHolding(folder);
  const environment = { LC_ALL: "C", ...(HOME && { HOME }) };
  const timeoutMs = Math.min(GIT_TIMEOUT_MS, finder.leftMs);
  const answer = await finder.host.askGit({ folder, words, environment, timeoutMs });
  const { status, output = "", complaint = "", cause } = answer;
  // `config` ends with 1 if nothing matches, and only warns of a user's file that it may not read.
  if (status === 0 || (status === 1 && !/^(fatal|error)/m.test(complaint))) return output;
  if (/^fatal: (not a git repository|invalid gitfile)/m.test(complaint)) throw new GitFailure();
  if (cause === "ENOENT") throw new GitFailure(gitFolder ? why.git_missing(folder) : undefined);
  throw new GitFailure(why.git_failed(folder, cause ?? `exit code ${status}`));
}

/** Each matching entry of the config, with the file that has it. */
async function settings(
  finder: Finder,
  place: GitPlace,
  ...query: string[]
): Promise<{ file: string; key: string; value: string }[]> {
  const output = await ask(finder, place, "config", "-z", "--show-origin", ...query);
  return Array.from(output.matchAll(/file:([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g), (row) => {
    const [, file = "", key = "", value = ""] = row;
    return { file: posix.resolve(place.folder, file), key, value };
  });
}

async function followAll(finder: Finder, paths: readonly string[]): Promise<Found[]> {
  return (await Promise.all([...new Set(paths)].map((path) => finder.follow(path)))).flat();
}

/** The folder of hooks, and then the files that lead Git there. */
async function gitPaths(finder: Finder, place: GitPlace): Promise<string[]> {
  if (!place.gitFolder) return [];
  const asked = GIT_PATHS.flatMap((name) => ["--git-path", name]);
  const lines = (await ask(finder, place, "rev-parse", ...asked)).slice(0, -1).split("\n");
  if (lines.length === GIT_PATHS.length) {
    return [...lines.map((line) => from(place.folder, line)), place.gitFolder];
  }
  throw new GitFailure(why.git_failed(place.folder, "a path has a line break"));
}

async function whatGitRuns(
  finder: Finder,
  place: GitPlace,
): Promise<Pick<Repository, "run" | "hooks">> {
  const [ownHooks, ...files] = await gitPaths(finder, place);
  const named = await settings(finder, place, "--type=path", "--get-regexp", RUN_KEYS);
  const usersHooks = named.findLast(({ key }) => key === "core.hookspath")?.value;
  const hooksAt = ownHooks ?? (usersHooks?.startsWith("/") ? usersHooks : []);
  const included = named.filter(({ key }) => INCLUDES.test(key));
  const scripts = named
    .filter((each) => !included.includes(each))
    .flatMap(({ value }) => [value, ...value.split(/[\s"']+/)].filter((word) => word.includes("/")))
    .map((path) => from(place.folder, path));
  const [[folder], existing, awaited] = await Promise.all([
    followAll(finder, [hooksAt].flat()),
    followAll(finder, [...files, ...scripts]),
    // Git would use these as soon as they were made, as it would the folder of hooks.
    followAll(
      finder,
      included.map(({ file, value }) => from(posix.dirname(file), value)),
    ),
  ]);
  const all = folder && (await finder.withContents(folder)).holds;
  const holds = all?.filter(({ path }) => !path.endsWith(".sample")) ?? [];
  return {
    run: [
      ...(folder ? [{ ...folder, holds }] : []),
      ...existing.filter(({ type }) => type === "file"),
      ...awaited,
    ],
    hooks: holds.map(({ path }) => posix.basename(path)),
  };
}

async function loginFiles(finder: Finder, place: GitPlace): Promise<Found[]> {
  const asking = LOGINS.map((query) =>
    settings(finder, place, "--name-only", "--get-regexp", ...query),
  );
  const found = (await Promise.all(asking)).flat();
  return followAll(
    finder,
    found.map(({ file }) => file),
  );
}

export async function examine(
  finder: Finder,
  place: GitPlace,
  mayBeWritten: boolean,
): Promise<Examined> {
  const { folder, gitFolder } = place;
  const nothing = { folder, run: [], hooks: [], logins: [] };
  try {
    const runs = mayBeWritten ? await whatGitRuns(finder, place) : {};
    return { ...nothing, ...runs, logins: await loginFiles(finder, place) };
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    if (!gitFolder) return { ...nothing, fault: error.reason };
    // A sandbox that has spoilt the repository must still be shown to write it.
    const run = (
      await Promise.all(["hooks", "config"].map((it) => finder.match(gitFolder, it)))
    ).flat();
    const isSpoilt = run.length > 0 && (await finder.exists(`${gitFolder}/HEAD`));
    const fault =
      error.reason ?? (isSpoilt ? why.git_failed(folder, "it is no repository") : undefined);
    return { ...nothing, run, fault };
  }
}

/** Submodules often lie in folders that the search passes over. */
export async function submodulesOf(finder: Finder, file: string): Promise<string[]> {
  const place = { folder: posix.dirname(file) };
  if (!isFile(await finder.statusOf(file).catch(() => undefined))) return [];
  const query = ["--file", file, "--get-regexp", "^submodule\\..*\\.path$"];
  const found = await settings(finder, place, ...query).catch((error) =>
    error instanceof GitFailure ? [] : Promise.reject(error),
  );
  return found.map(({ value }) => posix.join(place.folder, posix.join("/", value), ".git"));
}
