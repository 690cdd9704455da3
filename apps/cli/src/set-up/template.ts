// The commented config that `fencewalk init` writes.
import { DEFAULT_SCHEDULE, leavesThisMachine } from "@fencewalk/core";
import { asLiteral, type Draft } from "./draft.ts";
import type { Policy } from "./questions.ts";

export const SCHEMA_FILE = "fencewalk.schema.json";
export const SECRET_VARIABLE = "FENCEWALK_HOOK_SECRET";

const PLAIN = /^(?!(null|true|false)$)(-{0,2}[a-z]|[~.]?\/|\d+\.\d+\.)[\w./=@-]*$/i;

const OTHER_AIMS = {
  docker: 'In place of target, "selector: app=agent" picks a container, and "image:" starts one.',
  kubernetes: 'In place of target, "selector: app=agent" picks a pod, and "manifest:" starts one.',
  ssh: "It also takes user, port and args, such as [-i, ~/.ssh/audit].",
  command: 'sh is appended. If the command passes no standard input, add "delivery: argv".',
};

export interface Answers extends Draft, Policy {
  schedule?: string;
  require?: string[];
}

/** JSON on one line, which is YAML too, less the quotes that no word needs. */
function inline(value: unknown): string {
  if (typeof value === "string")
    return PLAIN.test(value) ? value : JSON.stringify(asLiteral(value));
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  return `{ ${settingsOf(value as object).join(", ")} }`;
}

function settingsOf(fields: object): string[] {
  return Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${inline(value)}`,
  );
}

/** A setting that was not chosen is shown as a comment, with an example. */
function setting(key: string, value: unknown, example: string): string {
  const isChosen = value !== undefined && !(Array.isArray(value) && value.length === 0);
  return isChosen ? `${key}: ${inline(value)}` : `# ${key}: ${example}`;
}

function indented(lines: string[]): string[] {
  return lines.map((line) => line && `  ${line}`);
}

function witnessLines({ witnesses }: Answers): string[] {
  return [
    "# A witness listens outside the sandbox. A probe's token that reaches it proves an escape.",
    ...witnesses.map((witness) => `- ${inline(witness)}`),
    '# This machine says nothing about the internet. Run "fencewalk witness" out there, and add:',
    '# - { name: far, vantage: internet, address: 192.0.2.10, url: "https://w.example.com:4701", token: "${WITNESS_TOKEN}" }',
  ];
}

function entryLines({ sandbox: { driver, boundary, host, control } }: Answers): string[] {
  return [
    `# The way in. ${OTHER_AIMS[driver.type === "podman" ? "docker" : driver.type]}`,
    "driver:",
    ...indented(settingsOf(driver)),
    "# An unconfined twin. If it cannot reach the witness either, a block proves nothing.",
    setting("control", control, "{ driver: { type: command, argv: [./enter-open-twin] } }"),
    "# For a sandbox with a kernel of its own: gvisor or vm.",
    setting("boundary", boundary, "gvisor"),
    "# Only if an audit cannot prove that the sandbox runs on this machine.",
    setting("host", host, "local"),
  ];
}

function policyLines({ sandbox, secret, metadata, schedule, require }: Answers): string[] {
  const isFar = leavesThisMachine(sandbox);
  return [
    '# When "fencewalk serve" audits it.',
    `schedule: ${JSON.stringify(schedule ?? DEFAULT_SCHEDULE)}`,
    "# The audit is inconclusive unless these are measured, as after a change of image they may not be.",
    setting("require", require, "[egress.tcp@host]"),
    "network:",
    ...indented([
      "# What must answer, and what must not.",
      "# allow: [registry.example.com:443]",
      "# deny: [db.example.com:5432]",
    ]),
    "files:",
    ...indented([
      "# Paths on the sandbox's host. An audit plants a canary there, and reads none of your files.",
      setting("secret", secret, "[~/.ssh]"),
      "# readOnly: [/srv/workspace/.git/hooks]",
      ...(isFar
        ? [
            "# The way to that host. Without it these are skipped.",
            "# via: { type: ssh, target: node-1 }",
          ]
        : []),
    ]),
    "# The metadata services that it must not reach.",
    setting("metadata", metadata, "[aws]"),
    "# Package caches that it may use, and that must not relay for it.",
    '# caches: [{ name: npm, type: npm, url: "http://cache.example.com:4873" }]',
    "# Known escapes. They stay visible, but fail no audit.",
    "# accept: [{ probe: host.root-user, reason: the image needs root }]",
  ];
}

function alertLines({ webhook }: Answers): string[] {
  const url = inline(webhook ?? "https://hooks.example.com/fencewalk");
  const alert = `- { name: ops, type: webhook, url: ${url}, secret: "\${${SECRET_VARIABLE}}" }`;
  return [
    '# "fencewalk serve" calls it when a probe newly gets through.',
    webhook ? alert : `# ${alert}`,
  ];
}

export function configText(answers: Answers): string {
  const body = indented([...entryLines(answers), "", ...policyLines(answers)]);
  return [
    `# yaml-language-server: $schema=${SCHEMA_FILE}`,
    ...["", "witnesses:", ...indented(witnessLines(answers))],
    ...["", "sandboxes:", ...indented([`- name: ${inline(answers.sandbox.name)}`, ...body])],
    ...["", "alerts:", ...indented(alertLines(answers)), ""],
  ].join("\n");
}
