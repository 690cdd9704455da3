import { INSTANCE_STATUSES, type InstanceCounts, type InstanceView } from "@fencewalk/core";
import { instanceSchema, sandboxSchema } from "@fencewalk/core/views";
import { type AnswerPage, ago, type RemoteFlags, show, stateCell } from "../remote/answer-page.ts";
import { Client } from "../remote/client.ts";

function countsLine({ running, lastDay }: InstanceCounts): string {
  const parts = INSTANCE_STATUSES.flatMap((each) =>
    lastDay[each] > 0 ? `${lastDay[each]} ${each}` : [],
  );
  return `${running} running. In the last 24 hours: ${parts.join(", ") || "none"}.`;
}

function instancesTable(page: AnswerPage, instances: InstanceView[]): void {
  page.table(
    ["INSTANCE", "STATUS", "SEEN", "ENDED", "AUDIT"],
    instances.map(({ name, status, seenAt, endedAt, auditId }) => {
      const isAudited = status !== "pending" && status !== "unmeasured";
      return [
        name,
        stateCell(isAudited ? status : "unaudited", status),
        ago(seenAt),
        endedAt ? ago(endedAt) : "running",
        auditId ?? (isAudited ? "pruned" : ""),
      ];
    }),
  );
}

export async function listInstances(
  name: string,
  flags: RemoteFlags & { status?: string; limit: number },
): Promise<void> {
  const client = new Client(flags.url);
  const [{ instances: counts }, list] = await Promise.all([
    client.call(`sandboxes/${name}`, sandboxSchema),
    client.list(
      `sandboxes/${name}/instances`,
      instanceSchema,
      { status: flags.status },
      flags.limit,
    ),
  ]);
  show(flags, { ...counts, ...list }, (page, { items, next }) => {
    const unwatched =
      'It is not watched. Only a selector with "watch: true" has its instances recorded.';
    page.print(0, `${name}: ${counts ? countsLine(counts) : unwatched}`, 2);
    if (items.length > 0) instancesTable(page, items);
    else if (counts) page.print(0, "No instance matches.");
    if (next !== null) page.print(0, "--limit lists more.");
  });
}
