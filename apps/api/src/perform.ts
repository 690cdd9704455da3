import { plainText } from "@fencewalk/core";
import { blameField, readInput } from "./input.ts";
import type { Call, Operation } from "./operation.ts";

const MAX_LOGGED_LENGTH = 2000;

/** A change and its entry in the log of actions are one transaction. */
async function handleAndLog(operation: Operation, call: Call): Promise<unknown> {
  const { log } = operation;
  if (!log) return operation.handle(call);
  const { service, access, caller } = call;
  const shown = (text: string): string => plainText(service.config.redact(text), MAX_LOGGED_LENGTH);
  const { result, entry } = await service.store.atomically(async (store) => {
    const within = { ...call, service: { ...service, store }, access: access.within(store) };
    const result = await operation.handle(within);
    const detail = log.detail?.(result, call);
    const entry = {
      actor: caller.name,
      tokenId: caller.tokenId,
      action: log.action,
      subject: shown(log.subject(result, call)),
      detail: detail ? shown(detail) : null,
    };
    await store.addAction({ ...entry, at: service.clock.now() });
    return { result, entry };
  });
  service.log.info(entry, "made a change through the API");
  await operation.afterwards?.(result, call);
  return result;
}

/** Nothing of a request is read before its caller has been admitted. */
export async function perform(
  operation: Operation,
  arrival: Pick<Call, "service" | "gate" | "context">,
): Promise<Response> {
  const { gate, context } = arrival;
  const caller = await gate.admit(context, operation);
  const call = {
    ...arrival,
    access: gate.access,
    caller,
    ...(await readInput(context, operation)),
  };
  const result = await handleAndLog(operation, call).catch((error) => {
    throw blameField(error, operation);
  });
  if (result instanceof Response) return result;
  const answer = "schema" in operation.answer ? operation.answer : undefined;
  if (answer?.location) context.header("location", answer.location(result));
  return context.json(result as object, answer?.status ?? 200);
}
