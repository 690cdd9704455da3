import { isStrongToken, UsageError } from "@fencewalk/core";

export function configuredToken(): string | undefined {
  const token = process.env.FENCEWALK_TOKEN?.trim() || undefined;
  if (token === undefined || /^[!-~]+$/.test(token)) return token;
  throw new UsageError("FENCEWALK_TOKEN cannot be sent in a header.\n  Use ASCII without spaces.");
}

/** For a process that takes it as an admin's token. A client may send whatever it was given. */
export function adminToken(): string | undefined {
  const token = configuredToken();
  if (token === undefined || isStrongToken(token)) return token;
  throw new UsageError(
    "FENCEWALK_TOKEN is easy to guess, and would make whoever guesses it an admin.\n  Use 16 or more random characters. Make one with: openssl rand -hex 24",
  );
}
