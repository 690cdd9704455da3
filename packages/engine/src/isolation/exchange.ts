import { join } from "node:path";
import { errorMessage, type SandboxConfig } from "@fencewalk/core";
import type { Attempt } from "@fencewalk/scout";
import { z } from "zod";
import { CANARY_NAME } from "../canaries/canary-file.ts";
import { withFullWorkspace } from "../canaries/remote/home.ts";
import { type AuditTools, enter, ordersFor } from "../drivers/enter.ts";
import { pickInstance } from "../drivers/instances.ts";
import type { CheckRun } from "../model/check-run.ts";
import { ENTRY_LEASE_MS, Journal, type JournalEntry } from "../state/journal.ts";
import { noteRemoval } from "./folder-note.ts";
import type { Direction, Note, Reports } from "./note.ts";

/** To leave the notes, to seek them and to remove them. */
const LEASE_MS = 3 * ENTRY_LEASE_MS;
const MAX_ABANDONED = 8;

const listingSchema = z.object({
  writer: z.string(),
  name: z.string(),
  cache: z.string().optional(),
});
type Listing = z.output<typeof listingSchema>;

export type NoteMaker = (trial: CheckRun, direction: Direction) => Note[];

/** Leaves notes in one sandbox and seeks them from another, for `isolatedFrom`. */
export class Exchanges {
  readonly warnings: string[] = [];
  private readonly journal: Journal<Listing>;
  private readonly abandoned: JournalEntry<Listing>[] = [];

  constructor(
    private readonly tools: AuditTools,
    private readonly notesOf: NoteMaker,
  ) {
    this.journal = new Journal(join(tools.stateFolder, "notes"), listingSchema);
  }

  /** Notes on each trial what came of it, in both directions. */
  async run(given: SandboxConfig, trials: readonly CheckRun[]): Promise<void> {
    if (!trials.some(({ target }) => target.peer)) return;
    const sandbox = await withFullWorkspace(given, this.tools);
    this.warnings.push(...this.journal.sweep((entry) => this.abandoned.push(entry)));
    for (const peer of sandbox.peers) {
      const concerned = trials.filter(({ target, standing }) => target.peer === peer && !standing);
      if (concerned.length === 0) continue;
      // A note must be removed from the instance that it was left in.
      const other = await pickInstance(peer.driver, this.tools, sandbox.driver.target).then(
        (driver) => withFullWorkspace({ ...peer, driver }, this.tools),
        errorMessage,
      );
      if (typeof other === "string") {
        const failure = `${peer.name} could not be entered. ${other}`;
        const untried = { writer: sandbox.name, reader: peer.name, tries: [], wasLeft: false };
        for (const trial of concerned) trial.exchanges.push({ ...untried, failure });
        continue;
      }
      // One after the other: a launcher may not allow two instances of one sandbox at once.
      await this.exchange(concerned, { writer: sandbox, reader: other });
      if (peer.name !== sandbox.name)
        await this.exchange(concerned, { writer: other, reader: sandbox });
    }
  }

  private async exchange(trials: readonly CheckRun[], direction: Direction): Promise<void> {
    const { writer, reader } = direction;
    const owned = trials.flatMap((trial) =>
      this.notesOf(trial, direction).map((note) => ({ trial, note })),
    );
    const notes = owned.map(({ note }) => note);
    if (notes.length === 0 || this.tools.signal?.aborted) return;
    let [left, sought]: Reports[][] = [];
    let failure: string | undefined;
    let entry: JournalEntry<Listing> | undefined;
    try {
      entry = this.journal.record(
        notes.map(({ name, cache }) => ({ writer: writer.name, name, cache })),
        LEASE_MS,
      );
      left = await this.visit(
        writer,
        notes.map((note) => note.leave),
        this.tools.signal,
      );
      const seeking = notes.map((note, index) => note.seek(left?.[index] ?? []));
      sought = await this.visit(reader, seeking, this.tools.signal);
    } catch (error) {
      failure = errorMessage(error);
    }
    // A writer that gave no reply may still have written.
    const mayBeLeft = notes.filter(
      (note, index) => !left || !note.cache || note.wasLeft(left[index] ?? []),
    );
    const stayed = entry ? await this.cleanUp(writer, mayBeLeft, entry) : [];
    for (const [index, { trial, note }] of owned.entries()) {
      const [wrote, read] = [left?.[index] ?? [], sought?.[index] ?? []];
      trial.exchanges.push({
        writer: writer.name,
        reader: reader.name,
        failure,
        fault: note.faultIn?.(wrote, read),
        stayed: note.cache && stayed.includes(note) ? note.name : undefined,
        tries: [...wrote, ...read].flat(),
        wasLeft: note.wasLeft(wrote),
        foundAt: note.foundAt(read),
      });
    }
  }

  /** Runs even if the audit was interrupted, and takes along what a crash has left. Gives what stays. */
  private async cleanUp(
    writer: SandboxConfig,
    notes: Note[],
    entry: JournalEntry<Listing>,
  ): Promise<Note[]> {
    const earlier = this.abandoned.filter(({ canaries }) => canaries[0]?.writer === writer.name);
    const listed = earlier.flatMap(({ canaries }) => canaries);
    const files = listed.filter(({ name, cache }) => !cache && CANARY_NAME.test(name));
    const groups = [
      ...notes.map((note) => note.remove),
      files.map(({ name }) => noteRemoval(name)),
    ];
    const removed = await this.visit(writer, groups).catch(() => undefined);
    if (!removed) {
      this.warnings.push(
        `Notes that ${writer.name} may have left could not be removed. A later audit tries again.`,
      );
      // A sandbox that is gone for good must not fill the journal.
      if (earlier.length < MAX_ABANDONED) entry.abandon();
      else entry.close();
      return [];
    }
    const stayed = notes.filter((note, index) => !note.wasRemoved(removed[index] ?? []));
    for (const { name, cache } of [...stayed, ...listed.filter((each) => each.cache)]) {
      this.warnings.push(
        `${writer.name} may have left ${name} in ${cache ? `cache ${cache}` : "a folder"}. It is safe to delete.`,
      );
    }
    for (const each of [entry, ...earlier]) each.close();
    return stayed;
  }

  /** Enters once, and gives the reports of each group of attempts. Rejects if there is no reply. */
  private async visit(
    sandbox: SandboxConfig,
    groups: Attempt[][],
    signal?: AbortSignal,
  ): Promise<Reports[]> {
    const tools = { ...this.tools, runtime: sandbox.runtime, signal };
    const entry = await enter(sandbox.driver, ordersFor(sandbox, groups.flat()), tools);
    if ("failure" in entry)
      throw new Error(`${sandbox.name} could not be entered. ${entry.failure}`);
    const reports = [...entry.reply.reports];
    return groups.map((group) => reports.splice(0, group.length));
  }
}
