import type { DeliveryView, DestinationView, EventType, Page } from "@fencewalk/core/views";
import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import { useFilters } from "../api/filters.ts";
import { useLive } from "../api/live.ts";
import { type Query, request, withQuery } from "../api/request.ts";
import { ActionButton, Only } from "../components/action.tsx";
import { Badge } from "../components/badge.tsx";
import { ChipFilter, TabFilter } from "../components/filter-bar.tsx";
import { PageHead, Panel } from "../components/layout.tsx";
import { SandboxLink } from "../components/links.tsx";
import { Loaded } from "../components/loaded.tsx";
import { Empty } from "../components/notice.tsx";
import { PagedTable } from "../components/paged-table.tsx";
import { type Column, Table } from "../components/table.tsx";
import { Ago, Due } from "../components/time.tsx";
import { counted, figure } from "../rules/words.ts";

const EVENTS: Record<EventType, string> = {
  "findings.opened": "Findings opened",
  "findings.resolved": "Findings resolved",
  "findings.accepted": "Findings accepted",
  "sandbox.blind": "Went blind",
  "sandbox.restored": "No longer blind",
};

const MAX_LINKS = 5;

const WAITS: Record<NonNullable<DeliveryView["waitsFor"]>, (due: ReactNode) => ReactNode> = {
  answer: () => "Being sent.",
  "earlier-alert": () => "Waits behind an earlier alert.",
  receiver: (due) => <>The receiver asked for a pause, which ends {due}.</>,
  retry: (due) => <>Next try {due}.</>,
  turn: () => "Waits for its turn.",
};

type Counts = Partial<Record<"replayed" | "pending", number>>;

function Act(props: { path: string; query?: Query; children: ReactNode }): ReactNode {
  const { path, query = {}, children } = props;
  const act = async (): Promise<string> => {
    const { replayed, pending } = await request<Counts>(path, { method: "POST", query });
    return `${counted(replayed ?? pending ?? 0, "alert is", "alerts are")} on the way again.`;
  };
  return (
    <Only to="operator">
      <ActionButton act={act}>{children}</ActionButton>
    </Only>
  );
}

function FindingLinks({ findingIds, sandbox }: DeliveryView): ReactNode {
  const rest = findingIds.length - MAX_LINKS;
  return (
    <>
      {findingIds.slice(0, MAX_LINKS).map((id) => (
        <Fragment key={id}>
          {" "}
          <Link href={`/findings/${id}`}>#{id}</Link>
        </Fragment>
      ))}{" "}
      {rest > 0 && (
        <Link href={withQuery("/findings", { sandbox, state: "all" })}>and {rest} more</Link>
      )}
    </>
  );
}

function Outcome(delivery: DeliveryView): ReactNode {
  const { type, attempts, lastOutcome, nextAttemptAt, state, waitsFor } = delivery;
  const tries = [attempts > 0 && counted(attempts, "try", "tries"), lastOutcome].filter(Boolean);
  return (
    <>
      <span className="strong">{EVENTS[type]}</span>
      <FindingLinks {...delivery} />
      {(state !== "delivered" || attempts > 1) && tries.length > 0 && (
        <span className="quiet aside">{tries.join(": ")}</span>
      )}
      {waitsFor && nextAttemptAt && (
        <span className="quiet aside">{WAITS[waitsFor](<Due at={nextAttemptAt} />)}</span>
      )}
    </>
  );
}

function Destination({ name, failingSince, lastError }: DestinationView): ReactNode {
  return (
    <>
      <Link href={withQuery("/deliveries", { destination: name })}>{name}</Link>
      {failingSince && (
        <span className="quiet aside">
          Began to fail <Ago at={failingSince} />: {lastError}
        </span>
      )}
    </>
  );
}

function Remedies({ name, state, pending, parked }: DestinationView): ReactNode {
  const query = { destination: name };
  return (
    <span className="controls">
      {state === "failing" && pending > 0 && (
        <Act path="deliveries/retry" query={query}>
          Try now
        </Act>
      )}
      {parked > 0 && (
        <Act path="deliveries/replay" query={query}>
          Replay {figure(parked)} parked
        </Act>
      )}
    </span>
  );
}

const DESTINATIONS: Column<DestinationView>[] = [
  { head: "Name", kind: "main", cell: (destination) => <Destination {...destination} /> },
  { head: "Type", kind: "bare", cell: ({ type }) => type },
  { head: "State", kind: "bare", cell: ({ state }) => <Badge state={state} /> },
  { head: "Pending", cell: ({ pending }) => figure(pending) },
  { head: "Parked", cell: ({ parked }) => figure(parked) },
  { head: "Actions", kind: "action", cell: (destination) => <Remedies {...destination} /> },
];

const DELIVERIES: Column<DeliveryView>[] = [
  { head: "State", kind: "bare", cell: ({ state }) => <Badge state={state} /> },
  { head: "Alert", kind: "main", cell: (delivery) => <Outcome {...delivery} /> },
  { head: "Sandbox", kind: "text", cell: ({ sandbox }) => <SandboxLink name={sandbox} /> },
  { head: "To", cell: ({ destination }) => destination },
  { head: "Made", cell: ({ createdAt }) => <Ago at={createdAt} /> },
  {
    head: "Replay",
    kind: "action",
    cell: ({ id, state }) =>
      ["delivered", "parked"].includes(state) && <Act path={`deliveries/${id}/replay`}>Replay</Act>,
  },
];

export function DeliveriesPage(): ReactNode {
  const query = { ...useFilters().pick("state", "destination", "sandbox", "cursor"), limit: 25 };
  const destinations = useLive<Page<DestinationView>>("destinations");
  const deliveries = useLive<Page<DeliveryView>>("deliveries", query);
  const nobody = (
    <Empty title="Nobody is alerted.">
      Add a webhook, Slack or PagerDuty under <code>alerts</code> in the config.
    </Empty>
  );
  const none = (
    <Empty title="There is no such alert.">
      One is sent when a finding opens or resolves, or a sandbox goes blind.
    </Empty>
  );
  const filters = (
    <>
      <ChipFilter name="destination" />
      <ChipFilter name="sandbox" />
      <TabFilter
        name="state"
        label="State"
        options={[["", "All"], "pending", "parked", "delivered", "dropped"]}
      />
    </>
  );
  return (
    <>
      <PageHead
        title="Deliveries"
        actions={
          <Only to="operator" otherwise="replay an alert">
            {null}
          </Only>
        }
      >
        An alert is tried until it is delivered. One that the receiver refuses is parked.
      </PageHead>
      <Panel title="Destinations">
        <Loaded live={destinations}>
          {({ items }) => (
            <Table
              label="Destinations"
              rows={items}
              keyOf={({ name }) => name}
              columns={DESTINATIONS}
              empty={nobody}
            />
          )}
        </Loaded>
      </Panel>
      <Panel title="Alerts" tools={filters}>
        <PagedTable live={deliveries} label="Alerts" columns={DELIVERIES} empty={none} />
      </Panel>
    </>
  );
}
