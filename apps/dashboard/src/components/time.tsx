import type { ReactNode } from "react";
import { useByClock } from "../api/clock.ts";
import { ago, calmDuration, dated } from "../rules/words.ts";

function Time({ at, tell }: { at: string; tell: (nowMs: number) => string }): ReactNode {
  return (
    <time dateTime={at} title={dated(at)}>
      {useByClock(tell)}
    </time>
  );
}

export function Ago({ at }: { at: string | null }): ReactNode {
  return at ? <Time at={at} tell={(nowMs) => ago(at, nowMs)} /> : "never";
}

export function Due({ at }: { at: string }): ReactNode {
  const tell = (nowMs: number): string => {
    const leftMs = Date.parse(at) - nowMs;
    if (Math.abs(leftMs) < 3000) return "now";
    return leftMs > 0 ? `in ${calmDuration(leftMs)}` : `${calmDuration(-leftMs)} overdue`;
  };
  return <Time at={at} tell={tell} />;
}

export function Moment({ at }: { at: string }): ReactNode {
  return (
    <>
      <Ago at={at} /> <span className="quiet aside">{dated(at)}</span>
    </>
  );
}
