import { hash } from "node:crypto";
import type { Scope } from "../set-up/scope.ts";

const MAX_NAME_LENGTH = 100;
/** A laptop has one of these or none, as its network pleases. */
const HOME_DOMAIN = /\.(local|localdomain|lan|home|home\.arpa)$/;

interface Place {
  /** For people. */
  shown: (string | undefined)[];
  /** What else tells it from other places. */
  rest: (string | undefined)[];
}

/** A CI job gets another machine each time, so it goes by its project, its own name and its ref. */
function placeOf(env: NodeJS.ProcessEnv, hostname: string): Place {
  if (env.GITHUB_REPOSITORY) {
    const workflow = env.GITHUB_WORKFLOW_REF ?? env.GITHUB_WORKFLOW;
    return {
      shown: [env.GITHUB_REPOSITORY, env.GITHUB_JOB, env.GITHUB_REF_NAME],
      // Under pull_request_target, only the head tells a pull request from its base.
      rest: [env.GITHUB_SERVER_URL, workflow, env.GITHUB_REF, env.GITHUB_HEAD_REF],
    };
  }
  if (env.CI_PROJECT_PATH) {
    return {
      shown: [env.CI_PROJECT_PATH, env.CI_JOB_NAME_SLUG, env.CI_COMMIT_REF_NAME],
      rest: [env.CI_SERVER_URL, env.CI_JOB_NAME, env.CI_COMMIT_TAG, env.CI_MERGE_REQUEST_IID],
    };
  }
  return { shown: [hostname.replace(/\..*/, "")], rest: [hostname.replace(HOME_DOMAIN, "")] };
}

/**
 * The name under which a sandbox that no config names is uploaded. It is the same from run to run.
 * Two sandboxes must not share one, or a sealed one would end the other's findings: so it ends in a
 * digest of all that the command line and the place say.
 */
export function steadyName(
  scope: Extract<Scope, { wayIn: unknown }>,
  env: NodeJS.ProcessEnv,
  hostname: string,
): string {
  const { name, driver, host, metadata } = scope.wayIn;
  const { shown, rest } = placeOf(env, hostname);
  const parts = [...shown, "profile" in scope ? scope.profile : undefined, name];
  const aims = [metadata?.toSorted(), scope.addresses.toSorted()];
  const digest = hash("sha256", JSON.stringify([parts, rest, driver, host, aims])).slice(0, 6);
  const whole = parts.filter(Boolean).join(".");
  const fit = whole.replace(/[^\w.-]+/g, "-").replace(/^[^a-z\d]+/i, "");
  return `${fit.slice(0, MAX_NAME_LENGTH - digest.length - 1)}-${digest}`;
}
