import type { Role } from "@fencewalk/core";
import type { Access, Caller, Service } from "@fencewalk/service";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import type { z } from "zod";
import type { Gate } from "./guards/gate.ts";

export type ApiEnvironment = { Bindings: HttpBindings };
export type ApiContext = Context<ApiEnvironment>;

type Fields = z.ZodObject;

export interface Call<Params = unknown, Query = unknown, Body = unknown> {
  /** For a change, its store and `access` are one transaction. The queue is for `afterwards`. */
  service: Service;
  access: Access;
  gate: Gate;
  /** Whose token or session it is. */
  caller: Caller;
  params: Params;
  query: Query;
  body: Body;
  context: ApiContext;
}

interface Answer<Schema extends z.ZodType> {
  /** 200 unless given. */
  status?: 201 | 202;
  schema: Schema;
  /** Media types of text that the handler may send in a Response of its own. */
  orText?: string[];
  location?(answer: z.output<Schema>): string;
}

interface Entry<Result, Input> {
  /** Such as sandbox.pause. */
  action: string;
  subject(answer: Result, call: Input): string;
  detail?(answer: Result, call: Input): string | null;
}

interface Common<Params, Query, Body, Schema extends z.ZodType, Input> {
  /** Under /api/v1 unless `unversioned`, with parameters as in /audits/{id}. */
  path: string;
  unversioned?: true;
  operationId: string;
  summary: string;
  description?: string;
  /** The least role that may call it. */
  role: Role | "anyone";
  /** A session will not do. */
  tokenOnly?: true;
  /** One that does not parse names nothing: the answer is 404, with the schema's message. */
  params?: Params;
  query?: Query;
  body?: Body;
  maxBodyBytes?: number;
  /** For a body that a newer program may send. Any other refuses a field that it does not know. */
  dropsUnknownFields?: true;
  answer: Answer<Schema> | { text: string[] };
  /** What the handler's own refusals mean, by status. */
  problems?: Record<number, string>;
  /** Refuses by throwing a Problem, or a UsageError such as "until: give a time in the future". */
  handle(call: Input): NoInfer<Promise<z.output<Schema> | Response> | z.output<Schema> | Response>;
  /** Runs once a change is committed. */
  afterwards?(answer: z.output<Schema>, call: Input): Promise<void>;
}

type Declaration<
  Params extends Fields,
  Query extends Fields,
  Body extends Fields,
  Schema extends z.ZodType,
  Input = Call<z.output<Params>, z.output<Query>, z.output<Body>>,
> = Common<Params, Query, Body, Schema, Input> &
  (
    | { method: "get"; log?: never }
    // With `log: null`, a change is too frequent to be logged, and makes its own transaction.
    | { method: "post" | "delete"; log: Entry<z.output<Schema>, Input> | null }
  );

export type Operation = Declaration<Fields, Fields, Fields, z.ZodType, Call>;

/** One declaration gives a route, its checks, its entry in the log of actions and its OpenAPI. */
export function operation<
  Params extends Fields,
  Query extends Fields,
  Body extends Fields,
  Schema extends z.ZodType = z.ZodNever,
>(declaration: Declaration<Params, Query, Body, Schema>): Operation {
  return declaration;
}

export function fullPath({ path, unversioned }: Operation): string {
  return unversioned ? path : `/api/v1${path}`;
}
