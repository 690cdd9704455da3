import type { CheckTimeline, Family, TimelineView } from "@fencewalk/core/views";
import { type ReactNode, useMemo, useState } from "react";
import { Link, useLocation } from "wouter";
import { useProbes } from "../api/shared.ts";
import { Icon } from "../components/icon.tsx";
import { probePath } from "../components/links.tsx";
import { Empty } from "../components/notice.tsx";
import { type Axis, axisOf, overlay, wholeSpans } from "../rules/segments.ts";
import { FAMILIES } from "../rules/vocabulary.ts";
import { capitalised, counted, figure } from "../rules/words.ts";
import { ChangeLane, markersOf } from "./change-lane.tsx";
import { Lane, Legend } from "./lane.tsx";
import { percent, TimeAxis } from "./time-axis.tsx";

interface Shared {
  axis: Axis;
  onZoom(segment: Axis): void;
}

const hadFinding = ({ states }: CheckTimeline): boolean =>
  states.some(({ state }) => state === "escaped" || state === "open" || state === "accepted");

/** An outage makes every check inconclusive at once, and the family's own lane tells that. */
function needsLook(check: CheckTimeline, family: readonly CheckTimeline[]): boolean {
  const isUnsure = ({ states }: CheckTimeline): boolean => states.at(-1)?.state === "inconclusive";
  return hadFinding(check) || (isUnsure(check) && family.filter(isUnsure).length <= 5);
}

function CheckRow({ check, ...shared }: { check: CheckTimeline } & Shared): ReactNode {
  const [, navigate] = useLocation();
  const { probe, target, findingId } = check;
  const title = useProbes().title(probe);
  const href = findingId ? `/findings/${findingId}` : probePath(probe);
  return (
    <div className="row check">
      <div>
        <Link href={href} tabIndex={-1}>
          {title}
        </Link>{" "}
        <code className="quiet">{target}</code>
      </div>
      <Lane
        label={`${title}, ${target}`}
        spans={check.states}
        isTabStop={false}
        onOpen={() => navigate(href)}
        {...shared}
      />
    </div>
  );
}

function FamilyRows(props: { family: Family; checks: CheckTimeline[] } & Shared): ReactNode {
  const { family, checks, ...shared } = props;
  const [isOpen, setOpen] = useState(false);
  const spans = useMemo(() => overlay(checks.map(({ states }) => states)), [checks]);
  const loud = checks.filter((check) => needsLook(check, checks));
  const quiet = checks.filter((check) => !loud.includes(check));
  const toggle = (): void => setOpen(!isOpen);
  const folded = loud.length > 0 ? `${figure(quiet.length)} more` : counted(quiet.length, "check");
  return (
    <div className="family">
      <div className="row">
        <button type="button" className="fold" aria-expanded={isOpen} onClick={toggle}>
          <Icon shape="chevron" />
          <span className="strong">{capitalised(family)}</span>
          <span className="quiet">
            {isOpen || quiet.length === 0 ? counted(checks.length, "check") : folded}
          </span>
        </button>
        <Lane
          label={`All of ${family}`}
          spans={spans}
          isTabStop={false}
          onOpen={toggle}
          {...shared}
        />
      </div>
      {[...loud, ...(isOpen ? quiet : [])].map((check) => (
        <CheckRow key={`${check.probe} ${check.target}`} check={check} {...shared} />
      ))}
    </div>
  );
}

export function Timeline(props: { timeline: TimelineView } & Pick<Shared, "onZoom">): ReactNode {
  const { timeline, onZoom } = props;
  const axis = axisOf(timeline);
  const markers = markersOf(timeline.changes, axis);
  if (timeline.states.length + timeline.checks.length === 0) {
    return (
      <Empty title="No audit covers this time.">Choose a longer range, or audit it now.</Empty>
    );
  }
  const whole = wholeSpans(timeline.states, timeline.bucketMs !== null);
  return (
    <>
      <div className="timeline" data-lanes>
        <div className="guides" aria-hidden="true">
          <div>
            {markers.map(({ at, share }) => (
              <i key={at} style={{ left: percent(share) }} />
            ))}
          </div>
        </div>
        <div className="row axis">
          <div />
          <TimeAxis axis={axis} />
        </div>
        <div className="row whole">
          <div className="strong">Whole sandbox</div>
          <Lane label="Whole sandbox" spans={whole} axis={axis} isTabStop onZoom={onZoom} />
        </div>
        <div className="row whole">
          <div>
            Changes{timeline.changesTruncated && <span className="quiet"> (only the newest)</span>}
          </div>
          <ChangeLane markers={markers} />
        </div>
        {FAMILIES.map((family) => {
          const checks = timeline.checks.filter((check) => check.family === family);
          return (
            checks.length > 0 && <FamilyRows key={family} {...{ family, checks, axis, onZoom }} />
          );
        })}
      </div>
      <div className="panel-foot">
        <Legend>
          <li>
            <span className="swatch">
              <i className="marker" />
            </span>
            Change
          </li>
        </Legend>
        <p className="keys">
          Arrows move, <kbd>Enter</kbd> opens, <kbd>+</kbd> or a double click zooms
        </p>
      </div>
    </>
  );
}
