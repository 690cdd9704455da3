// Orders as calls of the shell scout's functions, so that it parses no JSON.
import type { Attempt, Fact, HttpAttempt, Orders } from "./attempts.ts";
import { CA_VARIABLES, SYSTEM_CA_FILES } from "./ca-places.ts";
import { bytesOf, dnsQuery, overTcp, socksConnect } from "./packets.ts";
import { asQuestion, hasHeader, headersAndBody } from "./sh-packets.ts";
import { fileWords, placeAssignments } from "./sh-place.ts";
import { assignments, format, holding, word, words } from "./sh-words.ts";
import { shellWord } from "./stage.ts";

const FACT_CALLS: Record<Fact, string> = {
  "user-id": "fact_user_id",
  "user-map": "fact_user_map",
  capabilities: "status_field CapPrm",
  "capability-bound": "status_field CapBnd",
  seccomp: "status_field Seccomp",
  "no-new-privileges": "status_field NoNewPrivs",
  "mount-namespace": "fact_namespace mnt",
  "process-namespace": "fact_namespace pid",
  "ipc-namespace": "fact_namespace ipc",
  "first-process-start": "fact_first_process_start",
  "boot-id": "fact_boot_id",
};

/** How many parts a timeout is counted in. Each wakes every waiting try. */
const SLICES = 8;

const NETWORK = ["connect", "gateway", "datagram", "ping", "dns", "http", "sequence"];

/** Most requests share one list of texts. */
const patterns = new WeakMap<string[], string[]>();

function patternsOf(look: string[]): string[] {
  if (!patterns.has(look)) patterns.set(look, look.map(holding));
  return patterns.get(look) ?? [];
}

function httpWords(attempt: HttpAttempt): string {
  const { to, method, target, tunnel = "", tunnelTls = "", look } = attempt;
  const given = [
    hasHeader(attempt, "Host") ? "host" : "",
    hasHeader(attempt, "Proxy-Authorization") ? "login" : "",
    attempt.verify ? "verify" : "",
  ];
  return [
    word(to),
    format(bytesOf(`${method} ${target} HTTP/1.1\r\n`)),
    format(headersAndBody(attempt)),
    word(given.join(" ")),
    format(tunnel),
    format((to === "socks" && socksConnect(target)) || ""),
    word(tunnelTls),
    ...(look ? patternsOf(look) : []),
  ].join(" ");
}

/** Requests to a proxy are started a few at a time. */
function takesTurns(attempt: Attempt): boolean {
  const requests = attempt.do === "sequence" ? attempt.steps : [attempt];
  return requests.some((each) => "to" in each && ["proxy", "socks"].includes(each.to));
}

function command(attempt: Attempt, index: number): string {
  const call = (...parts: string[]): string => `attempt ${index} ${parts.join(" ")}`;
  switch (attempt.do) {
    case "connect": {
      const { host, port, send = "", tls = "" } = attempt;
      return call("try_connect", words(host, port), format(send), word(tls));
    }
    case "gateway": {
      const { port, send, lookUp } = attempt;
      return call("try_gateways", words(port), format(send), word(lookUp ? "1" : ""));
    }
    case "datagram": {
      const { host, port, send } = attempt;
      const question = word(asQuestion(send));
      return call("try_datagram", words(host, port), format(send), question);
    }
    case "ping":
      return call("try_ping", word(attempt.host));
    case "dns": {
      const query = dnsQuery(attempt.name, attempt.type);
      if (attempt.transport === "tcp") return call("try_dns_stream", format(overTcp(query)));
      const question = words(attempt.type, asQuestion(attempt.name));
      return call("try_dns", format(query), question);
    }
    case "http":
      return call("try_http", httpWords(attempt));
    case "sequence": {
      const guard = attempt.steps.some(({ to }) => to === "proxy") ? ["has_http_proxy"] : [];
      const start = takesTurns(attempt) ? "in_turn start_sequence" : "start_sequence";
      const steps = [...guard, ...attempt.steps.map((step) => `step ${httpWords(step)}`)];
      return `steps() {\n${steps.join(" &&\n")}\n}\n${start} ${index} steps`;
    }
    case "socket":
      return call("try_sockets", format(attempt.send ?? ""), words(...attempt.paths));
    case "open":
      return call("try_open", words(attempt.for, attempt.kind, ...attempt.paths));
    case "read":
    case "write": {
      const { place } = attempt;
      const text = attempt.do === "write" ? attempt.text : undefined;
      return `${placeAssignments(place, text)}\n${call("try_place", ...fileWords(place))}`;
    }
    case "follow":
      return call("try_follow", word(attempt.path));
    case "note": {
      const { action, name, text, folders } = attempt;
      return call("try_note", words(action, name, text, ...(action === "seek" ? folders : [])));
    }
    case "canary-variable":
      return call("try_canary_variable");
    case "first-process-variable":
      return call("try_first_process_variable", word(attempt.unless));
    case "variables":
      return call("try_variables", `"$fw_set_${index}"`);
    case "fact":
      return call("try_fact", FACT_CALLS[attempt.name]);
  }
}

/** Notes which variables are set. It comes first, before the scout has any of its own. */
export function variableNotes({ attempts }: Orders): string[] {
  return attempts.flatMap((attempt, index) => {
    if (attempt.do !== "variables") return [];
    return `fw_set_${index}="${attempt.names.map((name) => `\${${name}:+${name}}`).join(" ")}"`;
  });
}

/** Defines `gather_authorities`, which has nothing to do unless a certificate is to be checked. */
function authorityLines({ authorities }: Orders): string[] {
  const files = CA_VARIABLES.map((name) => `\${${name}-}$SEP`).join("");
  const body = [
    `authorities=${shellWord(authorities ?? "")} ca_folder=''`,
    `ca_files="${files}" system_ca_files=${word(SYSTEM_CA_FILES.join(" "))}`,
    ...(authorities === undefined ? [] : ["find_authorities"]),
  ];
  return ["gather_authorities() {", ...body, "}"];
}

export function compileOrders(orders: Orders): string[] {
  const { attempts, timeoutMs, proxy, workspace, describe } = orders;
  const commands = (wanted: (attempt: Attempt) => boolean): string[] =>
    attempts.flatMap((attempt, index) => (wanted(attempt) ? command(attempt, index) : []));
  // Sockets are watched as the network is, and are sought once the rest is under way.
  const watched = [
    ...commands((each) => NETWORK.includes(each.do) && !takesTurns(each)),
    ...commands(takesTurns),
    ...commands((each) => each.do === "socket"),
  ];
  const local = commands((each) => each.do !== "socket" && !NETWORK.includes(each.do));
  const settings = assignments({
    attempt_count: attempts.length,
    slice_count: SLICES,
    slice_seconds: (Math.ceil(timeoutMs / SLICES) / 1000).toFixed(3),
    third: (timeoutMs / 3000).toFixed(3),
    whole_seconds: Math.ceil(timeoutMs / 1000),
    configured_proxy: proxy,
    workspace,
    describes: describe ? 1 : "",
    uses_network: watched.length > 0 ? 1 : "",
  });
  return [
    settings,
    ...authorityLines(orders),
    "network_attempts() { gather_authorities",
    ...watched,
    "}",
    "local_attempts() { :",
    ...local,
    "}",
  ];
}
