import { closeSync } from "node:fs";
import { isatty } from "node:tty";

/** A reader that has gone, such as `head` or a closed terminal, cuts nothing short and changes no verdict. */
export function outliveReaders(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      // A service whose log is on a full disk goes on. A report that was cut short is a failure.
      if (stream === process.stderr && ["ENOSPC", "EDQUOT"].includes(error.code ?? "")) return;
      if (error.code !== "EPIPE" && !(error.code === "EIO" && stream.isTTY)) throw error;
    });
  }
  // As it exits, Node restores the settings of each terminal that is open, and aborts if it cannot.
  const terminals = [0, 1, 2].filter(isatty);
  process.on("exit", () => {
    for (const descriptor of terminals) if (!isatty(descriptor)) closeSync(descriptor);
  });
}
