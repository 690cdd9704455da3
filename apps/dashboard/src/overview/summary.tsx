import type { OverviewView } from "@fencewalk/core/views";
import { type ReactNode, useContext } from "react";
import { Link } from "wouter";
import { useByClock } from "../api/clock.ts";
import { useHealth } from "../api/shared.ts";
import { DoubtContext } from "../components/badge.tsx";
import { Banner } from "../components/banner.tsx";
import { sandboxPath } from "../components/links.tsx";
import { Warning } from "../components/notice.tsx";
import { givenHealth, headlineOf, outdated } from "../rules/headline.ts";
import { counted, sandboxCount } from "../rules/words.ts";

const MAX_PROBLEMS = 3;

/** Undefined until a current answer has come. */
function useProblems(): string[] | undefined {
  const { data, error, isDoubted } = useHealth();
  if (error) return [`The service’s health is not known. ${error.message}`];
  return isDoubted ? undefined : data?.problems;
}

export function Summary(props: { overview: OverviewView; leaking: string[] }): ReactNode {
  const { overview, leaking } = props;
  const nowMs = useByClock(Number);
  const known = givenHealth(headlineOf(overview, nowMs, leaking), useProblems());
  const headline = useContext(DoubtContext)
    ? outdated(headlineOf(overview, Date.parse(overview.asOf), leaking))
    : known;
  return (
    <Banner state={headline.state} title={headline.sentence}>
      {headline.detail}
      {overview.gaps.length > 0 && " Coverage has gaps."}
    </Banner>
  );
}

/** What keeps Fencewalk from measuring, or from telling anyone. */
export function Ailments({ overview }: { overview: OverviewView }): ReactNode {
  const problems = useProblems() ?? [];
  const { blind } = overview.sandboxes;
  const ailments = [
    ...problems.slice(0, MAX_PROBLEMS).map((text) => ({ text, href: "/health", link: "Health" })),
    problems.length > MAX_PROBLEMS && {
      text: `${counted(problems.length - MAX_PROBLEMS, "more problem is", "more problems are")} known.`,
      href: "/health",
      link: "Health",
    },
    blind > 0 && {
      text: `Fencewalk cannot measure ${sandboxCount(blind)}.`,
      href: "/sandboxes?blind=true",
      link: "See why",
    },
    ...overview.missedInstances
      .slice(0, MAX_PROBLEMS)
      .map(({ sandbox, unmeasured, inconclusive }) => ({
        text: `${counted(unmeasured + inconclusive, "instance")} of ${sandbox} got no verdict in the last 24 hours.`,
        href: `/${sandboxPath(sandbox)}?instances=${unmeasured > 0 ? "unmeasured" : "inconclusive"}`,
        link: "See which",
      })),
    overview.parkedDeliveries > 0 && {
      text: `${counted(overview.parkedDeliveries, "alert was", "alerts were")} not delivered.`,
      href: "/deliveries?state=parked",
      link: "Replay",
    },
  ].filter((each) => each !== false);
  if (useContext(DoubtContext) || ailments.length === 0) return null;
  return (
    <Warning>
      <ul className="ailments">
        {ailments.map(({ text, href, link }) => (
          <li key={text}>
            {text} <Link href={href}>{link}</Link>
          </li>
        ))}
      </ul>
    </Warning>
  );
}
