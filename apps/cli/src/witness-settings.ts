// The settings of `fencewalk witness`: its flags, and then its entry, if that or the config is named.
import { createReadStream, existsSync } from "node:fs";
import { createServer, isIP } from "node:net";
import {
  DEFAULT_CONTROL_PORT,
  errorCode,
  isStrongToken,
  plainText,
  suggest,
  UsageError,
  urlAddress,
  WITNESS_TOKEN_REMEDY,
  type WitnessConfig,
} from "@fencewalk/core";
import { EVERY_ADDRESS, readBody, readConfig, type StandaloneSettings } from "@fencewalk/engine";
import type { ControlSettings } from "@fencewalk/witness";

const MAX_FILE_BYTES = 256 * 1024;

export interface WitnessFlags {
  config: string;
  isConfigNamed: boolean;
  address?: string;
  address6?: string;
  tcp?: number[];
  udp?: number[];
  zone?: string;
  icmp: boolean;
  host?: string;
  port?: number;
  tokenFile?: string;
  tlsCert?: string;
  tlsKey?: string;
}

/** The file's name is not repeated: someone may have typed the token in its place. */
async function readSmallFile(flag: string, file: string): Promise<Buffer> {
  const read = await readBody(createReadStream(file), MAX_FILE_BYTES).catch(errorCode);
  if (Buffer.isBuffer(read)) return read;
  const remedy = "Name a file that this user may read.";
  throw new UsageError(`The file of ${flag} cannot be read (${read ?? "too large"}).\n  ${remedy}`);
}

async function tokenOf({ tokenFile }: WitnessFlags, entry?: WitnessConfig): Promise<string> {
  const inFile =
    tokenFile === undefined ? undefined : await readSmallFile("--token-file", tokenFile);
  const given = inFile ?? entry?.token?.reveal() ?? process.env.FENCEWALK_WITNESS_TOKEN ?? "";
  const token = given.toString().trim();
  if (isStrongToken(token)) return token;
  const cause = token
    ? "The witness's token is too weak, or has characters that a token may not have."
    : "The witness has no token. Set FENCEWALK_WITNESS_TOKEN, give --token-file, or name its entry in the config.";
  throw new UsageError(`${cause}\n  ${WITNESS_TOKEN_REMEDY}`);
}

async function tlsOf(flags: WitnessFlags, entry?: WitnessConfig): Promise<ControlSettings["tls"]> {
  const { tlsCert, tlsKey, port } = flags;
  if (tlsCert !== undefined && tlsKey !== undefined) {
    const cert = await readSmallFile("--tls-cert", tlsCert);
    const key = await readSmallFile("--tls-key", tlsKey);
    if (cert.length > 0 && key.length > 0) return { cert, key };
  }
  if (tlsCert !== undefined || tlsKey !== undefined)
    throw new UsageError("TLS needs a certificate and a key.\n  Give --tls-cert and --tls-key.");
  if (!entry?.url?.startsWith("https:") || port !== undefined) return undefined;
  const remedy = "Give --tls-cert and --tls-key, or --port if a proxy in front of it speaks TLS.";
  throw new UsageError(`The url of witness ${entry.name} is https.\n  ${remedy}`);
}

async function entryOf(file: string, name?: string): Promise<WitnessConfig> {
  const uses = { sandboxes: null, alerts: false, witness: name ?? (true as const) };
  const { witnesses, witnessNames } = (await readConfig({ config: file, uses })).config;
  const [entry] = witnesses;
  if (entry?.url) return entry;
  if (entry) {
    const remedy = "Give it a url and a token.";
    throw new UsageError(
      `Witness ${name} has no url, so the auditing process runs it.\n  ${remedy}`,
    );
  }
  throw new UsageError(
    name === undefined
      ? `${plainText(file)} does not have exactly one witness with a url.\n  Give this one a url and a token there, and run: fencewalk witness NAME`
      : `${plainText(file)} has no witness named "${plainText(name)}"\n  ${suggest(name, witnessNames)}`,
  );
}

/** The address, if this machine has it. Behind NAT it does not. */
function ifOwn(host: string | undefined): Promise<string | undefined> {
  if (!host || !(isIP(host) || host === "localhost")) return Promise.resolve(undefined);
  return new Promise((resolve) => {
    const server = createServer().on("error", () => resolve(undefined));
    server.listen({ host, port: 0 }, () => server.close(() => resolve(host)));
  });
}

export async function witnessSettings(
  name: string | undefined,
  flags: WitnessFlags,
): Promise<{ probed: StandaloneSettings; control: ControlSettings; notices: string[] }> {
  const usesConfig = name !== undefined || flags.isConfigNamed;
  const entry = usesConfig ? await entryOf(flags.config, name) : undefined;
  const given = flags.address ?? (await ifOwn(entry?.address));
  const address = given ?? EVERY_ADDRESS.address;
  const hasIpv6 = entry ? entry.address6 !== undefined : given === undefined;
  const address6 =
    flags.address6 ??
    (await ifOwn(entry?.address6)) ??
    (hasIpv6 ? EVERY_ADDRESS.address6 : undefined);
  const ports = { tcp: flags.tcp ?? entry?.ports?.tcp, udp: flags.udp ?? entry?.ports?.udp };
  const url = entry?.url ? urlAddress(entry.url) : undefined;
  const forUrl = url?.host.includes(":") ? EVERY_ADDRESS.address6 : EVERY_ADDRESS.address;
  const control = {
    host: flags.host ?? (url ? ((await ifOwn(url.host)) ?? forUrl) : address),
    port: flags.port ?? url?.port ?? DEFAULT_CONTROL_PORT,
    token: await tokenOf(flags, entry),
    tls: await tlsOf(flags, entry),
  };
  const behindNat =
    "The entry's address is not this machine's, as behind NAT, so it listens on all.";
  const unread = `${plainText(flags.config)} was not read. To use an entry of it, give that witness's name.`;
  return {
    probed: { address, address6, ports, zone: flags.zone ?? entry?.zone, icmp: flags.icmp },
    control,
    notices: [
      ...(entry && !given ? [behindNat] : []),
      ...(!entry && existsSync(flags.config) ? [unread] : []),
    ],
  };
}
