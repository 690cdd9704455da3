import type { ChangeSet, Page } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useFilters } from "../api/filters.ts";
import { PACE, useLive } from "../api/live.ts";
import { hasStatus } from "../api/request.ts";
import { ChangeTable } from "../components/changes.tsx";
import { ChipFilter, SearchBox } from "../components/filter-bar.tsx";
import { PageHead } from "../components/layout.tsx";
import { Loaded } from "../components/loaded.tsx";
import { Empty } from "../components/notice.tsx";
import { Pager } from "../components/pager.tsx";

export function ChangesPage(): ReactNode {
  const { values, pick } = useFilters();
  const isSearched = Boolean(values.q);
  const query = { ...pick("q", "sandbox", "cursor"), limit: 50 };
  const changes = useLive<Page<ChangeSet>>("changes", query, PACE.slow);
  const clear = <Link href="/changes">Clear the filters</Link>;
  return (
    <>
      <PageHead title="Changes">
        How each sandbox’s set-up differed from one audit to the next, whether or not a door opened.
      </PageHead>
      <search className="controls">
        <SearchBox label="Search changes" />
        <ChipFilter name="sandbox" />
      </search>
      <div className="panel">
        {hasStatus(changes.error, 404) ? (
          <Empty title="There is no sandbox of that name.">{clear}</Empty>
        ) : (
          <Loaded live={changes}>
            {({ items, next }) => (
              <>
                {items.length === 0 && isSearched ? (
                  <Empty title="No change matches.">{clear}</Empty>
                ) : (
                  <ChangeTable sets={items} />
                )}
                <Pager next={next} />
              </>
            )}
          </Loaded>
        )}
      </div>
    </>
  );
}
