import { EXPOSURE_KINDS, lengthText, shareText } from "@fencewalk/core/exposure-text";
import type { ExposurePage } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { capitalised } from "../rules/words.ts";

/** The spans of the timeline that each total is made of. */
const SPANS = {
  contained: ["contained"],
  open: ["escaped", "open"],
  accepted: ["accepted"],
  unmeasured: ["inconclusive", "gap"],
};

/** The lane of a whole sandbox, added up. */
export function Totals({ exposure }: { exposure: ExposurePage }): ReactNode {
  const [times] = exposure.items;
  const periodMs = Date.parse(exposure.to) - Date.parse(exposure.from);
  if (!times) return null;
  return (
    <ul className="legend totals" aria-label="Totals for this range">
      {EXPOSURE_KINDS.map((kind) => {
        const ms = times[`${kind}Ms`];
        const withFindingMs = kind === "unmeasured" ? times.unmeasured.findingOpenMs : 0;
        const withFinding =
          withFindingMs > 0 ? `, ${lengthText(withFindingMs)} with a finding open` : "";
        return (
          <li key={kind}>
            {SPANS[kind].map((span) => (
              <span key={span} className="swatch">
                <i className={`span ${span}`} />
              </span>
            ))}
            {capitalised(kind)}{" "}
            <span className={ms > 0 ? "share" : undefined}>{shareText(ms, periodMs)}</span>{" "}
            {ms > 0 && `(${lengthText(ms)}${withFinding})`}
          </li>
        );
      })}
    </ul>
  );
}
