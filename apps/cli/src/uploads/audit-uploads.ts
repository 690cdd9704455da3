// `audit --upload`: keeps each audit as it ends, then sends all that waits and says what became of it.
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { type Audit, firstFew, UsageError } from "@fencewalk/core";
import type { Upload, UploadSettings } from "@fencewalk/core/views";
import type { Auditor } from "@fencewalk/engine";
import { counted } from "../counted.ts";
import { groups } from "../groups.ts";
import type { Recorder } from "../run-audits.ts";
import { afterAudit, afterEscapes, historyOf } from "../runner/past.ts";
import { PastFiles } from "../runner/past-files.ts";
import { textForLog } from "../runner-commands.ts";
import type { Scope } from "../set-up/scope.ts";
import { auditUpload, escapesUpload, settingsOf } from "./bodies.ts";
import type { Entry } from "./entries.ts";
import { configuredServer, type Outcome } from "./server.ts";
import { Spool } from "./spool.ts";
import { steadyName } from "./steady-name.ts";
import { StrayEscapes, type Strays } from "./stray-escapes.ts";
import { Uploader } from "./uploader.ts";
import { withLate } from "./with-late.ts";

/** A CI machine is thrown away with its disk, so a brief outage is waited out. */
const RETRY_MS = 8000;
const MAX_SENDING_MS = 60_000;
const LOOK_GAP_MS = 200;

function say(line: string): void {
  process.stderr.write(textForLog(`${line}\n`));
}

function namesOf(entries: readonly Entry[]): string {
  return firstFew([...new Set(entries.map(({ sandbox }) => sandbox))], 5);
}

function nameFor(scope: Scope, given: string | undefined): string | undefined {
  if ("wayIn" in scope) return given ?? steadyName(scope, process.env, hostname());
  if (given === undefined) return undefined;
  throw new UsageError(
    "--upload-as is for a sandbox that a flag or a command names.\n  Use --upload. A config's sandboxes keep their names, which may hold a ${VARIABLE}.",
  );
}

/** They are for the service alone. */
function withoutSamples(audit: Audit): Audit {
  return { ...audit, results: audit.results.map(({ samples: _, ...result }) => result) };
}

interface Tried {
  entry: Entry;
  outcome: Outcome;
  file?: string;
}

export class AuditUploads {
  private readonly server = configuredServer();
  private readonly name: string | undefined;
  private readonly strays = new StrayEscapes();
  private readonly deadline = new AbortController();
  private spool: Spool | undefined;
  /** By the name in the report. */
  private readonly late = new Map<string, Strays & Pick<UploadSettings, "accept">>();
  /** This run's, by id. */
  private readonly own = new Map<string, { entry: Entry; upload: Upload }>();
  /** The last try at each, by id. */
  private readonly tried = new Map<string, Tried>();

  /** Make it before the audit, since it throws a UsageError if nothing could be uploaded. */
  constructor(scope: Scope, name?: string) {
    this.name = nameFor(scope, name);
  }

  readonly record: Recorder = async (auditor, sandbox, audit) => {
    const [name, settings] = [this.name ?? sandbox.name, settingsOf(sandbox, auditor.config)];
    const keep = (upload: Upload): void => this.keep(upload, auditor);
    const pasts = new PastFiles(this.server.folderIn(auditor.stateFolder), {
      warn: ({ file }, message) => say(`${name}: ${message}. See ${file}`),
    });
    const listeners = this.strays.listeners((found) => {
      pasts.change(name, (past) => afterEscapes(past, found.escapes, new Date()));
      keep(escapesUpload(name, found, settings));
      const { escapes = [], causes = [] } = this.late.get(sandbox.name) ?? {};
      this.late.set(sandbox.name, {
        escapes: [...escapes, ...found.escapes],
        causes: [...causes, ...found.causes],
        accept: settings.accept,
      });
    });
    const finished = await audit({ ...historyOf(pasts.of(name)), ...listeners, isOneOff: true });
    pasts.change(name, (past) => afterAudit(past, finished, sandbox.resolveAfter));
    keep(auditUpload({ ...finished, sandbox: name }, settings));
    return withoutSamples(finished);
  };

  /** With the escapes whose tokens came while other audits ran. Call it once the witnesses are closed. */
  withLateEscapes(audits: readonly Audit[]): Audit[] {
    this.strays.flush();
    return audits.map((audit) => {
      const late = this.late.get(audit.sandbox);
      return late ? withLate(audit, late, late.accept ?? [], new Date()) : audit;
    });
  }

  /** Says whether the server has all of this run's. After the signal, it only says what is kept. */
  async send(stop: AbortSignal): Promise<boolean> {
    this.strays.flush();
    const { spool, own, tried } = this;
    if (!spool) return true;
    const signal = AbortSignal.any([stop, this.deadline.signal]);
    setTimeout(() => this.deadline.abort(), MAX_SENDING_MS).unref();
    const uploader = new Uploader(spool, this.server, (entry, outcome, file) => {
      tried.set(entry.id, { entry, outcome, file });
    });
    const startedMs = performance.now();
    const isWorthWaiting = ({ id, sandbox }: Entry): boolean => {
      const { mayPass = false, retryAfterMs } = uploader.obstacleTo(sandbox) ?? {};
      return own.has(id) && mayPass && (!!retryAfterMs || performance.now() - startedMs < RETRY_MS);
    };
    await uploader.sendDue(signal);
    while (!signal.aborted && spool.list().some(isWorthWaiting)) {
      await sleep(LOOK_GAP_MS);
      await uploader.sendDue(signal);
    }
    const waiting = spool.list();
    for (const [id, { entry, upload }] of own) {
      if (tried.has(id) && tried.get(id)?.outcome.result !== "failed") continue;
      if (signal.aborted || waiting.some((each) => each.id === id)) continue;
      // Another process took it from the folder. Only the server knows what became of it.
      tried.set(id, { entry, outcome: await this.server.send(upload, signal) });
    }
    this.tell(spool, waiting, uploader);
    return [...own.keys()].every((id) => tried.get(id)?.outcome.result === "recorded");
  }

  private keep(upload: Upload, { stateFolder }: Auditor): void {
    this.spool ??= new Spool(this.server.folderIn(stateFolder), (dropped) =>
      say(
        `Dropped ${counted(dropped.length, "older result")}, since too many wait for the server.`,
      ),
    );
    const entry = this.spool.add(upload);
    this.own.set(upload.id, { entry, upload });
  }

  private tell(spool: Spool, waiting: Entry[], uploader: Uploader): void {
    const { own, tried, server } = this;
    const recorded = [...tried.values()].filter(({ outcome }) => outcome.result === "recorded");
    const ownRecorded = recorded.filter(({ entry }) => own.has(entry.id));
    if (ownRecorded.length > 0) {
      say(`Uploaded ${namesOf(ownRecorded.map(({ entry }) => entry))} to ${server.address}`);
    }
    const earlier = recorded.length - ownRecorded.length;
    if (earlier > 0) say(`Uploaded ${counted(earlier, "more result")} that had waited.`);
    for (const { entry, outcome, file } of tried.values()) {
      if (outcome.result !== "refused") continue;
      const kept = file ? `\n  It is set aside in ${file}` : "";
      say(`A result of ${entry.sandbox} was refused for good. ${outcome.cause}${kept}`);
    }
    const unsent = [...own.values()]
      .map(({ entry }) => entry)
      .filter(({ id }) => (tried.get(id)?.outcome.result ?? "failed") === "failed");
    const causeOf = ({ sandbox }: Entry): string =>
      uploader.obstacleTo(sandbox)?.cause ?? "There was no time to try.";
    for (const entries of groups(unsent, causeOf)) {
      say(`Could not upload ${namesOf(entries)} to ${server.address}\n  ${causeOf(entries[0])}`);
    }
    const lost = spool.inMemoryOnly().length;
    if (lost > 0) {
      const cause = `${spool.folder} cannot be written (${spool.writeFault})`;
      say(`${counted(lost, "result")} cannot be kept, since ${cause}.`);
    }
    if (waiting.length > lost) {
      say(
        `The next run will send ${counted(waiting.length - lost, "result")} from ${spool.folder}`,
      );
    }
  }
}
