// Keeps secrets out of what a sandbox is given, and out of what is stored or shown.
import type { CacheConfig } from "./cache.ts";
import type { Reading } from "./entries.ts";
import type { ProfileConfig } from "./profile.ts";
import type { SandboxConfig } from "./sandbox.ts";
import { holdsToken, loginsOf, type Secrets } from "./secrets.ts";
import { formsOf, hostIn, redactor, variableValue } from "./variables.ts";
import type { WitnessConfig } from "./witness.ts";

const UNMISTAKABLE_LENGTH = 12;

interface Entries {
  witnesses: WitnessConfig[];
  sandboxes: SandboxConfig[];
  profiles: ProfileConfig[];
}

export function complainOfLeaks(
  { top, reader, complaints, options }: Reading,
  secrets: Secrets,
  { witnesses, sandboxes, profiles }: Entries,
): void {
  for (const { name, path } of reader.references) {
    if (!secrets.names.has(name) || path[0] === "witnesses") continue;
    const message = `${name} is one of Fencewalk's own secrets, which no sandbox may be given`;
    const remedy = "Use a variable that no alert, store or witness uses.";
    complaints.push({ path, message, remedy });
  }
  // A variable that was refused above would only be reported twice.
  if (complaints.length > 0) return;
  for (const entry of [...witnesses, ...sandboxes, ...profiles]) {
    if (!holdsToken(entry, witnesses)) continue;
    const key = "vantage" in entry ? "witnesses" : "sandboxes";
    const profile = "template" in entry ? entry.name : options.uses.instance?.profile;
    const path =
      profile !== undefined && key === "sandboxes"
        ? ["profiles", profile]
        : [key, reader.namesIn(top[key]).indexOf(entry.name)];
    const message = "a witness's token is in these settings, and no sandbox may be given it";
    complaints.push({ path, message, remedy: "Write it only under that witness's token key." });
  }
}

export interface Redactors {
  /** Hides secrets and the values of variables. All text that is stored or shown goes through it. */
  redact: (text: string) => string;
  /** Hides the variables alone, for the names of checks, which a new secret must not change. */
  unexpand: (text: string) => string;
  /** Whether the login of any sandbox's cache is in the text, as it is sent. */
  holdsCacheLogin: (text: string) => boolean;
}

/** A bare password may be an ordinary word, and so a part of any path. In JSON it has its quotes. */
function sentFormsOf({ auth }: CacheConfig): string[] {
  if (!auth) return [];
  const bare = auth.secrets.filter(({ length }) => length >= UNMISTAKABLE_LENGTH);
  return [auth.header, ...bare, ...auth.secrets.map((each) => JSON.stringify(each))];
}

export function redactorsFor(
  { reader, options }: Reading,
  secrets: Secrets,
  sandboxes: readonly SandboxConfig[],
): Redactors {
  const variables = new Map<string, string>();
  const hosts = new Map<string, string>();
  for (const { name } of reader.references) {
    const given = variableValue(name, options.environment) ?? "";
    for (const form of formsOf(given)) variables.set(form, `\${${name}}`);
    hosts.set(hostIn(given), `the host in \${${name}}`);
  }
  const withPeers = sandboxes.flatMap((each) => [each, ...each.peers]);
  const logins = withPeers.flatMap(loginsOf);
  const cacheLogins = [...new Set(withPeers.flatMap(({ caches }) => caches.flatMap(sentFormsOf)))];
  const hidden = [...secrets.values, ...logins].map((each) => [each, "[secret]"] as const);
  return {
    redact: redactor(new Map([...hidden, ...hosts, ...variables])),
    unexpand: redactor(variables),
    holdsCacheLogin: (text) => cacheLogins.some((login) => text.includes(login)),
  };
}
