// A user's file, which is only type-checked.
import { type Audit, audit, type ErrorCode, FencewalkError } from "fencewalk";

export async function fixesFor(container?: string): Promise<string[] | ErrorCode> {
  try {
    const { audits } = await audit({ config: "f.yaml", profile: "job", docker: container });
    const failed: Audit[] = audits.filter(({ status }) => status !== "contained");
    return failed.flatMap(({ causes }) => causes.map(({ fix }) => fix));
  } catch (error) {
    if (error instanceof FencewalkError) return error.code;
    throw error;
  }
}

export async function mistakes(): Promise<boolean> {
  // @ts-expect-error A config is needed.
  await audit({});
  // @ts-expect-error This is no AbortSignal.
  await audit({ config: {}, signal: "SIGINT" });
  // @ts-expect-error There is no such status.
  return (await audit({ config: {} })).audits.some(({ status }) => status === "passed");
}
