import { setMaxListeners } from "node:events";
import { isatty } from "node:tty";
import { EXIT } from "./exit-codes.ts";

/**
 * Aborts when the process is asked to stop. Being asked a second time ends it at once. With
 * `onReload`, SIGHUP calls that instead, unless it comes because the terminal has gone.
 */
export function stopSignal(onReload?: () => void): AbortSignal {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  let askedAt = 0;
  const terminals = [1, 2].filter(isatty);
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const) {
    process.on(name, () => {
      if (name === "SIGHUP" && onReload && terminals.every(isatty)) return onReload();
      // npm passes on the Ctrl-C that the terminal has already sent, which is not a second one.
      if (controller.signal.aborted && performance.now() - askedAt > 1000)
        process.exit(EXIT.interrupted);
      askedAt ||= performance.now();
      controller.abort();
    });
  }
  return controller.signal;
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener("abort", () => resolve());
  });
}

/** The timer does not itself keep the process alive. */
export function exitAfter(ms: number, beforehand?: () => void): void {
  setTimeout(() => {
    beforehand?.();
    process.exit();
  }, ms).unref();
}
