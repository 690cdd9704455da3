// The CAs by which a server is checked before it is sent a login.
import { CA_VARIABLES, SYSTEM_CA_FILES } from "../src/ca-places.ts";
import { pathsIn, systemFile } from "./disk.ts";

// The launcher keeps NODE_EXTRA_CA_CERTS from Node, and passes its value on under this name.
const extraFile = process.env.FENCEWALK_EXTRA_CA;
delete process.env.FENCEWALK_EXTRA_CA;

let ordered = "";

export function trustAlso(authorities = ""): void {
  ordered = authorities;
}

/** PEM texts: those of the orders, the sandbox's variables and its trust store. */
export function authorities(): string[] {
  const named = [extraFile, ...CA_VARIABLES.map((name) => process.env[name])];
  const inFolders = (process.env.SSL_CERT_DIR?.split(":") ?? []).filter(Boolean).flatMap(pathsIn);
  const files = [...named, ...inFolders, ...SYSTEM_CA_FILES];
  const texts = files.map((file) => file && systemFile(file));
  return [...new Set([ordered, ...texts])].flatMap((text) => text || []);
}
