import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { SESSION_KEY } from "../api/client.ts";
import { PACE } from "../api/live.ts";
import { loadStanding, logIn, SessionContext, takeLinkedToken } from "../api/session.ts";
import { Warning } from "../components/notice.tsx";
import { LoginPage } from "../pages/login.tsx";
import { Shell } from "./shell.tsx";

/** Logs in with the token of a link, if the address has one or gets one. */
function useLinkedToken(): { isRead: boolean; refusal: string | undefined; dismiss(): void } {
  const [isRead, setRead] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  useEffect(() => {
    const follow = async (): Promise<void> => {
      const token = takeLinkedToken();
      if (token) {
        setRefusal(undefined);
        await logIn(token).catch(({ message }) =>
          setRefusal(`The link did not log you in. ${message}`),
        );
      }
      setRead(true);
    };
    void follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return { isRead, refusal, dismiss: () => setRefusal(undefined) };
}

/** The login stands in for whatever page was asked for, so an alert's link survives it. */
export function Gate(): ReactNode {
  const { isRead, refusal, dismiss } = useLinkedToken();
  const { data, error, isFetched } = useQuery({
    queryKey: SESSION_KEY,
    queryFn: loadStanding,
    enabled: isRead,
    staleTime: Infinity,
    refetchInterval: ({ state }) => state.status === "error" && PACE.slow,
  });

  if (data?.session) {
    const { name } = data.session;
    return (
      <SessionContext value={data.session}>
        <Shell key={name}>
          {refusal && (
            <Warning role="alert">
              {refusal} You are still logged in as <strong>{name}</strong>.{" "}
              <button type="button" className="link" onClick={dismiss}>
                Dismiss
              </button>
            </Warning>
          )}
        </Shell>
      </SessionContext>
    );
  }
  if (!isFetched) return null;
  return <LoginPage cause={refusal ?? error?.message ?? data?.ended} onLogIn={dismiss} />;
}
