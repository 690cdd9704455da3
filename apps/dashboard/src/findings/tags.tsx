import type { FindingView } from "@fencewalk/core/views";
import type { ReactNode } from "react";
import { findingState } from "../rules/states.ts";

export function FindingTags({ findings }: { findings: readonly FindingView[] }): ReactNode {
  const isUrgent = findings.some((finding) => findingState(finding) === "open");
  const isClosing = findings.every(
    ({ state, containedStreak, leakedIn }) =>
      state === "open" && containedStreak > 0 && leakedIn.length === 0,
  );
  return (
    <>
      {" "}
      {findings.some(({ regression }) => regression) && (
        <span className={isUrgent ? "tag bad" : "tag"} title="This check was once contained.">
          Regression
        </span>
      )}
      {findings.some(({ flapping }) => flapping) && (
        <span className="tag warn" title="It keeps reopening.">
          Flapping
        </span>
      )}
      {isClosing && (
        <span className="tag" title="The last audit did not get through. More must agree.">
          Closing
        </span>
      )}
    </>
  );
}
