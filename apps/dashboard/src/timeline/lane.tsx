import { LANE_STATES, type LaneState } from "@fencewalk/core/states";
import { type ReactNode, useContext, useMemo } from "react";
import { Badge, DoubtContext } from "../components/badge.tsx";
import { type Axis, type Span, segmentNear, segmentsOf, shareOf } from "../rules/segments.ts";
import { lookOf } from "../rules/states.ts";
import { datedRange, duration } from "../rules/words.ts";
import { Scrubber, type Stop } from "./scrubber.tsx";
import { percent } from "./time-axis.tsx";

const MIXED = "The worst state in this stretch is shown. Zoom in for exact times.";
const GAP = "Nothing is known of this time.";
const OPEN = "No escape was seen, but the fix of an open finding was not yet confirmed.";

interface Props {
  label: string;
  spans: readonly Span[];
  axis: Axis;
  isTabStop: boolean;
  onOpen?: (() => void) | undefined;
  onZoom?: (segment: Axis) => void;
}

/** The states of one thing over time. */
export function Lane({ label, spans, axis, isTabStop, onOpen, onZoom }: Props): ReactNode {
  const segments = useMemo(() => segmentsOf(spans, axis), [spans, axis]);
  const isDoubted = useContext(DoubtContext);
  const stop = (index: number): Stop => {
    const { state = "gap", fromMs = 0, toMs = 0, mixed, reason } = segments[index] ?? {};
    const [length, when] = [duration(toMs - fromMs), datedRange(fromMs, toMs)];
    const notes = [
      state === "open" && OPEN,
      state === "gap" && !mixed ? GAP : reason,
      mixed && MIXED,
    ]
      .filter(Boolean)
      .join(" ");
    return {
      share: shareOf((fromMs + toMs) / 2, axis),
      text: `${lookOf(state, isDoubted).word}, ${length}, ${when}. ${notes}`,
      details: (
        <>
          <p>
            <Badge state={state} /> for {mixed && "up to"} {length}
          </p>
          <p className="quiet">{when}</p>
          {notes && <p>{notes}</p>}
        </>
      ),
    };
  };
  return (
    <Scrubber
      label={label}
      className="lane"
      count={segments.length}
      stop={stop}
      indexAt={(share, reach) => segmentNear(segments, axis, share, reach)}
      isTabStop={isTabStop}
      onOpen={onOpen}
      onZoom={onZoom && ((index) => onZoom(segments[index] ?? axis))}
    >
      {(shown) =>
        segments.map(({ state, fromMs, toMs }, index) => {
          const [from, to] = [shareOf(fromMs, axis), shareOf(toMs, axis)];
          const style = { "--from": percent(from), width: percent(to - from) };
          const className = `span ${state} ${index === shown ? "shown" : ""}`;
          return <i key={index} className={className} style={style} />;
        })
      }
    </Scrubber>
  );
}

export function Legend({
  without,
  children,
}: {
  without?: LaneState;
  children?: ReactNode;
}): ReactNode {
  return (
    <ul className="legend" aria-label="Legend">
      {LANE_STATES.filter((state) => state !== without).map((state) => (
        <li key={state}>
          <span className="swatch">
            <i className={`span ${state}`} />
          </span>
          {lookOf(state).word}
        </li>
      ))}
      {children}
    </ul>
  );
}
