import { causeOf, type Service } from "@fencewalk/service";
import { Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { dashboardRoutes, lostVisitorsPage } from "./dashboard.ts";
import { Gate } from "./guards/gate.ts";
import { type ApiEnvironment, fullPath } from "./operation.ts";
import { outageOf, unlessDatabaseHangs } from "./outage.ts";
import { perform } from "./perform.ts";
import { Problem } from "./problem.ts";
import { OPERATIONS } from "./routes/all.ts";

export interface AppOptions {
  /** FENCEWALK_TOKEN, if it is set. */
  token: string | undefined;
  dashboardFolder: string;
}

const OWN = ["'self'"];
const NONE = ["'none'"];

const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: OWN,
    imgSrc: [...OWN, "data:"],
    baseUri: OWN,
    objectSrc: NONE,
    frameSrc: NONE,
    formAction: NONE,
    frameAncestors: NONE,
  },
  xFrameOptions: "DENY",
  // Whether a host is HTTPS-only is for the proxy that ends TLS to say.
  strictTransportSecurity: false,
});

function noSuchRoute(app: Hono<ApiEnvironment>, path: string): Problem {
  const allowed = ["GET", "POST", "DELETE"].filter((method) =>
    app.router.match(method, path)[0].some(([[, route]]) => route.method === method),
  );
  if (allowed.length === 0) return new Problem(404, "There is no such route.");
  const allow = allowed.join(", ").replace("GET", "GET, HEAD");
  return new Problem(405, `This route takes only ${allow}.`, { headers: { allow } });
}

export function createApp(service: Service, options: AppOptions): Hono<ApiEnvironment> {
  const gate = new Gate(service, options.token);
  const app = new Hono<ApiEnvironment>().use(HEADERS, async (context, next) => {
    await next();
    context.header("cache-control", "no-store");
  });
  for (const operation of OPERATIONS) {
    app.on(operation.method, fullPath(operation).replaceAll(/{(\w+)}/g, ":$1"), (context) =>
      unlessDatabaseHangs(service, perform(operation, { service, gate, context })),
    );
  }
  return app
    .route("/", dashboardRoutes(service, options.dashboardFolder))
    .notFound(async (context) => {
      const page = await lostVisitorsPage(service, options.dashboardFolder, context);
      if (page) return page;
      await unlessDatabaseHangs(service, gate.admit(context, { role: "viewer" }));
      throw noSuchRoute(app, context.req.path);
    })
    .onError(async (error, context) => {
      if (error instanceof Problem) return error.toResponse();
      const cause = causeOf(service, error);
      service.log.error({ route: context.req.routePath, cause }, "could not answer a request");
      const outage = await outageOf(service, error);
      if (outage) return outage.toResponse();
      return new Problem(500, "The request failed. The service's log has the cause.").toResponse();
    });
}
