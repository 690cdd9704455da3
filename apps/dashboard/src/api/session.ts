import type { Role, SessionView } from "@fencewalk/core/views";
import { createContext, useContext } from "react";
import { ROLES } from "../rules/vocabulary.ts";
import { client, forgetSession, SESSION_KEY } from "./client.ts";
import { ApiError, hasStatus, request } from "./request.ts";
import { keepSessionKey, onOtherSession } from "./session-key.ts";

export const SessionContext = createContext<SessionView>({ name: "", role: "viewer" });

export function useMay(role: Role): boolean {
  return ROLES.indexOf(useContext(SessionContext).role) >= ROLES.indexOf(role);
}

export async function loadSession(): Promise<SessionView | null> {
  try {
    return await request<SessionView>("session");
  } catch (error) {
    if (hasStatus(error, 401)) return null;
    throw error;
  }
}

/** The token is traded for an HttpOnly cookie and a key, and kept nowhere. */
export async function logIn(token: string): Promise<void> {
  if (!/^[!-~]+$/.test(token)) throw new ApiError(401, "The token is not valid.");
  const { key, ...session } = await request<SessionView>("session", { method: "POST", token });
  keepSessionKey(key);
  client.setQueryData(SESSION_KEY, session);
}

export async function logOut(): Promise<void> {
  await request("session", { method: "DELETE" });
  keepSessionKey(undefined);
  forgetSession();
}

onOtherSession(() => void client.resetQueries());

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
