// The half of a session that is not in the cookie. Unlike a cookie, it reaches no other port.
import { ROOT } from "./root.ts";

/** Two services may share an origin, each under a prefix of its own. */
const NAME = `fencewalk-session ${ROOT}`;

/** A browser may forbid storage. The session then lasts as long as the page. */
let unstored: string | undefined;

/** Read anew for each request, since another tab may have logged in. */
export function sessionKey(): string | undefined {
  try {
    return unstored ?? localStorage.getItem(NAME) ?? undefined;
  } catch {
    return undefined;
  }
}

export function keepSessionKey(key: string | undefined): void {
  try {
    if (key) localStorage.setItem(NAME, key);
    else localStorage.removeItem(NAME);
    unstored = undefined;
  } catch {
    unstored = key;
  }
}

/** Tells of a log-in or log-out in another tab. */
export function onOtherSession(listener: () => void): void {
  addEventListener("storage", ({ key }) => key === NAME && listener());
}
