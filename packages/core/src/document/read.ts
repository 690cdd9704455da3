import { LineCounter } from "yaml";
import {
  type Complaint,
  DocumentError,
  type KeyPath,
  MAX_COMPLAINTS,
  type Position,
} from "./problem.ts";
import { parseYaml, SyntaxMistake } from "./syntax.ts";
import { TreeBuilder } from "./tree.ts";

/**
 * Reads a YAML or JSON file and hands its value to `interpret`, which reports what is wrong with
 * it. Throws one DocumentError that gives every complaint its line.
 */
export function readDocument<T>(
  file: string,
  bytes: Uint8Array,
  interpret: (
    value: unknown,
    complaints: Complaint[],
    lineOf: (path: KeyPath) => number,
  ) => T | undefined,
): T {
  const lines = new LineCounter();
  const at = (offset: number): Position => {
    const { line, col } = lines.linePos(offset);
    return { line, column: col };
  };
  const tree = new TreeBuilder();
  let value: unknown;
  try {
    value = tree.build(parseYaml(bytes, lines));
  } catch (error) {
    if (!(error instanceof SyntaxMistake)) throw error;
    throw new DocumentError(file, [{ ...at(error.offset), path: [], ...error.complaint }]);
  }

  const complaints: Complaint[] = [];
  const placeOf = (path: KeyPath): Position => at(tree.offsetOf(value, path));
  const result = interpret(value, complaints, (path) => placeOf(path).line);
  const problems = [
    ...tree.complaints
      .slice(0, MAX_COMPLAINTS + 1)
      .map((each) => ({ ...each, ...at(each.offset) })),
    ...complaints.slice(0, MAX_COMPLAINTS + 1).map((each) => ({ ...each, ...placeOf(each.path) })),
  ];
  if (result === undefined || problems.length > 0) throw new DocumentError(file, problems);
  return result;
}
