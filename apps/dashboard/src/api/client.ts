import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { hasStatus } from "./request.ts";

export const SESSION_KEY = ["session"];

/** The refused request may be of an earlier session, so only the service can say if there is one. */
function onError(error: unknown): void {
  if (!hasStatus(error, 401)) return;
  void client.invalidateQueries({ queryKey: SESSION_KEY }, { cancelRefetch: false });
}

// The page polls, so a failure is shown at once and the next poll is its retry.
export const client = new QueryClient({
  queryCache: new QueryCache({ onError }),
  mutationCache: new MutationCache({ onError }),
  defaultOptions: {
    queries: { retry: false, networkMode: "always", gcTime: 15_000 },
    mutations: { networkMode: "always", gcTime: 0 },
  },
});

export function refreshAll(): Promise<void> {
  return client.invalidateQueries({ queryKey: ["live"] });
}
