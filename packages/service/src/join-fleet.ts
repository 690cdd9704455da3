import { UsageError } from "@fencewalk/core";
import { adoptConfig, renewChangedSandboxes } from "./adopt-config.ts";
import { attempt } from "./attempt.ts";
import { lookAtWitnesses, reportIn, signOff } from "./presence.ts";
import { repeat } from "./repeat.ts";
import type { Service } from "./service.ts";

const REPORT_EVERY_MS = 5000;

export interface Membership {
  /** Resolves if the schema turns out to be newer than this process knows. */
  outdated: Promise<UsageError>;
  /** Reports now, rather than at the next turn. */
  report(): Promise<void>;
  leave(): Promise<void>;
}

async function begin(service: Service): Promise<void> {
  const { identity, store, clock, isEmbedded } = service;
  await clock.setBy(service.checkIn);
  // The folder's lock shows that no other process is alive.
  if (isEmbedded) await store.forgetProcesses(clock.now());
  // A scheduler may be the first of many to start, and the only one with an old file.
  const mayReturn = identity.is("worker") ? "unopposed" : "never";
  if (identity.is("scheduler")) await adoptConfig(service, mayReturn);
  await renewChangedSandboxes(service);
  await reportIn(service);
}

/** Takes up this process's config, and keeps the database told of it until it leaves. */
export async function joinFleet(service: Service): Promise<Membership> {
  await begin(service);
  const leaving = new AbortController();
  let refuse = (_: UsageError): void => {};
  const outdated = new Promise<UsageError>((resolve) => {
    refuse = resolve;
  });
  let reporting = Promise.resolve();
  const report = (): Promise<void> => {
    reporting = reporting.then(() =>
      attempt(service, "report in", async () => {
        if (leaving.signal.aborted) return;
        await reportIn(service).catch((error) => {
          if (!(error instanceof UsageError)) throw error;
          refuse(error);
        });
      }),
    );
    return reporting;
  };
  const troubles = (): string =>
    JSON.stringify(service.identity.witnesses.map((each) => each.trouble));
  // Apart from the reports, which a witness that hangs must not hold up.
  const look = async (): Promise<void> => {
    const before = troubles();
    await attempt(service, "look at the witnesses", () => lookAtWitnesses(service));
    if (troubles() !== before) await report();
  };
  void repeat(report, REPORT_EVERY_MS, leaving.signal);
  // So that the log tells of a full disk, though nobody asks.
  void repeat(async () => void (await service.writes.findFault()), REPORT_EVERY_MS, leaving.signal);
  if (service.identity.is("worker")) void repeat(look, REPORT_EVERY_MS, leaving.signal);
  return {
    outdated,
    report,
    leave: async () => {
      leaving.abort();
      await reporting;
      await attempt(service, "sign off", () => signOff(service));
    },
  };
}
