import type { Role, SessionView } from "@fencewalk/core/views";
import { createContext, useContext } from "react";
import { ROLES } from "../rules/vocabulary.ts";
import { client, SESSION_KEY } from "./client.ts";
import { hasStatus, request } from "./request.ts";
import { keepSessionKey, onOtherSession, sessionKey } from "./session-key.ts";

export const SessionContext = createContext<SessionView>({ name: "", role: "viewer" });

export function useMay(role: Role): boolean {
  return ROLES.indexOf(useContext(SessionContext).role) >= ROLES.indexOf(role);
}

/** Who is logged in. If nobody is, `ended` may say why. */
export interface Standing {
  session?: SessionView;
  ended?: string;
}

const ENDED =
  "Your session has ended. One lasts seven days, or until its token expires, or is revoked or replaced.";
let hasLeftElsewhere = false;

export async function loadStanding(): Promise<Standing> {
  try {
    return { session: await request<SessionView>("session") };
  } catch (error) {
    if (!hasStatus(error, 401)) throw error;
    // Logging out removes the key, so a key that is left is of a session that ended by itself.
    if (sessionKey()) return { ended: ENDED };
    return hasLeftElsewhere ? { ended: "You logged out in another tab." } : {};
  }
}

/** Nothing that one session has read is left for the next. */
function startAfresh(isLoggedOutElsewhere: boolean): Promise<void> {
  hasLeftElsewhere = isLoggedOutElsewhere;
  return client.resetQueries();
}

/** The token is traded for an HttpOnly cookie and a key, and kept nowhere. */
export async function logIn(token: string): Promise<void> {
  if (!/^[!-~]+$/.test(token)) throw new Error("The token is not valid.");
  const { key } = await request<SessionView>("session", { method: "POST", token }).catch(
    // Without its status, since a refused token says nothing of the session.
    ({ message }: Error) => Promise.reject(new Error(message)),
  );
  keepSessionKey(key);
  await startAfresh(false);
}

export async function logOut(): Promise<void> {
  await request("session", { method: "DELETE" });
  keepSessionKey(undefined);
  hasLeftElsewhere = false;
  await client.cancelQueries();
  client.setQueryData<Standing>(SESSION_KEY, {});
}

onOtherSession(() => void startAfresh(sessionKey() === undefined));

/** A link may carry a token in its fragment, which no server sees. This takes it out of the history. */
export function takeLinkedToken(): string | undefined {
  const linked = /^#token=(.+)$/.exec(location.hash)?.[1];
  if (linked === undefined) return undefined;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    return decodeURIComponent(linked);
  } catch {
    return linked;
  }
}
