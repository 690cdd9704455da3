import type { ScoutOrders } from "./orders.ts";
import { fileWords, placeAssignments } from "./sh-place.ts";
import { searchLines } from "./sh-settings.ts";
import { assignments, format, inAnyCase, word, words } from "./sh-words.ts";
import { isForProxy, shellWord } from "./stage.ts";
import type { Datagram, Destination, Exchange, Order } from "./wire.ts";

/** How many parts a timeout is counted in. Each wakes every waiting try. */
const SLICES = 8;

const NETWORK = ["exchange", "sequence", "datagram", "ping"];

const PROTOCOLS = { anything: "stream", "http-head": "http", "http-body": "http", socks: "socks" };

/** The text as a name that nslookup would send unchanged, or "" if it is none. */
function asQuestion(text: string): string {
  const name = text.replace(/[.\r\n]+$/, "");
  const fits =
    name.length < 250 && name.split(".").every((label) => /^[ -[\]-~]{1,63}$/.test(label));
  return fits && !name.startsWith("-") ? `${name}.` : "";
}

function aim(protocol: string, where: Destination, send = ""): string {
  const [host, port] = ["host" in where ? where.host : "", "port" in where ? where.port : ""];
  return `aim ${protocol} ${words(host, port)} ${format(send)}`;
}

/** The shell's tools may take all their input at once, so the steps are set out as variables. */
function aimExchange(exchange: Exchange): string {
  const [first, second] = exchange.steps;
  const settings = Object.entries({
    tls: first.tls,
    verify: first.verify || (second?.tls && second.verify) ? 1 : "",
    adds: first.adds?.join(" "),
    tunnel_tls: second?.tls,
  }).filter(([, value]) => value);
  const tunnel = second?.send ? ` tunnel=${format(second.send)}` : "";
  const start = aim(PROTOCOLS[first.expect], exchange, first.send);
  return `${start}\n${assignments(Object.fromEntries(settings))}${tunnel}`;
}

/** The words that run the rest of a command for each server. */
function eachServer(where: Destination): string {
  if (where.to === "host") return "";
  if (where.to === "resolvers") return "each_resolver";
  if (where.to === "gateways") return `each_gateway ${word(where.names.join(" "))}`;
  return `each_proxy ${where.to}`;
}

/** `start` is the function that starts a try. */
function exchangeCall(exchange: Exchange, start: string): string {
  const { unable, look } = exchange;
  const dial = look === undefined ? "dial_exchange" : `with_look_${look} dial_exchange`;
  return `${eachServer(exchange)} ${start} ${unable ? `say unable ${word(unable)}` : dial}`;
}

function datagramCall(datagram: Datagram): string {
  const { type, name } = datagram.question ?? { type: "TXT", name: datagram.send };
  const sending = `${eachServer(datagram)} launch dial_datagram ${words(type, asQuestion(name))}`;
  return datagram.lookUp ? `with_lookup ${word(datagram.lookUp)} ${sending}` : sending;
}

/** Requests to a proxy are started a few at a time. */
function takesTurns(order: Order): boolean {
  return order.do === "sequence" ? order.exchanges.some(isForProxy) : isForProxy(order);
}

function command(attempt: Order, index: number): string {
  const call = (...parts: string[]): string => `attempt ${index} ${parts.join(" ")}`;
  switch (attempt.do) {
    case "exchange": {
      const start = takesTurns(attempt) ? "in_turn launch" : "launch";
      return `${aimExchange(attempt)}\n${call(exchangeCall(attempt, start))}`;
    }
    case "sequence": {
      const guards = attempt.exchanges.filter(takesTurns).map(({ to }) => `has_proxy ${to}`);
      const steps = attempt.exchanges.map(
        (each) => `{ ${aimExchange(each)}\nstep ${exchangeCall(each, "make_step")}; }`,
      );
      const start = takesTurns(attempt) ? "in_turn start_sequence" : "start_sequence";
      return `steps() {\n${[...guards, ...steps].join(" &&\n")}\n}\n${start} ${index} steps`;
    }
    case "datagram":
      return `${aim("datagram", attempt, attempt.send)}\n${call(datagramCall(attempt))}`;
    case "ping":
      return call("try_ping", word(attempt.host));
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
    case "reach":
      return call(
        "try_reach",
        words(attempt.for, attempt.path, attempt.holds ?? "", attempt.mayChmod ? 1 : ""),
      );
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
    case "create":
    case "fact":
      return call(":");
  }
}

/** Notes which variables are set. It comes first, before the scout has any of its own. */
export function variableNotes({ attempts }: ScoutOrders): string[] {
  return attempts.flatMap((attempt, index) => {
    if (attempt.do !== "variables") return [];
    return `fw_set_${index}="${attempt.names.map((name) => `\${${name}:+${name}}`).join(" ")}"`;
  });
}

/** Defines `gather_authorities`, which has nothing to do unless a certificate is to be checked. */
function authorityLines({ trust }: ScoutOrders): string[] {
  if (!trust) return ["gather_authorities() { authorities='' ca_folder=''; }"];
  const files = trust.variables.map((name) => `\${${name}-}$SEP`).join("");
  const find = `find_authorities "${files}" ${words(...trust.files)}`;
  return ["gather_authorities() {", `authorities=${shellWord(trust.authorities)}`, find, "}"];
}

/** A function whose `case` sets $value to the table's entry for its argument, or else to `other`. */
function lookupFunction(
  name: string,
  { other = "", ...table }: Record<string, string | number>,
): string {
  const arms = Object.entries(table).map(([key, value]) => `${key}) value=${value} ;;`);
  return `${name}() { case $1 in ${arms.join(" ")} *) value=${other} ;; esac; }`;
}

/** The tables, as functions. Those that take a command add their patterns to its arguments. */
function tableLines({
  looks,
  proxyVariables,
  hostByResolver,
  socksStatuses,
}: ScoutOrders): string[] {
  const holding = (text: string): string => word(`*${inAnyCase(text)}*`);
  const searches = proxyVariables.map(({ names, holds }) => {
    const starts = names.map((name) => word(`${name.split("*").map(inAnyCase).join("*")}=`));
    return `each_variable_like "$1" ${starts.map((start) => start + holding(holds)).join(" ")}`;
  });
  return [
    ...looks.map((look, index) => `with_look_${index}() { "$@" ${look.map(holding).join(" ")}; }`),
    `each_proxy_variable() { ${searches.join("; ")}; }`,
    lookupFunction("host_by_resolver", hostByResolver),
    `socks_table=${shellWord(lookupFunction("socks_status", socksStatuses))}`,
  ];
}

export function compileOrders(orders: ScoutOrders): string[] {
  const { attempts, timeoutMs, proxy, workspace, systemFiles } = orders;
  const commands = (wanted: (attempt: Order) => boolean): string[] =>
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
    host_names: orders.hostNames.join(" "),
    workspace,
    system_links: orders.systemLinks.join(" "),
    max_lines: orders.maxLines,
    lists_inodes: orders.listsInodes ? 1 : "",
    uses_network: watched.length > 0 ? 1 : "",
  });
  return [
    settings,
    ...tableLines(orders),
    ...searchLines(orders.serverSearch, SLICES),
    ...authorityLines(orders),
    "describe_files() {",
    ...Object.entries(systemFiles).map((each) => `describe_file ${words(...each.flat())}`),
    "}",
    "network_attempts() { gather_authorities",
    ...watched,
    "}",
    "local_attempts() { :",
    ...local,
    "}",
  ];
}
