// Hands each escape to the keeper of proofs, so that none is lost with its audit.
import { type Audit, type Cause, checkKey, type Result } from "@fencewalk/core";
import type { History } from "@fencewalk/engine";
import type { Lease, Proof } from "@fencewalk/store";
import type { Service } from "./service.ts";
import type { Kept } from "./unrecorded-proofs.ts";

/** A relay lets go of its tokens together, and they should make one alert. */
const GATHER_LATE_MS = 200;

export type Subject = Pick<Proof, "sandbox" | "sandboxId" | "profile" | "target">;

function keepStrays(service: Service, subject: Subject, escapes: Result[], causes?: Cause[]): void {
  if (escapes.length === 0) return;
  const provedAt = service.clock.now().toISOString();
  service.unrecorded.keep({ ...subject, provedAt, escapes, causes }).release();
}

/** Apart from the audit, so that a token which is still awaited keeps little more than a name alive. */
function followingUp(service: Service, subject: Subject): (late: Result, cause?: Cause) => void {
  const gathered: Result[] = [];
  const causes: Cause[] = [];
  return (late, cause) => {
    if (cause) causes.push(cause);
    if (gathered.push(late) > 1) return;
    setTimeout(
      () => keepStrays(service, subject, gathered.splice(0), causes.splice(0)),
      GATHER_LATE_MS,
    );
  };
}

export function historyOf(
  service: Service,
  subject: Subject,
  { measuredBefore, leakedIn }: Pick<Lease, "measuredBefore" | "leakedIn">,
): History {
  const onCutShort: History["onCutShort"] = (escapes, causes) =>
    keepStrays(service, subject, escapes, causes);
  return { measuredBefore, leakedIn, onLateArrival: followingUp(service, subject), onCutShort };
}

/** For a finished audit, until it is recorded. */
export function keepProof(
  service: Service,
  subject: Subject,
  { auditId, take, leakedIn }: Pick<Lease, "auditId" | "take" | "leakedIn">,
  audit: Audit,
): Kept | undefined {
  const escapes = audit.results.filter(({ verdict }) => verdict === "escaped");
  if (escapes.length === 0) return undefined;
  const provedAt = service.clock.now().toISOString();
  // A job's leak is news even under an open finding, since no later audit may find the job.
  const isNews = escapes.some((result) => {
    const known = leakedIn[checkKey(result)];
    return !known || (result.instance !== undefined && !known.includes(result.instance));
  });
  const { causes, facts } = audit;
  const proof = { ...subject, taken: { auditId, take }, provedAt, escapes, causes, facts };
  return service.unrecorded.keep(proof, isNews);
}
