import { unescape as decodeLeniently } from "node:querystring";
import { plainText } from "@fencewalk/core";

const MAX_LENGTH = 200;
const HIDDEN = "[hidden]";
/** A shorter piece of a URL is likely a word, such as "hooks", and no token. */
const MIN_TOKEN_LENGTH = 8;
/** Any URL, and what has the shape of a key, a signature or a login in base64. */
const SENSITIVE = /\b[a-z]{2,10}:\/\/[^\s"]+|[a-z0-9+/=]{20,}/gi;

function piecesOf({ hostname, pathname, search, username, password }: URL): string[] {
  const tokens = [username, ...`${pathname}${search}`.split(/[/?&=]/)];
  const login = Buffer.from(decodeLeniently(`${username}:${password}`)).toString("base64");
  return [
    ...[hostname, pathname, search].filter((piece) => piece.length > 1),
    ...(password ? [password, login] : []),
    ...tokens.filter((token) => token.length >= MIN_TOKEN_LENGTH),
  ];
}

/** What a receiver said, as one short line that is safe to store and show. A web page gives nothing. */
export function receiverText(body: string, url: URL, secrets: readonly string[]): string {
  if (/^\s*</.test(body)) return "";
  const known = [...piecesOf(url), ...secrets.map((secret) => secret.replace(/^whsec_/, ""))]
    .map((piece) => decodeLeniently(piece))
    .sort((a, b) => b.length - a.length);
  // An echo may have been escaped for JSON, or for a URL.
  const unescaped = decodeLeniently(body.replaceAll("\\/", "/"));
  // No text that is shown holds a NUL, so it can mark a place that later pieces must leave alone.
  const marked = known.reduce((text, piece) => text.replaceAll(piece, "\0"), unescaped);
  const text = marked.replace(SENSITIVE, "\0").replaceAll("\0", HIDDEN);
  return plainText(text.replace(/\s+/g, " "), MAX_LENGTH);
}
