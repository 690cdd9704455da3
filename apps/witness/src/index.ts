import { formatAddress, isProbedPort, UsageError } from "@fencewalk/core";
import { type StandaloneSettings, StandaloneWitness } from "@fencewalk/engine";
import { type ControlSettings, openControlPort } from "./control-port.ts";

export type { ControlSettings };

export interface RunningWitness {
  url: string;
  listening: string[];
  warnings: string[];
  stop(): void;
}

function refuseProbedPort(settings: StandaloneSettings, port: number): void {
  if (!isProbedPort(port, settings)) return;
  const remedy = "Choose another with --port, or leave it out of --tcp.";
  throw new UsageError(`The control port, ${port}, is also a port that is probed.\n  ${remedy}`);
}

/** The control port opens last, so that no auditor sees a witness that has only some of its ports. */
export async function startWitness(
  settings: StandaloneSettings,
  control: ControlSettings,
): Promise<RunningWitness> {
  const { host, tls } = control;
  refuseProbedPort(settings, control.port);
  const witness = new StandaloneWitness(settings);
  try {
    const notices = await witness.listen();
    const { port, close } = await openControlPort(witness, control);
    return {
      url: `${tls ? "https" : "http"}://${formatAddress({ host, port })}`,
      listening: witness.listening(),
      warnings: notices,
      stop: () => {
        close();
        witness.close();
      },
    };
  } catch (error) {
    witness.close();
    throw error;
  }
}
