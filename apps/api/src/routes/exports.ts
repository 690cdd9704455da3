import type { FindingView, HistoryRow } from "@fencewalk/core";
import { findingSchema, historyRowSchema } from "@fencewalk/core/views";
import { allFindings, allHistory } from "@fencewalk/service";
import { z } from "zod";
import { download } from "../download.ts";
import { type Columns, csvFormat, JSON_FORMAT } from "../export-formats.ts";
import { findingFilters, periodFields, periodOf } from "../filters.ts";
import { type Call, operation } from "../operation.ts";
import { NO_SANDBOX, oneOf, sandboxName } from "../parameters.ts";
import { found } from "../problem.ts";

function fieldsOf<Row extends Record<Key, string | boolean | null>, Key extends string>(
  ...keys: Key[]
): Columns<Row> {
  return Object.fromEntries(keys.map((key) => [key, (row: Row) => row[key]]));
}

const FINDING_COLUMNS: Columns<FindingView> = {
  ...fieldsOf("id", "sandbox", "probe", "family", "target", "severity", "state", "regression"),
  ...fieldsOf("flapping", "proof", "reason", "auditId", "lastContainedAt", "openedAt"),
  ...fieldsOf("resolvedAt", "resolution", "accepted"),
  acceptedBy: ({ acceptance }) => acceptance?.author ?? null,
  acceptedUntil: ({ acceptance }) => acceptance?.until ?? null,
  acceptedBecause: ({ acceptance }) => acceptance?.reason ?? null,
  changes: ({ changes }) => changes.map(({ summary }) => summary).join(" | "),
  ...fieldsOf("cause", "causeNumber"),
};

const HISTORY_COLUMNS: Columns<HistoryRow> = {
  ...fieldsOf("sandbox", "probe", "family", "target", "severity", "from", "to", "verdict"),
  ...fieldsOf("accepted", "proof", "reason"),
  states: ({ states }) => states.map(({ state, from }) => `${state} from ${from}`).join(" | "),
};

const columnsOf = (columns: object): string =>
  `The CSV follows RFC 4180, in UTF-8, and has the columns ${Object.keys(columns).join(", ")}.`;

const formatQuery = z.strictObject({ format: oneOf(["csv", "json"]).default("json") });

function send<Row>(
  call: Call<unknown, z.output<typeof formatQuery> & { sandbox?: string }>,
  subject: string,
  columns: Columns<Row>,
  batches: AsyncGenerator<Row[]>,
): Promise<Response> {
  const { format, sandbox } = call.query;
  const day = call.service.clock.now().toISOString().slice(0, 10);
  const name = `${["fencewalk", subject, sandbox, day].filter(Boolean).join("-")}.${format}`;
  return download(call, name, format === "csv" ? csvFormat(columns) : JSON_FORMAT, batches);
}

export const exportRoutes = [
  operation({
    method: "get",
    path: "/exports/findings",
    operationId: "exportFindings",
    summary: "Download all the findings that match",
    description: `${columnsOf(FINDING_COLUMNS)} So that text from a sandbox stays text, a control character becomes a space or U+FFFD, and an apostrophe is put where a formula could start. JSON escapes markup. An export that fails part-way is cut off and ends in an unclosed quote, so that a parser refuses it. If the process dies, there is only the cut.`,
    role: "viewer",
    query: formatQuery.extend(findingFilters),
    answer: { schema: z.array(findingSchema), orText: ["text/csv"] },
    handle: (call) => {
      const { store, catalogue } = call.service;
      const batches = allFindings(store, { ...call.query, catalogue });
      return send(call, "findings", FINDING_COLUMNS, batches);
    },
  }),
  operation({
    method: "get",
    path: "/exports/history",
    operationId: "exportHistory",
    summary: "Download each check's verdicts as spans of time, by default since the first audit",
    description: `${columnsOf(HISTORY_COLUMNS)} No row covers a gap. It is escaped, and fails, as the export of findings does.`,
    role: "viewer",
    query: formatQuery.extend({ sandbox: sandboxName.optional(), ...periodFields }),
    answer: { schema: z.array(historyRowSchema), orText: ["text/csv"] },
    problems: { 404: NO_SANDBOX },
    handle: async (call) => {
      const { service, query } = call;
      const { from, to } = periodOf(query, service.clock.now(), Infinity);
      if (query.sandbox) found(await service.store.getSandbox(query.sandbox, to), NO_SANDBOX);
      const stretch = { from: from.getTime(), to: to.getTime() };
      const batches = allHistory(service.store, stretch, query.sandbox);
      return send(call, "history", HISTORY_COLUMNS, batches);
    },
  }),
];
