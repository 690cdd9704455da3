// What an OpenAPI document promises.
import { ACTS_AS, ROLES } from "@fencewalk/core";
import { fact } from "./facts.ts";
import { inputFacts } from "./input-facts.ts";
import type { Schema } from "./json-schema.ts";
import { outputFacts } from "./output-facts.ts";

type Content = Record<string, { schema: Schema }>;

interface Route {
  operationId: string;
  security: Record<string, string[]>[];
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: { required?: boolean; content: Content };
  responses: Record<string, { content?: Content; headers?: object }>;
}

interface Document {
  paths: Record<string, Record<string, Route>>;
  components: { schemas: Record<string, Schema> };
}

function refusalsOf({ security }: Route): string[] {
  if (security.length === 0) return [];
  const refusedBy = (scheme: string): string[] => {
    const least = security.find((each) => scheme in each)?.[scheme]?.[0];
    // To refuse a runner narrows nothing, since it was never promised more than uploads.
    const refused = ROLES.filter(
      (role) => role !== "runner" && !ACTS_AS[role].some((each) => each === least),
    );
    return refused.map((role) => `not to ${role} ${scheme}s`);
  };
  return ["not to strangers", ...["token", "session"].flatMap(refusedBy)];
}

function requestFacts(name: string, route: Route, root: Schema): string[] {
  const { operationId, parameters = [], requestBody } = route;
  const needs = [
    ...parameters.flatMap((each) => (each.required && each.in !== "path" ? each.name : [])),
    ...(requestBody?.required ? ["a body"] : []),
  ];
  return [
    fact(`${name} is open`, [...refusalsOf(route), ...needs.map((each) => `needs ${each}`)]),
    fact(`${name} is called ${operationId}`),
    ...parameters.flatMap((each) =>
      inputFacts(`${name} ${each.in}.${each.name}`, each.schema, root),
    ),
    ...Object.entries(requestBody?.content ?? {}).flatMap(([type, { schema }]) =>
      inputFacts(`${name} ${type} body`, schema, root),
    ),
  ];
}

function answerFacts(name: string, { responses }: Route): string[] {
  return Object.entries(responses).flatMap(([status, { content = {}, headers = {} }]) => [
    ...Object.keys(headers).map((header) => fact(`${name} ${status} has the header ${header}`)),
    ...Object.entries(content).flatMap(([type, { schema }]) =>
      outputFacts(`${name} ${status} ${type}`, schema),
    ),
  ]);
}

export function apiFacts(given: object): string[] {
  const { paths, components } = given as Document;
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, route]) => {
      const name = `${method.toUpperCase()} ${path}`;
      return [...requestFacts(name, route, given as Schema), ...answerFacts(name, route)];
    }),
  );
  const schemas = Object.entries(components.schemas);
  return [...routes, ...schemas.flatMap(([name, schema]) => outputFacts(name, schema))];
}
