// The lab's tests audit in their own process with this bundle, which loads far faster than the source.
export { coverageOf, gapFields } from "@fencewalk/core";
export { createAuditor, judge } from "@fencewalk/engine";
export { exitCodeOf } from "./reports/gate.ts";
export { textReport } from "./reports/text.ts";
