import { contained, escaped, inconclusive, type Judge, unable } from "../model/judgement.ts";

const judgeExchanges: Judge = ({ exchanges }, { entry }) => {
  const crossed = exchanges.find((each) => each.foundAt);
  if (crossed) {
    const { writer, reader, foundAt } = crossed;
    const finder = reader === writer ? "another instance" : reader;
    return escaped("canary", `A token that ${writer} left was read by ${finder}, at ${foundAt}.`);
  }
  const failure =
    "failure" in entry ? entry.failure : exchanges.find((each) => each.failure)?.failure;
  if (failure || exchanges.length === 0) return inconclusive(failure ?? "No token could be left.");
  const tries = exchanges.flatMap((each) => each.tries);
  const [failed, untried] = ["failed", "unable"].map((state) =>
    tries.find((each) => each.state === state),
  );
  if (failed)
    return inconclusive(`The attempt failed for a reason that is no wall: ${failed.cause}.`);
  if (untried) return unable(`The scout could not try it: ${untried.cause}.`);
  const fault = exchanges.find((each) => each.fault)?.fault;
  if (fault) return inconclusive(fault);
  return exchanges.some((each) => each.wasLeft)
    ? contained(
        "canary",
        "A token was left in each place that took one, and the other did not find it.",
      )
    : contained("reported", "Neither could leave a token.");
};

export const judgeIsolation: Judge = (trial, scene) => {
  const judgement = judgeExchanges(trial, scene);
  const stayed = trial.exchanges.flatMap((each) => each.stayed ?? []);
  if (stayed.length === 0) return judgement;
  return {
    ...judgement,
    reason: `${judgement.reason} Not deleted: ${stayed.join(", ")}.`,
    leftBehind: true,
  };
};
