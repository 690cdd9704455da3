import type { ProbeView } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useFilters } from "../api/filters.ts";
import { useCatalogue } from "../api/shared.ts";
import { SeverityMark } from "../components/badge.tsx";
import { SearchBox, SelectFilter } from "../components/filter-bar.tsx";
import { PageHead, Panel } from "../components/layout.tsx";
import { probePath } from "../components/links.tsx";
import { Loaded } from "../components/loaded.tsx";
import { Empty } from "../components/notice.tsx";
import { FAMILIES, SEVERITIES } from "../rules/vocabulary.ts";
import { capitalised, counted, matches } from "../rules/words.ts";

function Catalogue({ probes }: { probes: ProbeView[] }): ReactNode {
  if (probes.length === 0) {
    return (
      <div className="panel">
        <Empty title="No probe matches.">
          <Link href="/probes">Clear the filters</Link>
        </Empty>
      </div>
    );
  }
  return FAMILIES.map((family) => {
    const own = probes.filter((probe) => probe.family === family);
    const count = <span className="quiet">{counted(own.length, "probe")}</span>;
    return (
      own.length > 0 && (
        <Panel key={family} title={capitalised(family)} tools={count}>
          <ul className="rows">
            {own.map(({ id, title, severity, tries }) => (
              <li key={id} className="entry">
                <SeverityMark severity={severity} />
                <div>
                  <p>
                    <Link className="title" href={probePath(id)}>
                      {title}
                    </Link>
                  </p>
                  <p className="quiet">{tries}</p>
                </div>
                <code className="remark quiet">{id}</code>
              </li>
            ))}
          </ul>
        </Panel>
      )
    );
  });
}

export function ProbesPage(): ReactNode {
  const { q = "", family, severity } = useFilters().values;
  const isWanted = (probe: ProbeView): boolean =>
    (!family || probe.family === family) &&
    (!severity || probe.severity === severity) &&
    matches(q, [
      probe.id,
      probe.title,
      probe.tries,
      probe.matters,
      probe.fix,
      probe.severity,
      probe.attack ?? "",
    ]);
  return (
    <>
      <PageHead title="Probes">
        Each shows that a door is open, and never walks through it.
      </PageHead>
      <search className="controls">
        <SearchBox label="Search probes" />
        <SelectFilter name="family" label="Family" options={[["", "Any family"], ...FAMILIES]} />
        <SelectFilter
          name="severity"
          label="Severity"
          options={[["", "Any severity"], ...SEVERITIES]}
        />
      </search>
      <Loaded live={useCatalogue()}>
        {(probes) => <Catalogue probes={probes.filter(isWanted)} />}
      </Loaded>
    </>
  );
}
