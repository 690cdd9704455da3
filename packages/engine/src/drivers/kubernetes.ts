import type { DriverConfig } from "@fencewalk/core";
import { ask, linesOf } from "./ask.ts";
import { listed } from "./fresh.ts";
import { openFreshPod, previewFreshPod } from "./fresh-pod.ts";
import { kubectl } from "./kubectl.ts";
import { unchosen } from "./pod-manifest.ts";
import { type Driver, type DriverTools, option, type Transport } from "./transport.ts";

/** A native sidecar is among the init containers. */
const STATUS_LISTS = ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"];

/** A short line for each pod: whole pods would pass the limit on output in a large namespace. */
function rowTemplate({ container }: DriverConfig): string {
  // kubectl enters a sidecar or an ephemeral container only by its name.
  const running = STATUS_LISTS.slice(0, container ? undefined : 1).map(
    (list) => `{{range .status.${list}}}{{if .state.running}} {{.name}}{{end}}{{end}}`,
  );
  const row = `{{.metadata.name}} {{.metadata.creationTimestamp}}${running.join("")}{{"\\n"}}`;
  return `{{range .items}}{{if not .metadata.deletionTimestamp}}${row}{{end}}{{end}}`;
}

const DEFAULTED = /^Defaulted container "([\w-]+)" out of: (.*)$/m;

function execution(driver: DriverConfig, target: string, shell: string[]): string[] {
  const flags = ["--stdin", ...option("container", driver.container)];
  return kubectl(driver, "exec", ...flags, target, "--", ...driver.wrapper, ...shell);
}

const IMAGES = [
  "{.metadata.annotations.kubectl\\.kubernetes\\.io/default-container} {.spec.containers[0].name}",
  ...STATUS_LISTS.map((list) => `{range .status.${list}[*]}{"\\n"}{.name} {.imageID}{end}`),
].join("");

/** Without a name in the config, kubectl enters the annotated container, or else the first. */
async function imageOf(driver: DriverConfig, target: string, tools: DriverTools): Promise<string> {
  const question = kubectl(driver, "get", "pod", target, `--output=jsonpath=${IMAGES}`);
  const rows = linesOf(await ask(driver, question, tools)).map((row) => row.split(" "));
  const container = driver.container ?? rows[0]?.[0];
  return rows.slice(1).find(([name]) => name === container)?.[1] ?? "";
}

function listing(driver: DriverConfig): string[] {
  const filters = [`--selector=${driver.selector}`, "--field-selector=status.phase=Running"];
  return kubectl(driver, "get", "pods", ...filters);
}

function openLivePod(
  driver: DriverConfig,
  target: string,
  shell: string[],
  tools: DriverTools,
): Transport {
  return {
    argv: execution(driver, target, shell),
    image: (signal) => imageOf(driver, target, { ...tools, signal }),
    doubt: (run) => {
      const [, chosen, all = ""] = DEFAULTED.exec(run.stderrTail) ?? [];
      // Init and ephemeral containers are listed too, each with its kind in brackets.
      const others = all.split(", ").filter((name) => name !== chosen && /^[\w-]+$/.test(name));
      return chosen && unchosen(chosen, others);
    },
  };
}

export const kubernetes: Driver = {
  open: (driver, shell, tools) =>
    driver.target
      ? openLivePod(driver, driver.target, shell, tools)
      : openFreshPod(driver, shell, tools),
  preview: (driver) => {
    if (driver.manifest) return previewFreshPod(driver);
    const target = driver.target ?? "POD";
    const entering = [execution(driver, target, ["sh"]), kubectl(driver, "get", "pod", target)];
    return driver.selector ? [listing(driver), ...entering] : entering;
  },
  list: async (driver, tools) => {
    const output = `--output=go-template=${rowTemplate(driver)}`;
    const rows = await ask(driver, [...listing(driver), output], tools);
    return linesOf(rows).flatMap((row) => {
      const [name, created = "", ...running] = row.split(" ");
      const isUp = driver.container ? running.includes(driver.container) : running.length > 0;
      return isUp ? listed(name, created) : [];
    });
  },
};
