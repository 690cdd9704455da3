import type { SandboxView } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { request } from "../api/request.ts";
import { ActionButton, ActionDialog, Only } from "../components/action.tsx";
import { sandboxPath } from "../components/links.tsx";
import { CloseAll } from "../findings/closure.tsx";
import { AuditNow } from "./audit-now.tsx";

export function SandboxControls({ sandbox }: { sandbox: SandboxView }): ReactNode {
  const { name, paused, source } = sandbox;
  if (sandbox.retiredAt)
    return (
      <Only to="operator">
        <CloseAll sandbox={sandbox} />
      </Only>
    );
  const toggle = async (): Promise<string> => {
    await request(`${sandboxPath(name)}/${paused ? "resume" : "pause"}`, { method: "POST" });
    return paused
      ? `Resumed ${name}.`
      : `Paused ${name}. It has no current result until you resume it.`;
  };
  const retire = async (): Promise<string> => {
    await request(sandboxPath(name), { method: "DELETE" });
    return `Retired ${name}.`;
  };
  return (
    <Only to="operator" otherwise="audit or pause it">
      {source !== "upload" && <AuditNow sandbox={name} />}
      <ActionButton act={toggle}>{paused ? "Resume" : "Pause"}</ActionButton>
      <CloseAll sandbox={sandbox} />
      {source !== "config" && (
        <ActionDialog opener="Retire…" title={`Retire ${name}?`} confirm="Retire" act={retire}>
          <p>
            It is no longer audited. Its findings stay open until a person closes them, except for
            accepted ones. If it never had one, retention deletes it.
          </p>
        </ActionDialog>
      )}
    </Only>
  );
}
