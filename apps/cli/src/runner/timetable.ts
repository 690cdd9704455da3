// Which of a runner's sandboxes are due. It goes by the wall clock, since a laptop's timers sleep with it.
import { firstDelayMs, nextDue, type SandboxConfig, timingOf } from "@fencewalk/core";

interface Slot {
  sandbox: SandboxConfig;
  dueMs: number;
}

export class Timetable {
  private slots = new Map<string, Slot>();
  private lastLookMs = 0;

  /** A sandbox that is new or has changed is due at once, unless very many are. */
  adopt(sandboxes: readonly SandboxConfig[], now: Date): void {
    const keptDueMs = (sandbox: SandboxConfig): number | undefined => {
      const slot = this.slots.get(sandbox.name);
      return JSON.stringify(slot?.sandbox) === JSON.stringify(sandbox) ? slot?.dueMs : undefined;
    };
    const kept = sandboxes.map(keptDueMs);
    const newCount = kept.filter((dueMs) => dueMs === undefined).length;
    const slots = sandboxes.map((sandbox, index): [string, Slot] => {
      const dueMs = kept[index] ?? now.getTime() + firstDelayMs(timingOf(sandbox), newCount);
      return [sandbox.name, { sandbox, dueMs }];
    });
    this.slots = new Map(slots);
    this.lastLookMs = now.getTime();
  }

  makeDue(name: string): void {
    const slot = this.slots.get(name);
    if (slot) slot.dueMs = 0;
  }

  /** However many slots have passed, a sandbox is due once. One that is busy stays due. */
  takeDue(now: Date, isBusy: (name: string) => boolean): SandboxConfig[] {
    const wasSetBack = now.getTime() < this.lastLookMs;
    this.lastLookMs = now.getTime();
    return [...this.slots.values()].flatMap((slot) => {
      const nextMs = (): number => nextDue(timingOf(slot.sandbox), now).getTime();
      if (wasSetBack) slot.dueMs = Math.min(slot.dueMs, nextMs());
      if (slot.dueMs > now.getTime() || isBusy(slot.sandbox.name)) return [];
      slot.dueMs = nextMs();
      return slot.sandbox;
    });
  }
}
