/** Tells a round of work that there may be more, whether it is waiting or busy just then. */
export class Wakeup {
  /** Since the last call of `listen`. */
  isSignalled = false;
  private resolve: (() => void) | undefined;

  signal(): void {
    this.isSignalled = true;
    this.resolve?.();
  }

  /** Resolves at the next signal. Call it before looking for work, so that no signal falls between. */
  listen(): Promise<void> {
    this.isSignalled = false;
    return new Promise((resolve) => {
      this.resolve = resolve;
    });
  }
}
