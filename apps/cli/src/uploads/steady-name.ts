import { hash } from "node:crypto";
import type { WayIn } from "../set-up/way-in.ts";

const MAX_NAME_LENGTH = 100;

/** A CI job gets another machine each time, so it goes by its project and its own name. */
function placeOf(env: NodeJS.ProcessEnv, hostname: string): string {
  if (env.GITHUB_REPOSITORY) return `${env.GITHUB_REPOSITORY}.${env.GITHUB_JOB ?? "job"}`;
  if (env.CI_PROJECT_PATH) return `${env.CI_PROJECT_PATH}.${env.CI_JOB_NAME_SLUG ?? "job"}`;
  // A laptop's domain changes with its network.
  return hostname.replace(/\..*/, "");
}

/**
 * The name under which a sandbox that no config names is uploaded. It is the same from run to run.
 * Two sandboxes must not share one, or a sealed one would end the other's findings: so it tells
 * machines and profiles apart, and has a digest of whatever else the way in holds.
 */
export function steadyName(
  { name, driver }: WayIn,
  profile: string | undefined,
  env: NodeJS.ProcessEnv,
  hostname: string,
): string {
  const whole = [placeOf(env, hostname), profile, name].filter(Boolean).join(".");
  const fit = whole.replace(/[^\w.-]+/g, "-").replace(/^[^a-z\d]+/i, "");
  const { type: _, target, ...details } = driver;
  const saysAll = target === name && Object.values(details).every((each) => each === undefined);
  if (saysAll && fit.length <= MAX_NAME_LENGTH) return fit;
  const digest = hash("sha256", JSON.stringify([whole, driver])).slice(0, 6);
  return `${fit.slice(0, MAX_NAME_LENGTH - digest.length - 1)}-${digest}`;
}
