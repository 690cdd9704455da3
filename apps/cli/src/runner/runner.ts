// Audits a config's sandboxes on their schedules, and hands each result to the uploads.
import { setMaxListeners } from "node:events";
import {
  type Audit,
  errorMessage,
  type InstanceNews,
  type Log,
  type SandboxConfig,
  UsageError,
} from "@fencewalk/core";
import type { UploadSettings } from "@fencewalk/core/views";
import type { Auditor, History } from "@fencewalk/engine";
import pLimit, { type LimitFunction } from "p-limit";
import { auditUpload, escapesUpload, newsUpload, scheduledSettingsOf } from "../uploads/bodies.ts";
import type { Server } from "../uploads/server.ts";
import { StrayEscapes, type Strays } from "../uploads/stray-escapes.ts";
import { BackgroundUploads } from "./background-uploads.ts";
import { afterAudit, afterEscapes, historyOf } from "./past.ts";
import { PastFiles } from "./past-files.ts";
import { Timetable } from "./timetable.ts";

const TICK_MS = 250;
const MAX_EARLY_MS = 5000;
/** A watch goes back this far before its last news, for the jobs that were being audited then. */
const WATCH_OVERLAP_MS = 60_000;
/** After the grace time, for the last uploads. */
export const LAST_UPLOADS_MS = 10_000;

export interface RunnerOptions {
  auditor: Auditor;
  server: Server;
  log: Log;
  concurrency: number;
}

export class Runner {
  private auditor: Auditor;
  private readonly log: Log;
  private readonly limit: LimitFunction;
  private readonly uploads: BackgroundUploads;
  private readonly pasts: PastFiles;
  private readonly strays = new StrayEscapes();
  private readonly timetable = new Timetable();
  /** Scheduled audits that run or wait for their turn, by sandbox. */
  private readonly busy = new Map<string, Promise<void>>();
  private watches = { end: new AbortController(), ended: Promise.resolve<unknown>(undefined) };
  /** By sandbox, when the last audit that was kept ended. */
  private readonly lastEndsMs = new Map<string, number>();
  private readonly cutOff = new AbortController();
  private ticker: NodeJS.Timeout | undefined;
  private isStopping = false;

  /** It starts at once. */
  constructor({ auditor, server, log, concurrency }: RunnerOptions) {
    const folder = server.folderIn(auditor.stateFolder);
    [this.auditor, this.log, this.limit] = [auditor, log, pLimit(concurrency)];
    this.uploads = new BackgroundUploads(server, folder, log);
    this.pasts = new PastFiles(folder, log);
    setMaxListeners(0, this.cutOff.signal);
    this.resume();
  }

  /** Changes to the config that `read` gives, or logs why not. Never rejects. */
  async reload(read: () => Promise<Auditor>): Promise<void> {
    // Parsing a large file would keep the witnesses from answering, and new ones need the old ports.
    await this.pause();
    try {
      const next = await read();
      await next.takeOver(this.auditor);
      this.auditor = next;
      this.log.info({ sandboxes: next.config.sandboxes.length }, "reloaded the config");
    } catch (error) {
      const what = error instanceof UsageError ? "refused the new config" : "could not reload";
      this.log.error({ cause: this.causeOf(error) }, `${what}; the old config keeps running`);
    }
    if (!this.isStopping) this.resume();
  }

  /** Starts no more audits, and cuts short those that still run after the grace time. */
  async endAudits(graceMs: number): Promise<void> {
    this.isStopping = true;
    this.watches.end.abort();
    const grace = setTimeout(() => this.cutOff.abort(), graceMs);
    await this.pause();
    clearTimeout(grace);
  }

  /** Call it after `endAudits`. Says whether every escape is on the server or on the disk. */
  async close(): Promise<boolean> {
    await this.auditor.close();
    this.strays.flush();
    return this.uploads.stop(LAST_UPLOADS_MS);
  }

  private resume(): void {
    const [{ sandboxes }, end] = [this.auditor.config, new AbortController()];
    setMaxListeners(0, end.signal);
    // A reload may have brought new witnesses.
    this.auditor.keepPorts();
    // The watches come first, since an audit asks the engine whether its selector is watched.
    const watched = sandboxes.filter(({ watch }) => watch);
    this.watches = { end, ended: Promise.all(watched.map((each) => this.watch(each, end.signal))) };
    this.timetable.adopt(sandboxes, new Date());
    this.ticker = setInterval(() => this.startDue(), TICK_MS);
    this.startDue();
  }

  private async pause(): Promise<void> {
    clearInterval(this.ticker);
    await Promise.all(this.busy.values());
    this.watches.end.abort();
    await this.watches.ended;
  }

  private startDue(): void {
    for (const sandbox of this.timetable.takeDue(new Date(), (name) => this.busy.has(name))) {
      const { signal } = this.cutOff;
      const auditing = this.limit(() =>
        this.audit(sandbox, (history) => this.auditor.audit(sandbox, { signal, history })),
      );
      this.busy.set(
        sandbox.name,
        auditing.finally(() => this.busy.delete(sandbox.name)),
      );
    }
  }

  /** Never rejects. */
  private async watch(sandbox: SandboxConfig, signal: AbortSignal): Promise<void> {
    const { name } = sandbox;
    const { watchedUntilMs } = this.pasts.of(name);
    const since = watchedUntilMs ? new Date(watchedUntilMs - WATCH_OVERLAP_MS) : undefined;
    const onFault = (fault: unknown): void => {
      const cause = fault && this.causeOf(fault);
      if (cause) this.log.error({ sandbox: name, cause }, "could not watch a selector");
      else this.log.info({ sandbox: name }, "watching a selector again");
      // An audit tells the server of it, and the next may be a day away.
      this.timetable.makeDue(name);
    };
    await this.auditor
      .watch(sandbox, {
        ...{ signal, cutOff: this.cutOff.signal, since: Promise.resolve(since), onFault },
        onStarted: (_, audit) => this.audit(sandbox, audit),
        onNews: (news) => this.keepNews(sandbox, news),
      })
      .catch((error) => signal.aborted || onFault(error));
  }

  /** Never rejects. If it keeps failing, the server gets nothing, and calls the sandbox blind. */
  private async audit(
    sandbox: SandboxConfig,
    run: (history: History) => Promise<Audit | undefined>,
  ): Promise<void> {
    if (this.isStopping) return;
    try {
      const audit = await run(this.historyOf(sandbox));
      if (audit) this.keepAudit(sandbox, this.inOrder(audit));
    } catch (error) {
      const about = { sandbox: sandbox.name };
      if (this.cutOff.signal.aborted) this.log.warn(about, "cut an audit short");
      else this.log.error({ ...about, cause: this.causeOf(error) }, "could not run an audit");
    }
  }

  /** The server takes a sandbox's audits in the order of their ends, which rounding may upset. */
  private inOrder(audit: Audit): Audit {
    const startMs = Date.parse(audit.startedAt);
    const earlyMs = (this.lastEndsMs.get(audit.sandbox) ?? 0) + 1 - startMs - audit.durationMs;
    // By any more than this, the clock was set back.
    const durationMs = audit.durationMs + (earlyMs > 0 && earlyMs < MAX_EARLY_MS ? earlyMs : 0);
    this.lastEndsMs.set(audit.sandbox, startMs + durationMs);
    return { ...audit, durationMs };
  }

  private historyOf({ name }: SandboxConfig): History {
    const listeners = this.strays.listeners((found) => this.keepStrays(name, found));
    return { ...historyOf(this.pasts.of(name)), ...listeners };
  }

  private settingsOf(sandbox: SandboxConfig): UploadSettings {
    return scheduledSettingsOf(sandbox, this.auditor.config);
  }

  private keepAudit(sandbox: SandboxConfig, audit: Audit): void {
    // The past comes first, so that a crash cannot leave the server a finding that is unknown here.
    this.pasts.change(sandbox.name, (past) => afterAudit(past, audit, sandbox.resolveAfter));
    const upload = auditUpload(audit, this.settingsOf(sandbox));
    this.uploads.keep(upload);
    const { status, instances, durationMs, warnings } = audit;
    const about = { sandbox: sandbox.name, uploadId: upload.id };
    this.log.info({ ...about, status, instances, durationMs, warnings }, "audit");
  }

  private keepNews(sandbox: SandboxConfig, news: InstanceNews): void {
    this.uploads.keep(newsUpload(sandbox.name, news, this.settingsOf(sandbox)));
    this.pasts.change(sandbox.name, (past) => {
      const watchedUntilMs = Math.max(past.watchedUntilMs ?? 0, Date.parse(news.at));
      return { ...past, watchedUntilMs: Math.min(watchedUntilMs, Date.now()) };
    });
  }

  /** A token may come after a reload has changed or removed its sandbox. */
  private keepStrays(name: string, found: Strays): void {
    const sandbox = this.auditor.config.sandboxes.find((each) => each.name === name);
    this.pasts.change(name, (past) => afterEscapes(past, found.escapes, new Date()));
    this.uploads.keep(escapesUpload(name, found, sandbox && this.settingsOf(sandbox)));
    this.log.warn({ sandbox: name, escapes: found.escapes.length }, "an escape after its audit");
  }

  private causeOf(error: unknown): string {
    return this.auditor.config.redact(errorMessage(error));
  }
}
