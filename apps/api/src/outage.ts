import { errorCode } from "@fencewalk/core";
import { answers, type Service, writeFaultOf } from "@fencewalk/service";
import { Problem } from "./problem.ts";

const SUSPICION_MS = 3000;
/** Long enough for a ping that only waits its turn on a busy machine. */
const HANG_MS = 10_000;

/** The SQLSTATE classes of a server that is away or exhausted, and the driver's own codes. */
const OUTAGE_CODES = /^(08...|53...|57P..|CONNECT(ION)?_\w+|ECONN\w+|EPIPE|ETIMEDOUT)$/;

export function databaseRefuses(cause: string): Problem {
  return new Problem(503, cause, { headers: { "retry-after": "5" } });
}

export function databaseIsAway(): Problem {
  return databaseRefuses("The database does not answer.");
}

/** Gives the answer for an error that the database's state explains. The caller may have no token. */
export async function outageOf(service: Service, error: unknown): Promise<Problem | undefined> {
  const [fault, isThere] = await Promise.all([writeFaultOf(service), answers(service.store)]);
  if (fault) return databaseRefuses(`${fault.summary} The service's log says what to do.`);
  return OUTAGE_CODES.test(errorCode(error)) || !isThere ? databaseIsAway() : undefined;
}

/** A database that hangs fails no query. Slow work is left alone as long as a ping gets through. */
export function unlessDatabaseHangs<T>({ store }: Service, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const watch = setInterval(async () => {
      if (await answers(store, HANG_MS)) return;
      clearInterval(watch);
      reject(databaseIsAway());
    }, SUSPICION_MS).unref();
    work.then(resolve, reject).finally(() => clearInterval(watch));
  });
}
