import { listChanges } from "./changes.ts";
import { listDrift } from "./drift.ts";
import { listExposure } from "./exposure.ts";
import { getFindingEvidence } from "./finding-evidence.ts";
import { readPhases } from "./finding-phases.ts";
import { namesAfter, spansAfter } from "./history.ts";
import { listInstances } from "./instances.ts";
import { getOverview } from "./overview.ts";
import { getSandbox } from "./sandboxes.ts";
import { readMeasured } from "./span-sources.ts";
import { getTimeline } from "./timeline.ts";
import { getTotals } from "./totals.ts";
import { getTrend } from "./trend.ts";

/** The operations behind the charts, the exports and the metrics. */
export const READS = {
  getOverview,
  getTotals,
  getSandbox,
  getFindingEvidence,
  getTimeline,
  getTrend,
  listDrift,
  listExposure,
  listChanges,
  listInstances,
  namesAfter,
  spansAfter,
  readMeasured,
  readPhases,
};
