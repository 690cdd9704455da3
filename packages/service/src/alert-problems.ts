import type { DestinationView } from "@fencewalk/core";

/** Several tries, so that one hiccup pages nobody. */
const FAILING_AFTER_MS = 30_000;

/** Why alerts do not reach a destination, if that is so. */
export function alertProblem(destination: DestinationView, now: Date): string | undefined {
  const { name, state, failingSince, lastError } = destination;
  if (state === "disabled") {
    return `The alert ${name} answered 410, and is sent nothing. Give it a new url, or replay its parked alerts.`;
  }
  if (!failingSince || now.getTime() - Date.parse(failingSince) < FAILING_AFTER_MS)
    return undefined;
  const remedy = destination.pending > 0 ? "try now" : "replay its parked alerts";
  return `The alert ${name} has been failing since ${failingSince.replace(/\.\d+/, "")} (${lastError}). Mend its receiver or its settings, and ${remedy} on the Deliveries page.`;
}
