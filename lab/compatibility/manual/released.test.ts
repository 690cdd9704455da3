// What the manual of each release showed still works. The recorded surface has each key and flag
// alone, and so would miss a new rule that joins two.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { loadProbes } from "@fencewalk/engine";
import { describe, expect, onTestFinished, test } from "vitest";
import { RELEASES } from "../site/archive.ts";
import { complaintAbout } from "./complaint.ts";
import { loadExample } from "./examples.ts";

const probeIds = loadProbes().map(({ id }) => id);

test.each([
  ["audit --dokcer agent", /unknown option/],
  ["audit --fail-on grave", /Use one of/],
  ["sandboxes add eval-7", /--profile/],
  ["witness --tcp http", /invalid/],
])("the check refuses %s", (line, complaint) => expect(complaintAbout(line)).toMatch(complaint));

describe.each(readdirSync(RELEASES).filter((name) => name.endsWith("-manual.json")))(
  "%s",
  (name) => {
    const shown = JSON.parse(readFileSync(join(RELEASES, name), "utf8"));

    test.each(shown.configs)("a config in $from loads", (config) => {
      expect(() => loadExample(config, probeIds)).not.toThrow();
    });

    test.each(shown.probes)("a probe in $from loads", ({ text }) => {
      const folder = mkdtempSync(join(tmpdir(), "probes-"));
      onTestFinished(() => rmSync(folder, { recursive: true }));
      const [, family, probe] = /(\w+)\/([\w-]+)\.yaml/.exec(text);
      const file = join(folder, family, `${probe}.yaml`);
      mkdirSync(dirname(file));
      writeFileSync(file, text);
      expect(loadProbes([folder]).map(({ id }) => id)).toContain(`${family}.${probe}`);
    });

    test.each(shown.commands)("fencewalk $text, in $from, is understood", ({ text }) => {
      expect(complaintAbout(text)).toBeUndefined();
    });
  },
);
