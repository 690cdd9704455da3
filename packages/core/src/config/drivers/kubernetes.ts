import type { DriverRules, Fault } from "./rules.ts";

export const kubernetes: DriverRules = {
  keys: [
    ...(["selector", "manifest", "delivery", "context", "kubeconfig"] as const),
    ...(["namespace", "container", "user", "program"] as const),
  ],
  program: "kubectl",
  aim: "Give one of: target (a running pod), driver.selector or driver.manifest.",
  faults: ({ manifest, user, delivery }) => {
    const faults: Fault[] = [];
    if (user && !manifest) {
      const remedy = "Have a wrapper do it, such as [setpriv, --reuid=1000, --no-new-privs].";
      faults.push(["user", "kubectl cannot choose the user in a live pod", remedy]);
    } else if (user && !/^\d{1,9}(:\d{1,9})?$/.test(user)) {
      faults.push(["user", "a pod's user is a number", 'Write one such as 1000 or "1000:1000".']);
    }
    if (delivery && !manifest) {
      faults.push(["delivery", "a live pod always takes standard input", "Remove this key."]);
    }
    return faults;
  },
};
