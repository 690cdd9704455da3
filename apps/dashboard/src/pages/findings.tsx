import type { FindingView, Page } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useFilters } from "../api/filters.ts";
import { useLive } from "../api/live.ts";
import { ExportButtons } from "../components/export-buttons.tsx";
import {
  ChipFilter,
  type Option,
  SearchBox,
  SelectFilter,
  TabFilter,
} from "../components/filter-bar.tsx";
import { PageHead } from "../components/layout.tsx";
import { Loaded } from "../components/loaded.tsx";
import { Empty } from "../components/notice.tsx";
import { Pager } from "../components/pager.tsx";
import { FindingTable } from "../findings/table.tsx";
import { FAMILIES, SEVERITIES } from "../rules/vocabulary.ts";

const ACCEPTED: Option[] = [
  ["", "Accepted or not"],
  ["false", "Not accepted"],
  ["true", "Accepted"],
];
const ORDERS: Option[] = [
  ["newest", "Newest first"],
  ["worst", "Worst first"],
];

export function FindingsPage(): ReactNode {
  const { values, pick } = useFilters();
  const filters = {
    ...pick("q", "sandbox", "family", "severity", "probe", "accepted", "order"),
    state: values.state === "all" ? undefined : (values.state ?? "open"),
  };
  const findings = useLive<Page<FindingView>>("findings", {
    ...filters,
    ...pick("cursor"),
    limit: 50,
  });
  const empty = (
    <Empty title={Object.keys(values).length > 0 ? "No finding matches." : "No finding is open."}>
      <Link href="/findings?state=all">Show all findings</Link>, resolved ones too.
    </Empty>
  );
  return (
    <>
      <PageHead title="Findings" actions={<ExportButtons of="findings" query={filters} />}>
        A finding is a check that escaped, from its first escape until it is contained again.
      </PageHead>
      <search className="controls">
        <SearchBox label="Search findings" />
        <TabFilter name="state" label="State" options={["open", "resolved", "all"]} />
        <SelectFilter
          name="severity"
          label="Severity"
          options={[["", "Any severity"], ...SEVERITIES]}
        />
        <SelectFilter name="family" label="Family" options={[["", "Any family"], ...FAMILIES]} />
        <SelectFilter name="accepted" label="Acceptance" options={ACCEPTED} />
        <SelectFilter name="order" label="Order" options={ORDERS} />
        <ChipFilter name="sandbox" />
        <ChipFilter name="probe" />
      </search>
      <div className="panel">
        <Loaded live={findings}>
          {({ items, next }) => (
            <>
              <FindingTable findings={items} empty={empty} />
              <Pager next={next} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
