// The least config for a sandbox that was named by flags: a way in, witnesses and a twin.
import { type Kit, type Survey, surveySandbox } from "@fencewalk/engine";
import { kitFromText } from "../open-engine.ts";
import type { WayIn } from "./way-in.ts";

export interface Draft {
  witnesses: { name: string; vantage: "host"; address: string; inside?: string | undefined }[];
  sandbox: WayIn & { boundary?: Survey["boundary"]; control?: { driver: Survey["twin"] } };
  /** Why egress may not be measurable. */
  doubt: string | undefined;
}

/** What was typed has been through the user's shell, so a `${NAME}` in it is meant as it stands. */
export function asLiteral<T>(value: T): T {
  return JSON.parse(JSON.stringify(value).replace(/\$\{[A-Za-z_]\w*\}/g, "$$$&"));
}

export function kitOfDraft(root: string, { witnesses, sandbox }: Omit<Draft, "doubt">): Kit {
  const text = JSON.stringify(asLiteral({ witnesses, sandboxes: [sandbox] }));
  return kitFromText(root, "the command line", text);
}

/** For a container, it starts and removes a twin. */
export async function draftFor(
  root: string,
  wayIn: WayIn,
  addresses: readonly string[],
  signal: AbortSignal,
): Promise<Draft> {
  const kit = kitOfDraft(root, { witnesses: [], sandbox: wayIn });
  const { twin, boundary, doubt, mapped, ...found } = await surveySandbox(kit, addresses, signal);
  return {
    witnesses: found.addresses.map((address, index) => ({
      name: index === 0 ? "host" : `host-${index + 1}`,
      vantage: "host",
      address,
      inside: address === mapped?.address ? mapped.inside : undefined,
    })),
    sandbox: { ...wayIn, boundary, control: twin && { driver: twin } },
    doubt,
  };
}
