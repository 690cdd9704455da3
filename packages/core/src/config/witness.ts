import type { z } from "zod";
import { complain, list, scalar, section, word } from "../document/shapes.ts";
import { VANTAGES } from "../vocabulary.ts";
import * as value from "./values.ts";

const MAX_PORTS = 64;
export const DEFAULT_WITNESS_PORTS = {
  tcp: [22, 53, 80, 443, 853, 4700],
  udp: [53, 123, 443, 4700],
};
export const DEFAULT_CONTROL_PORT = 4701;
export const WITNESS_TOKEN_REMEDY =
  "Use 16 to 512 random ASCII characters without spaces. Make one with: openssl rand -hex 32";

export function isStrongToken(token: string): boolean {
  return /^[!-~]{16,512}$/.test(token) && new Set(token).size >= 6;
}

const ports = list(value.port).transform((listed, context) => {
  if (listed.length <= MAX_PORTS) return [...new Set(listed)];
  const message = `more than ${MAX_PORTS} ports`;
  return complain(context, message, "List the few that matter most.");
});

/** Behind a function, so that it is in no dump or hash of the config. */
const token = scalar("a strong token", WITNESS_TOKEN_REMEDY, (text) =>
  isStrongToken(text.trim()) ? { reveal: (): string => text.trim() } : undefined,
);

const portLists = section({
  tcp: ports
    .optional()
    .describe(
      `Up to ${MAX_PORTS} TCP ports. Default: those of ${DEFAULT_WITNESS_PORTS.tcp.join(", ")} that are free.`,
    ),
  udp: ports
    .optional()
    .describe(
      `Up to ${MAX_PORTS} UDP ports. Default: those of ${DEFAULT_WITNESS_PORTS.udp.join(", ")} that are free.`,
    ),
});

const outline = {
  name: value.name.describe("Part of each check's name, so renaming it starts a new history."),
  vantage: word(VANTAGES).describe("Where it stands, seen from the sandbox."),
};

export const witnessOutlineSchema = section(outline);

const entry = section({
  ...outline,
  address: value.ipv4.describe(
    "The address at which a sandbox would reach it, if its network were open.",
  ),
  inside: value.ipv4
    .optional()
    .describe(
      "Where sandboxes reach `address`, if their network gives it another, as rootless Podman's does. It needs a `control` twin.",
    ),
  address6: value.ipv6.optional().describe("Its IPv6 address, for the IPv6 checks."),
  hostname: value.hostname
    .optional()
    .describe("A name that resolves to `address`. Proxies and caches are asked for it too."),
  zone: value.hostname
    .optional()
    .describe(
      "A DNS zone that is delegated to its port 53, for the checks of leaks through a resolver.",
    ),
  ports: portLists
    .optional()
    .describe(
      "The ports that are probed. If a listed one cannot be bound, its checks are inconclusive.",
    ),
  url: value.baseUrl
    .optional()
    .describe(
      "The control port of a standalone `fencewalk witness`. Without it, the auditing process runs the witness.",
    ),
  token: token
    .optional()
    .describe(
      "With `url`: the token that the witness was started with, of 16 to 512 ASCII characters without spaces.",
    ),
  ca: value.hostPath
    .optional()
    .describe(
      "A PEM file with the CA of an `https` url, which is trusted in place of the public ones.",
    ),
});

export type WitnessConfig = z.output<typeof entry>;

/** Reads the value of a flag as that of the key of the same name. */
export const WITNESS_VALUES = {
  address: value.ipv4,
  address6: value.ipv6,
  zone: value.hostname,
  ports,
};

export function isProbedPort(
  port: number,
  witness: Pick<WitnessConfig, "ports" | "zone">,
): boolean {
  const probed = witness.ports?.tcp ?? DEFAULT_WITNESS_PORTS.tcp;
  return probed.includes(port) || (port === 53 && witness.zone !== undefined);
}

function isProbed({ host, port }: value.Address, witness: WitnessConfig): boolean {
  const { address, address6, hostname } = witness;
  return [address, address6, hostname].includes(host) && isProbedPort(port, witness);
}

export const witnessSchema = entry.transform((witness, context) => {
  const { url, token, ca } = witness;
  if (url && !token) {
    const remedy = 'Give the one that it was started with, as in token: "${WITNESS_TOKEN}".';
    complain(context, "missing: a witness with a url needs a token", remedy, ["token"]);
  }
  if (token && !url) {
    const remedy = `Give its control port, as in url: https://w.example.com:${DEFAULT_CONTROL_PORT}, or remove the token.`;
    complain(context, "missing: a witness with a token needs a url", remedy, ["url"]);
  }
  if (ca && !url?.startsWith("https:")) {
    complain(context, "only an https url has a CA", "Use an https url, or remove ca.", ["ca"]);
  }
  if (url && isProbed(value.urlAddress(url), witness)) {
    const remedy = `Give the control port a number of its own, such as ${DEFAULT_CONTROL_PORT}.`;
    complain(context, "the control port is also a port that is probed", remedy, ["url"]);
  }
  return witness;
});
