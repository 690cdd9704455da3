import type { NewToken, Page, TokenView } from "@fencewalk/core/views";
import { type ReactNode, useState } from "react";
import { useByClock } from "../api/clock.ts";
import { useFilters } from "../api/filters.ts";
import { PACE, useLive } from "../api/live.ts";
import { request } from "../api/request.ts";
import { ActionDialog, type Fields } from "../components/action.tsx";
import { Badge } from "../components/badge.tsx";
import { Copyable } from "../components/copyable.tsx";
import { Field } from "../components/field.tsx";
import { Panel } from "../components/layout.tsx";
import { Empty } from "../components/notice.tsx";
import { PagedTable } from "../components/paged-table.tsx";
import type { Column } from "../components/table.tsx";
import { Ago } from "../components/time.tsx";
import { ROLES } from "../rules/vocabulary.ts";
import { dated } from "../rules/words.ts";

function Revoke({ id, name }: TokenView): ReactNode {
  const act = async (): Promise<string> => {
    await request(`tokens/${encodeURIComponent(id)}`, { method: "DELETE" });
    return `Revoked ${name}.`;
  };
  return (
    <ActionDialog opener="Revoke…" title={`Revoke ${name}?`} confirm="Revoke" act={act}>
      <p>
        It stops working at once, and whoever logged in with it is logged out. This cannot be
        undone.
      </p>
    </ActionDialog>
  );
}

function State({ revokedAt, expiresAt }: TokenView): ReactNode {
  const hasExpired = useByClock((nowMs) => !!expiresAt && Date.parse(expiresAt) < nowMs);
  return <Badge state={revokedAt ? "revoked" : hasExpired ? "expired" : "active"} />;
}

const COLUMNS: Column<TokenView>[] = [
  { head: "Name", kind: "main", cell: ({ name }) => <span className="strong">{name}</span> },
  {
    head: "Role",
    kind: "bare",
    cell: ({ role, sandboxes }) => (sandboxes ? `${role} for ${sandboxes}` : role),
  },
  {
    head: "State",
    kind: "bare",
    cell: (token) => <State {...token} />,
  },
  { head: "Made", cell: ({ createdAt }) => <Ago at={createdAt} /> },
  { head: "Expires", cell: ({ expiresAt }) => (expiresAt ? dated(expiresAt) : "never") },
  { head: "Last used", cell: ({ lastUsedAt }) => <Ago at={lastUsedAt} /> },
  { head: "Revoke", kind: "action", cell: (token) => !token.revokedAt && <Revoke {...token} /> },
];

export function TokenPanel(): ReactNode {
  const query = { cursor: useFilters().values.tokenCursor, limit: 25 };
  const tokens = useLive<Page<TokenView>>("tokens", query, PACE.slow);
  const [made, setMade] = useState<NewToken>();
  const make = async (fields: Fields): Promise<string> => {
    const body = Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
    setMade(await request<NewToken>("tokens", { method: "POST", body }));
    return `Made ${body.name}. Copy it now: it is shown only this once.`;
  };
  const maker = (
    <ActionDialog opener="New token…" title="Make a token" confirm="Make it" act={make}>
      <Field label="Name" hint="Who or what will use it. The log shows this name.">
        {(control) => (
          <input {...control} name="name" required autoComplete="off" spellCheck={false} />
        )}
      </Field>
      <Field label="Role">
        {(control) => (
          <select {...control} name="role">
            {[...ROLES, "runner"].map((role) => (
              <option key={role}>{role}</option>
            ))}
          </select>
        )}
      </Field>
      <Field label="Sandboxes" hint="Optional, for a runner: what it may upload, such as ci-*.">
        {(control) => <input {...control} name="sandboxes" autoComplete="off" spellCheck={false} />}
      </Field>
      <Field label="Last day" hint="Optional. The day ends in UTC.">
        {(control) => <input {...control} name="expiresAt" type="date" max="9999-12-31" />}
      </Field>
    </ActionDialog>
  );
  const empty = (
    <Empty title="No token is stored.">
      You came in with <code>FENCEWALK_TOKEN</code>. Make one for each person and each program.
    </Empty>
  );
  return (
    <Panel title="Stored tokens" tools={maker}>
      {made && (
        <div className="prose fresh">
          <p>
            <strong>Copy the token {made.name} now.</strong> It is shown only this once.
          </p>
          <Copyable text={made.token} what="token" />
        </div>
      )}
      <PagedTable
        live={tokens}
        label="Tokens"
        columns={COLUMNS}
        empty={empty}
        cursorName="tokenCursor"
      />
    </Panel>
  );
}
