import type { ReactNode } from "react";
import { ActionLog } from "../access/action-log.tsx";
import { TokenPanel } from "../access/token-panel.tsx";
import { Only } from "../components/action.tsx";
import { PageHead } from "../components/layout.tsx";

export function TokensPage(): ReactNode {
  return (
    <>
      <PageHead title="Tokens">
        A viewer reads. An operator also audits, pauses, accepts, replays and registers. An admin
        also manages tokens. A runner uploads audits, and reads nothing.
      </PageHead>
      <Only to="admin" otherwise="see and manage tokens">
        <TokenPanel />
        <ActionLog />
      </Only>
    </>
  );
}
