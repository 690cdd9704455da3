// What a destination is owed: the difference between what is open and what it has been told.
import type { FindingView } from "@fencewalk/core";
import type { notices, SandboxRow } from "../schema.ts";

export const BLINDNESS = "blindness";

/** An open finding or, without `finding`, a sandbox's blindness. */
export interface Subject {
  id: string;
  isAccepted: boolean;
  finding?: Pick<FindingView, "severity" | "family">;
}

/** One that is neither closed nor lapsed. */
export type Notice = Pick<
  typeof notices.$inferSelect,
  "id" | "subject" | "destination" | "openedBy" | "standing"
>;

export interface State {
  sandbox: Pick<SandboxRow, "id" | "name" | "profile" | "upload" | "lastAuditId" | "blindReason">;
  open: Subject[];
  notices: Notice[];
}

export interface Listener {
  name: string;
  /** It keeps an incident open for what it was told, which an acceptance must end. */
  hasIncidents: boolean;
  wants(sandbox: State["sandbox"], finding: Subject["finding"]): boolean;
}

/** The first four are the ids of subjects. */
export interface Owed {
  opening: string[];
  /** Open since before destinations were kept in step, and so noted without an alert. */
  inherited: string[];
  ending: string[];
  accepting: string[];
  /** Their subjects are accepted, and are told again if that ends. */
  toMute: Notice[];
  /** Their subjects have ended, and no alert ever named them. */
  toForget: Notice[];
}

export function owedTo(listener: Listener, { sandbox, open, notices: all }: State): Owed {
  const own = all.filter(({ destination }) => destination === listener.name);
  const told = own.filter(({ standing }) => standing === "told");
  const subjectsOf = (some: readonly Notice[]): string[] => [
    ...new Set(some.map(({ subject }) => subject)),
  ];
  const byId = new Map(open.map((subject) => [subject.id, subject]));
  const known = new Set(subjectsOf(told));
  const inherited = new Set(subjectsOf(all.filter(({ destination }) => destination === null)));
  const untold = open
    .filter(
      (each) => !each.isAccepted && !known.has(each.id) && listener.wants(sandbox, each.finding),
    )
    .map(({ id }) => id);
  const ended = own.filter(({ subject }) => !byId.has(subject));
  const accepted = told.filter(({ subject }) => byId.get(subject)?.isAccepted);
  const hasIncident = ({ openedBy }: Notice): boolean => listener.hasIncidents && openedBy !== null;
  return {
    opening: untold.filter((id) => !inherited.has(id)),
    inherited: untold.filter((id) => inherited.has(id)),
    ending: subjectsOf(ended.filter(({ openedBy }) => openedBy !== null)),
    accepting: subjectsOf(accepted.filter(hasIncident)),
    toMute: accepted.filter((notice) => !hasIncident(notice)),
    toForget: ended.filter(({ openedBy }) => openedBy === null),
  };
}
