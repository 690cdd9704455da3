import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_POOL, errorMessage, type Log } from "@fencewalk/core";
import type { JobsOptions, Processor } from "bullmq";

/** A job that was kept would block its id. Postgres knows what is left to do, so none is. */
const JOB_OPTIONS = { removeOnComplete: true, removeOnFail: true };

/** Nobody reads BullMQ's events, and by default it keeps ten thousand. */
export const QUEUE_OPTIONS = { streams: { events: { maxLen: 100 } } };

/** Short, so that a dead worker's job is free again by the time that its lease in Postgres ends. */
export const WORKER_OPTIONS = { lockDuration: 10_000, stalledInterval: 5000 };

/** For BullMQ to remove the jobs that have just ended. One that stays blocks its id until it stalls. */
const LAST_WORDS_MS = 200;
const REPORT_EVERY_MS = 10_000;

interface Job {
  auditId: string;
}

interface Closable {
  on(event: "error", listener: (error: Error) => void): unknown;
  close(force?: boolean): Promise<void>;
}

interface Line extends Closable {
  addBulk(jobs: { name: string; data: Job; opts: JobsOptions }[]): Promise<unknown>;
  getWaitingCount(): Promise<number>;
}

/** BullMQ on one of its backends. */
export interface QueueBackend {
  openQueue(name: string): Line;
  /** Where counting the jobs would not show that one can be added. */
  ping?(): Promise<unknown>;
  startWorker(
    name: string,
    processor: Processor<Job>,
    concurrency: number,
  ): Closable & { pause(doNotWait: boolean): Promise<void> };
}

function queueName(pool: string): string {
  return pool === DEFAULT_POOL ? "audits" : `audits-${pool}`;
}

/** A line for each pool. It carries ids only, and may lose them: a sweep puts back what is missing. */
export class AuditQueue {
  private readonly lines = new Map<string, Line>();
  private reportedAt = -Infinity;

  constructor(
    private readonly backend: QueueBackend,
    private readonly log: Log,
  ) {}

  /** An id that is already in the pool's line is not added again. */
  async add(auditIds: readonly string[], pool = DEFAULT_POOL, atFront = false): Promise<void> {
    if (auditIds.length === 0) return;
    const jobs = auditIds.map((auditId) => ({
      name: "audit",
      data: { auditId },
      opts: { ...JOB_OPTIONS, jobId: `audit_${auditId}`, lifo: atFront },
    }));
    await this.lineOf(pool).addBulk(jobs);
  }

  /** Gives a function that stops taking jobs, and waits for those that were taken. */
  consume(
    run: (auditId: string) => Promise<void>,
    concurrency: number,
    pool = DEFAULT_POOL,
  ): () => Promise<void> {
    const running = new Set<Promise<void>>();
    const processor: Processor<Job> = (job) => {
      const work = run(job.data.auditId).finally(() => running.delete(work));
      running.add(work);
      return work;
    };
    const worker = this.backend.startWorker(queueName(pool), processor, concurrency);
    worker.on("error", (error) => this.report(error));
    return async () => {
      await worker.pause(true);
      while (running.size > 0) {
        await Promise.allSettled(running);
        await sleep(LAST_WORDS_MS);
      }
      // BullMQ's own graceful close waits for ever when Redis is down.
      await worker.close(true);
      await Promise.allSettled(running);
    };
  }

  async ping(): Promise<void> {
    try {
      await (this.backend.ping?.() ?? this.lineOf(DEFAULT_POOL).getWaitingCount());
    } catch (error) {
      this.report(error);
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.lines.values()].map((line) => line.close()));
  }

  private lineOf(pool: string): Line {
    const known = this.lines.get(pool);
    if (known) return known;
    const line = this.backend.openQueue(queueName(pool));
    line.on("error", (error) => this.report(error));
    this.lines.set(pool, line);
    return line;
  }

  /** While Redis is down, every connection fails many times a second. */
  private report(error: unknown): void {
    if (performance.now() - this.reportedAt < REPORT_EVERY_MS) return;
    this.reportedAt = performance.now();
    this.log.warn({ cause: errorMessage(error) }, "queue error");
  }
}
