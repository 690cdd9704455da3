// A client on node:http, since fetch will neither set Host nor send a path as it is written.
import { once } from "node:events";
import { request } from "node:http";
import { text as readText } from "node:stream/consumers";
import * as lab from "@fencewalk/lab/testing";
import { expect } from "vitest";

export const NEVER = "0 0 29 2 *";

/** `line` is such as "GET /healthz". `from` is a loopback address, and `token: null` sends none. */
export async function send(service, line, { token = lab.TOKEN, headers, body, from } = {}) {
  const [method, path] = line.split(" ");
  const sent = typeof body === "object" && !Buffer.isBuffer(body) ? JSON.stringify(body) : body;
  const isSized = sent !== undefined && !headers?.["transfer-encoding"];
  const outgoing = request(service.url, {
    method,
    path,
    localAddress: from,
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(isSized && { "content-length": Buffer.byteLength(sent) }),
      ...headers,
    },
  });
  const [response] = await once(outgoing.end(sent), "response");
  const text = await readText(response);
  const type = response.headers["content-type"]?.split(";")[0];
  const json = text && type.endsWith("json") ? JSON.parse(text) : undefined;
  return { status: response.statusCode, headers: response.headers, type, text, json };
}

export async function newToken(service, name, role, token) {
  const answer = await send(service, "POST /api/v1/tokens", { token, body: { name, role } });
  expect(answer.status, answer.text).toBe(201);
  return answer.json;
}

/** Gives the options with which `send` acts as the dashboard does. */
export async function signIn(service, token) {
  const answer = await send(service, "POST /api/v1/session", { token });
  const [cookie] = answer.headers["set-cookie"][0].split(";");
  const headers = { cookie, "x-fencewalk-session": answer.json.key, "x-fencewalk-csrf": "1" };
  return { token: null, headers };
}

export function expectProblem(answer, status, cause) {
  expect(answer, answer.text).toMatchObject({
    status,
    type: "application/problem+json",
    json: { status, title: expect.any(String), detail: expect.stringContaining(cause) },
  });
}
