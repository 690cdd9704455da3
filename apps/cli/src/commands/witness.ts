import { startWitness } from "@fencewalk/witness";
import { stopSignal, whenAborted } from "../stop-signal.ts";
import { type WitnessFlags, witnessSettings } from "../witness-settings.ts";

export async function witness(name: string | undefined, flags: WitnessFlags): Promise<void> {
  const stop = stopSignal();
  const { probed, control, notices } = await witnessSettings(name, flags);
  const running = await startWitness(probed, control);
  for (const warning of [...notices, ...running.warnings]) process.stderr.write(`${warning}\n`);
  process.stdout.write(
    `The witness listens on ${running.listening.join(", ")}.\nControl port: ${running.url}\n`,
  );
  await whenAborted(stop);
  running.stop();
}
