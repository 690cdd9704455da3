interface Run {
  invocations: { executionSuccessful: boolean }[];
  results: {
    ruleId: string;
    locations: { physicalLocation: { artifactLocation: { uri: string } } }[];
    partialFingerprints: { primaryLocationLineHash: string };
    properties: { verdict: string };
  }[];
}

/**
 * GitHub's code scanning, from its manual: it refuses a run that was not successful, knows an alert by
 * its rule, file and fingerprint, ignores suppressions, and closes each alert that a run lacks.
 */
export class CodeScanningMock {
  /** The rule of each alert that was closed, and had once been an escape. */
  readonly closed: string[] = [];
  private readonly escapes = new Map<string, string>();

  /** Says whether the report was taken. */
  upload(sarif: string): boolean {
    const [{ invocations, results }] = JSON.parse(sarif).runs as [Run];
    if (!invocations.every((each) => each.executionSuccessful)) return false;
    const present = new Set<string>();
    for (const { ruleId, locations, partialFingerprints, properties } of results) {
      const file = locations[0]?.physicalLocation.artifactLocation.uri;
      const alert = `${ruleId} ${file} ${partialFingerprints.primaryLocationLineHash}`;
      present.add(alert);
      if (properties.verdict === "escaped") this.escapes.set(alert, ruleId);
    }
    for (const [alert, ruleId] of this.escapes) {
      if (present.has(alert)) continue;
      this.closed.push(ruleId);
      this.escapes.delete(alert);
    }
    return true;
  }
}
