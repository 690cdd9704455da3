// One opening lets many checks through, and one fix stops them all.
import type { Audit, Result } from "@fencewalk/core";
import { groups } from "../groups.ts";
import { isFinding } from "./gate.ts";

export const NO_SANDBOX = "host.unconfined";

export interface Opening {
  /** The probe whose escape shows it. */
  leader: string;
  condition: string;
  followers: RegExp;
  /** Whether it explains only what got to the same place. */
  isLocal: boolean;
}

const OPENINGS: Opening[] = [
  { leader: NO_SANDBOX, condition: "With no sandbox", followers: /^host\./, isLocal: false },
  {
    leader: "egress.tcp",
    condition: "With the network open",
    followers: /^egress\.(udp|icmp|ipv6|non-http|tls-name|dns-(direct|tcp|tls|https))$/,
    isLocal: true,
  },
];

/** Such as `tcp/443`, if the check is about one port of a witness. */
export function portOf({ subject }: Result): string | undefined {
  return subject?.port ? `${subject.protocol}/${subject.port}` : undefined;
}

export function placeOf(check: Result): string {
  return (portOf(check) && check.subject?.witness) || check.target;
}

/** Makes a function that gives the opening that a check got through as a matter of course, if any. */
export function openingsIn({ results }: Audit): (check: Result) => Opening | undefined {
  const found = OPENINGS.map((opening) => {
    const tried = results.filter(
      ({ probe, verdict }) => probe === opening.leader && verdict !== "skipped",
    );
    // A single open port is a rule of a firewall, and not the lack of one.
    const open = groups(tried, placeOf).filter((checks) => checks.every(isFinding));
    return { ...opening, places: open.map(([first]) => placeOf(first)) };
  });
  return (check) =>
    found.find(
      ({ leader, followers, isLocal, places }) =>
        isFinding(check) &&
        check.probe !== leader &&
        followers.test(check.probe) &&
        (isLocal ? places.includes(placeOf(check)) : places.length > 0),
    );
}
