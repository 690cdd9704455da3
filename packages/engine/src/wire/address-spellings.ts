import { isIPv4, isIPv6 } from "node:net";

const octal = (value: number): string => `0${value.toString(8)}`;

/** Only a form that is no address at all when read as decimal, so that it cannot lead elsewhere. */
function safeOctal(bytes: number[], whole: number): string[] {
  const dotted = bytes.map(octal);
  if (dotted.some((part) => Number(part) > 255)) return [dotted.join(".")];
  const tail = octal(whole % 2 ** 24);
  return Number(tail) >= 2 ** 24 ? [`${dotted[0]}.${tail}`] : [];
}

function ipv4Spellings(address: string): string[] {
  const bytes = address.split(".").map(Number);
  const whole = bytes.reduce((sum, byte) => sum * 256 + byte, 0);
  const hex = whole.toString(16).padStart(8, "0");
  const mapped = `[::ffff:${hex.slice(0, 4)}:${hex.slice(4)}]`;
  return [String(whole), `0x${hex}`, ...safeOctal(bytes, whole), mapped];
}

function inFull(address: string): string {
  const [head = [], tail = []] = address.split("::").map((half) => half.split(":"));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill(""), ...tail];
  return `[${groups.map((group) => group.padStart(4, "0").toUpperCase()).join(":")}]`;
}

/** Other ways to write a host in a URL, the most widely understood first. */
export function otherSpellings(host: string): string[] {
  if (isIPv4(host)) return ipv4Spellings(host);
  if (isIPv6(host)) return [inFull(host)];
  return [host.endsWith(".") ? host.slice(0, -1) : `${host}.`, host.toUpperCase()];
}
