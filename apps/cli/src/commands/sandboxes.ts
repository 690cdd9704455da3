import { sandboxSchema } from "@fencewalk/core/views";
import type { z } from "zod";
import { type RemoteFlags, show } from "../remote/answer-page.ts";
import { Client } from "../remote/client.ts";
import { sandboxesTable } from "../remote/tables.ts";

export async function listSandboxes(
  flags: RemoteFlags & { status?: string; state?: string; search?: string },
): Promise<void> {
  const filter = { status: flags.status, state: flags.state, q: flags.search };
  const sandboxes = await new Client(flags.url).list("sandboxes", sandboxSchema, filter);
  show(flags, sandboxes, (page, { items }) =>
    items.length > 0 ? sandboxesTable(page, items) : page.print(0, "No sandbox matches."),
  );
}

export interface RegistrationFlags {
  profile: string;
  target?: string;
}

export function register<View>(
  client: Client,
  name: string,
  { profile, target = name }: RegistrationFlags,
  answer: z.ZodType<View>,
): Promise<View> {
  return client.call("sandboxes", answer, { method: "POST", body: { name, profile, target } });
}

export async function addSandbox(
  name: string,
  flags: RemoteFlags & RegistrationFlags,
): Promise<void> {
  const added = await register(new Client(flags.url), name, flags, sandboxSchema);
  show(flags, added, (page) => page.print(0, `Registered ${name}. Its first audit is due now.`));
}

const CHANGES = {
  remove: { method: "DELETE", path: "", told: "is retired." },
  pause: {
    method: "POST",
    path: "/pause",
    told: "is paused. It has no current result, and will not go blind.",
  },
  resume: { method: "POST", path: "/resume", told: "is on its schedule." },
} as const;

export type SandboxChange = keyof typeof CHANGES;

export async function changeSandbox(
  change: SandboxChange,
  name: string,
  flags: RemoteFlags,
): Promise<void> {
  const { method, path, told } = CHANGES[change];
  const client = new Client(flags.url);
  const changed = await client.call(`sandboxes/${name}${path}`, sandboxSchema, { method });
  show(flags, changed, (page, { retiredAt, state }) => {
    page.print(0, `${name} ${told}`);
    if (!retiredAt || state === "retired") return;
    page.print(0, "Its findings stay open until a person closes them:");
    // Wrapped, the command would be two when it is pasted.
    page.lines.push(`  fencewalk close --sandbox ${name} --reason "..."`);
  });
}
