import { hostname } from "node:os";
import { addressMark, isRouted, webhookBody } from "@fencewalk/alerts";
import { type Config, type Probe, templateName } from "@fencewalk/core";
import type { Announcer } from "@fencewalk/store";

/** The API's own address, which is known only once it has its port. */
export interface Listening {
  url?: string;
}

/** Where links lead. An address that means "every address" would lead nowhere. */
export function serviceUrlOf(config: Config, listening: Listening): string | undefined {
  return (
    config.service.url ?? listening.url?.replace(/\/\/(0\.0\.0\.0|\[::\]):/, `//${hostname()}:`)
  );
}

export function announcerOf(
  config: Config,
  catalogue: readonly Probe[],
  listening: Listening,
): Announcer {
  const routes = new Map(config.sandboxIndex.routes.map(({ name, route }) => [name, route]));
  const labels = new Map(
    config.sandboxIndex.entries.map((sandbox) => [sandbox.name, sandbox.labels]),
  );
  return {
    destinations: [...routes.keys()],
    withIncidents: config.sandboxIndex.routes.flatMap(({ name, type }) =>
      type === "pagerduty" ? name : [],
    ),
    addressMarks: Object.fromEntries(config.alerts.map((each) => [each.name, addressMark(each)])),
    wants: (destination, { name, profile, upload }, finding) => {
      const sandbox = profile === null ? name : templateName(profile);
      const route = routes.get(destination);
      if (!route) return false;
      const own = upload?.labels ?? labels.get(sandbox);
      // Labels that have left the config, as with a profile, are no reason to tell nobody.
      return own ? isRouted(route, own, finding) : isRouted({ ...route, labels: {} }, {}, finding);
    },
    bodyOf: (event) => webhookBody(event, catalogue, serviceUrlOf(config, listening)),
  };
}
