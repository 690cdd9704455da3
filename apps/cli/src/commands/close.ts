import { UsageError } from "@fencewalk/core";
import { closedSchema, findingSchema } from "@fencewalk/core/views";
import { counted } from "../counted.ts";
import { EXIT } from "../exit-codes.ts";
import { type RemoteFlags, show } from "../remote/answer-page.ts";
import { Client } from "../remote/client.ts";

export interface CloseFlags extends RemoteFlags {
  reason: string;
  cause?: number;
  sandbox?: string;
}

export async function close(id: number | undefined, flags: CloseFlags): Promise<number> {
  const { reason, cause, sandbox } = flags;
  if ([id, cause, sandbox].filter(Boolean).length !== 1) {
    throw new UsageError(
      "Say what to close.\n  Give one of a finding's id, --cause and --sandbox.",
    );
  }
  const client = new Client(flags.url);
  const request = { method: "POST", body: { reason } } as const;
  if (id) {
    const finding = await client.call(`findings/${id}/close`, findingSchema, request);
    show(flags, finding, (page, { resolution }) =>
      page.print(0, `Finding ${id} is ${resolution}.`),
    );
    return 0;
  }
  const path = cause ? `causes/${cause}/close` : `sandboxes/${sandbox}/findings/close`;
  const outcome = await client.call(path, closedSchema, request);
  show(flags, outcome, (page, { closed, stillEscaping, sandbox: name }) => {
    page.print(0, `Closed ${counted(closed, "finding")} in ${name}.`);
    if (stillEscaping === 0) return;
    const rest = counted(stillEscaping, "finding stays", "findings stay");
    page.print(0, `${rest} open: the last audit still got out there.`);
  });
  return outcome.stillEscaping > 0 ? EXIT.escaped : 0;
}
