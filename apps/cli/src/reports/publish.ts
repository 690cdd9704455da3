import type { Severity } from "@fencewalk/core";
import { PLAIN_STYLE, type Style, terminalStyle } from "../printer.ts";
import { formatOfFile, type ReportFormat } from "./formats.ts";
import { exitCodeOf } from "./gate.ts";
import { jsonReport } from "./json.ts";
import { junitReport } from "./junit.ts";
import { openOutput } from "./output-file.ts";
import type { Report } from "./report.ts";
import { sarifReport } from "./sarif.ts";
import { textReport } from "./text.ts";

export interface ReportFlags {
  format?: ReportFormat;
  output?: string;
  failOn: Severity;
  verbose?: boolean;
}

const WRITERS = { text: textReport, json: jsonReport, sarif: sarifReport, junit: junitReport };

/**
 * Call it before the audit, since it refuses an `--output` that cannot be written.
 * What it returns sends the report where the flags say, and gives the exit code.
 */
export function publisher(flags: ReportFlags, configFile?: string): (report: Report) => number {
  const { output = "-", format = formatOfFile(output), verbose = false } = flags;
  const writeFile = openOutput(output, configFile);
  return (report) => {
    const render = (as: ReportFormat, style: Style): string =>
      WRITERS[as](report, { ...style, verbose });
    process.stdout.write(render(writeFile ? "text" : format, terminalStyle()));
    writeFile?.(render(format, PLAIN_STYLE));
    return exitCodeOf(report.audits, report.failOn);
  };
}
