export interface Invocation {
  /** The package's folder, which holds the probes, the scout and the migrations. */
  root: string;
  argv: readonly string[];
  finish(exitCode: number): void;
}
