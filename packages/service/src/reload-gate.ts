/** Lets audits start, except while the config is being replaced. */
export class ReloadGate {
  private readonly inside = new Set<Promise<unknown>>();
  private closed: Promise<unknown> | undefined;

  async pass<Answer>(work: () => Promise<Answer>): Promise<Answer> {
    while (this.closed) await this.closed;
    const running = work();
    this.inside.add(running);
    return running.finally(() => this.inside.delete(running));
  }

  /** Lets nothing start while `work` runs. `emptied` resolves once all that had started has ended. */
  async hold<Answer>(work: (emptied: Promise<unknown>) => Promise<Answer>): Promise<Answer> {
    while (this.closed) await this.closed;
    const holding = work(Promise.allSettled(this.inside)).finally(() => {
      this.closed = undefined;
    });
    this.closed = holding.catch(() => {});
    return holding;
  }
}
