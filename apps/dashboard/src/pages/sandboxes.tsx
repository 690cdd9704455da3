import { CURRENT_STATES } from "@fencewalk/core/states";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useFilters } from "../api/filters.ts";
import { useOverview } from "../api/shared.ts";
import { Only } from "../components/action.tsx";
import { ChipFilter, type Option, SearchBox, SelectFilter } from "../components/filter-bar.tsx";
import { PageHead } from "../components/layout.tsx";
import { Loaded } from "../components/loaded.tsx";
import { Empty } from "../components/notice.tsx";
import { Pager } from "../components/pager.tsx";
import { lookOf } from "../rules/states.ts";
import { FAMILIES } from "../rules/vocabulary.ts";
import { figure, sandboxCount } from "../rules/words.ts";
import { NoSandboxes, SandboxGrid } from "../sandboxes/grid.tsx";
import { useFleetRange, useListing } from "../sandboxes/listing.ts";
import { Legend } from "../timeline/lane.tsx";
import { type Range, RangePicker } from "../timeline/range.tsx";

/** Only a family can be skipped. */
const STATES = CURRENT_STATES.filter((each) => each !== "skipped");
// The filter Blind, beside this one, also finds those that have a worse state.
const STATE_OPTIONS: Option[] = [
  ["", "Any state"],
  ...STATES.filter((each) => each !== "blind").map((each): Option => [each, lookOf(each).word]),
];
const FAMILY_OPTIONS: Option[] = [
  ["", "As a whole"],
  ...FAMILIES.map((each): Option => [each, `In ${each}`]),
];
const PAUSED: Option[] = [
  ["", "Paused or not"],
  ["true", "Paused"],
  ["false", "Not paused"],
];
const BLIND: Option[] = [
  ["", "Blind or not"],
  ["true", "Blind"],
  ["false", "Not blind"],
];

function List({ range }: { range: Range }): ReactNode {
  const { values, pick } = useFilters();
  const filters = pick("q", "state", "status", "family", "blind", "paused", "profile");
  const { sandboxes, drift, isRanked } = useListing(
    { filters, cursor: values.cursor, limit: 50 },
    range,
  );
  const noMatch = (
    <Empty title="No sandbox matches.">
      <Link href="/sandboxes">Clear the filters</Link>
    </Empty>
  );
  return (
    <Loaded live={sandboxes}>
      {({ items, next }) => {
        if (items.length === 0) return Object.values(values).length > 0 ? noMatch : <NoSandboxes />;
        return (
          <>
            <SandboxGrid sandboxes={items} drift={drift} />
            <div className="panel-foot">
              <Legend without="skipped" />
              {isRanked && <p>Those that need action come first.</p>}
            </div>
            <Pager next={next} />
          </>
        );
      }}
    </Loaded>
  );
}

export function SandboxesPage(): ReactNode {
  const { values } = useFilters();
  const range = useFleetRange();
  const counts = useOverview().data?.sandboxes;
  const { retired = 0 } = counts?.byState ?? {};
  const parts = STATES.flatMap((state) =>
    counts?.byState[state] && state !== "retired"
      ? `${figure(counts.byState[state])}\u00a0${lookOf(state).word.toLowerCase()}`
      : [],
  );
  const register = (
    <Only to="operator">
      <Link className="button" href="/register">
        Register a sandbox
      </Link>
    </Only>
  );
  return (
    <>
      <PageHead title="Sandboxes" actions={register}>
        {counts && counts.total > 0 && `${sandboxCount(counts.total)}: ${parts.join(", ")}. `}
        {retired > 0 && <Link href="/sandboxes?state=retired">{figure(retired)}&nbsp;retired</Link>}
      </PageHead>
      <search className="controls">
        <SearchBox label="Search sandboxes" />
        <SelectFilter name="state" label="State" options={STATE_OPTIONS} />
        {(values.state || values.status) && (
          <SelectFilter name="family" label="Family" options={FAMILY_OPTIONS} />
        )}
        <SelectFilter name="blind" label="Blindness" options={BLIND} />
        <SelectFilter name="paused" label="Pausing" options={PAUSED} />
        <ChipFilter name="status" />
        <ChipFilter name="profile" />
        <RangePicker />
      </search>
      <div className="panel">
        {range ? <List range={range} /> : <p className="loading">Loading…</p>}
      </div>
    </>
  );
}
