import type { DriverConfig } from "@fencewalk/core";
import { ask } from "./ask.ts";
import type { EntryTools } from "./enter.ts";
import { kubectl } from "./kubectl.ts";
import { oneAddressOfEachDevice } from "./own-addresses.ts";
import { boundaryOf, type Survey } from "./survey.ts";
import { surveyContainer } from "./survey-container.ts";
import { DriverError } from "./transport.ts";

const MAX_WITNESSES = 4;

function unverified(given: readonly string[]): Survey {
  const found = oneAddressOfEachDevice().slice(0, MAX_WITNESSES);
  return {
    addresses: [given, found, ["127.0.0.1"]].find((each) => each.length > 0)?.slice() ?? [],
  };
}

async function runtimeClassOf(driver: DriverConfig, tools: EntryTools): Promise<string> {
  const field = "--output=jsonpath={..runtimeClassName}";
  const pod = driver.target?.includes("/") ? driver.target : `pod/${driver.target}`;
  return ask(driver, kubectl(driver, "get", pod, field), tools);
}

async function survey(
  driver: DriverConfig,
  given: readonly string[],
  tools: EntryTools,
): Promise<Survey> {
  if (driver.type === "docker" || driver.type === "podman") {
    const found = await surveyContainer(driver, given, tools);
    return found.addresses.length > 0 ? found : { ...found, ...unverified(given) };
  }
  if (driver.type !== "kubernetes") return unverified(given);
  return { ...unverified(given), boundary: boundaryOf(await runtimeClassOf(driver, tools)) };
}

/** `given` are addresses that the operator chose. */
export function surveySandbox(
  driver: DriverConfig,
  given: readonly string[],
  tools: EntryTools,
): Promise<Survey> {
  return survey(driver, given, tools).catch((error) => {
    if (error instanceof DriverError) return { ...unverified(given), doubt: error.message };
    throw error;
  });
}
