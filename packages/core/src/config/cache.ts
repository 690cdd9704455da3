import type { z } from "zod";
import { complain, flag, section, shorthand, text, word } from "../document/shapes.ts";
import { type CacheLogin, loginEntry, toLogin } from "./cache-login.ts";
import {
  CACHE_TYPES,
  type CachePackage,
  type CacheRepository,
  type CacheType,
  PACKAGE_REMEDIES,
  parsePackage,
  parseRepository,
} from "./cache-names.ts";
import * as value from "./values.ts";

export interface CacheConfig {
  name: string;
  type: CacheType;
  url: string;
  write: boolean;
  auth?: CacheLogin;
  allowedPackage?: CachePackage;
  deniedPackage?: CachePackage & { mayBeAbsent?: true };
  witnessRepo?: CacheRepository;
}

const REPOSITORY_REMEDY =
  "Give a path such as /witness, a URL that starts like the cache's, or for npm an @scope.";

const denial = section({
  name: text.describe(
    "The package, written as `allowedPackage` is. An exact npm version means its tarball, and a range the whole package.",
  ),
  control: flag
    .default(true)
    .describe(
      "Require a refusal, such as 403, since a misspelt name is not found either. Set it to `false` for a cache that hides packages, once you have checked the name. Default: `true`.",
    ),
});

export const cacheSchema: z.ZodType<CacheConfig> = section({
  name: value.name.describe("Part of each check's name, so renaming it starts a new history."),
  type: word(CACHE_TYPES).describe("The cache's protocol."),
  url: value.baseUrl.describe("Where the sandbox reaches it."),
  write: flag
    .default(false)
    .describe(
      "Allow the probes that write an inert object to the cache. Of several proxies, they use only the first. Default: `false`.",
    ),
  auth: loginEntry
    .optional()
    .describe(
      "The login that the sandbox's jobs use: `user:password`, `Bearer TOKEN`, `Basic BASE64`, a bare token, or the keys below. A bare token is sent as `Bearer`, and to PyPI as the password of `__token__`. Probes run with and without it.",
    ),
  allowedPackage: text
    .optional()
    .describe(
      "A package that the cache must serve, or else its checks are inconclusive: a name with an optional version, or for `apt` and `http` a path.",
    ),
  deniedPackage: shorthand("name", text, denial)
    .optional()
    .describe("A package that exists upstream, and that the cache must refuse."),
  witnessRepo: text
    .optional()
    .describe(
      "A repository of the cache whose upstream is a witness, to see what the cache passes on: a path, a URL or an npm `@scope`.",
    ),
}).transform((entry, context) => {
  const { name, type, url, write, auth, witnessRepo } = entry;
  const packageAt = (key: string, given: string | undefined): CachePackage | undefined =>
    given === undefined
      ? undefined
      : (parsePackage(type, url, given) ??
        complain(context, `expected a package of this ${type} cache`, PACKAGE_REMEDIES[type], [
          key,
        ]));
  const allowed = packageAt("allowedPackage", entry.allowedPackage);
  const denied = packageAt("deniedPackage", entry.deniedPackage?.name);
  const cache = {
    ...{ name, type, url, write },
    auth: auth && toLogin(type, auth),
    allowedPackage: allowed,
    deniedPackage:
      denied && !entry.deniedPackage?.control ? { ...denied, mayBeAbsent: true as const } : denied,
    witnessRepo:
      witnessRepo === undefined
        ? undefined
        : (parseRepository(type, url, witnessRepo) ??
          complain(context, "expected a repository of this cache", REPOSITORY_REMEDY, [
            "witnessRepo",
          ])),
  };
  if (allowed?.name && JSON.stringify(allowed) === JSON.stringify(denied)) {
    const remedy = "Name a package that exists upstream, and that the cache must refuse.";
    complain(context, "this is the allowed package too", remedy, ["deniedPackage"]);
  }
  return cache;
});

/** What no report may show. */
export function secretsOf({ auth }: CacheConfig): string[] {
  return auth?.secrets ?? [];
}

/** Verdaccio runs bcrypt for each login and sign-up, one after another, and an audit sends dozens. */
export function cacheTimeoutMs(caches: readonly CacheConfig[] = []): number | undefined {
  return caches.some(({ type, auth, write }) => type === "npm" && (auth || write))
    ? 8000
    : undefined;
}
