import * as lab from "@fencewalk/lab/testing";

const RESTART_MS = 3000;

export interface Life extends lab.Launch {
  /** Whether the soak has told it to end. */
  isDismissed: boolean;
}

/** A role that is started again whenever it ends, as systemd would, with the same state folder. */
export class Supervised {
  readonly lives: Life[] = [];
  /** The exit code and last words of each life that ended unasked. */
  readonly ownExits: string[] = [];
  private living: Life | undefined;
  private isOver = false;

  constructor(
    readonly name: string,
    private readonly words: string[],
    private readonly env: lab.Environment,
  ) {}

  /** Whether it has printed its banner. */
  get isUp(): boolean {
    return !!this.living?.output.stdout;
  }

  /** The process, which is started if there is none. */
  run(): Life {
    if (this.living) return this.living;
    const life = { ...lab.launch(this.words, this.env), isDismissed: false };
    this.living = life;
    this.lives.push(life);
    life.child.on("exit", () => {
      this.living = undefined;
      setTimeout(() => this.isOver || this.run(), life.isDismissed ? 0 : RESTART_MS).unref();
    });
    void life.exitCode.then((code) => {
      const lastWords = life.output.stderr.trim().split("\n").at(-1)?.trim().slice(0, 200);
      if (!life.isDismissed) this.ownExits.push(`${code ?? life.child.signalCode}: ${lastWords}`);
    });
    return life;
  }

  async end(signal: NodeJS.Signals): Promise<void> {
    if (!this.living) return;
    this.living.isDismissed = true;
    await lab.end(this.living.child, signal);
  }

  stop(): Promise<void> {
    this.isOver = true;
    return this.end("SIGKILL");
  }
}
