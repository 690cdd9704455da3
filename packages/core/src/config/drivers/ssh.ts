import type { DriverRules } from "./rules.ts";

export const ssh: DriverRules = {
  keys: ["port", "user", "args", "program"],
  program: "ssh",
  aim: "Give a target, such as agent@sandbox.example.com.",
  // A dot would lead into another domain.
  wildcard: "\\w-",
};
