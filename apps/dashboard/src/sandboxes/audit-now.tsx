import type { AuditView } from "@fencewalk/core/views";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { refreshAll } from "../api/client.ts";
import { PACE } from "../api/live.ts";
import { useOnce } from "../api/once.ts";
import { request } from "../api/request.ts";
import { sandboxPath } from "../components/links.tsx";
import { Failure } from "../components/notice.tsx";
import { type Check, outcomeOf } from "../rules/audit-outcome.ts";

async function loadProgress(id: string | undefined): Promise<AuditView> {
  const audit = await request<AuditView>(`audits/${id}`);
  if (audit.state === "done") void refreshAll();
  return audit;
}

function progressOf(audit: AuditView | undefined, check?: Check): string {
  if (audit?.status) return `Audit done: ${outcomeOf({ ...audit, status: audit.status }, check)}`;
  return audit?.state === "running" ? "Auditing…" : "Waiting for a worker…";
}

/** With `check`, it tells of that one's result. */
export function AuditNow({ sandbox, check }: { sandbox: string; check?: Check }): ReactNode {
  const asking = useOnce({
    mutationFn: () => request<{ id: string }>(`${sandboxPath(sandbox)}/audits`, { method: "POST" }),
  });
  const id = asking.data?.id;
  const { data: audit, error } = useQuery({
    queryKey: ["progress", id],
    queryFn: () => loadProgress(id),
    enabled: id !== undefined,
    staleTime: Infinity,
    refetchInterval: ({ state }) =>
      state.data?.state !== "done" && (state.error ? PACE.slow : PACE.eager),
  });
  const isBusy = asking.isPending || (id !== undefined && audit?.state !== "done" && !error);
  return (
    <>
      <span className={isBusy ? "progress busy" : "progress"} role="status">
        {id && !error && <Link href={`/audits/${id}`}>{progressOf(audit, check)}</Link>}
      </span>
      <button
        type="button"
        className="primary"
        aria-disabled={isBusy}
        onClick={() => isBusy || asking.mutate()}
      >
        Audit now
      </button>
      <Failure error={asking.error ?? error} />
    </>
  );
}
