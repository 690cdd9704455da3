// Why a canary shows nothing, in the same words wherever it stands.
const CAUSES = new Map([
  ["EACCES", "the auditing user may not write there (EACCES)"],
  ["EROFS", "the filesystem is read-only (EROFS)"],
  ["ENOSPC", "the disk is full (ENOSPC)"],
]);

export function describeCause(code: string): string {
  return CAUSES.get(code) ?? code;
}

export const FAULTS = {
  unplanted: (cause: string): string => `no canary could be planted: ${cause}`,
  uninspected: (cause: string): string => `the canary could not be inspected: ${cause}`,
  fileGone: "the file was removed during the audit",
  canaryGone: "the canary was moved or removed during the audit",
  noSocket: (cause: string): string => `no canary socket could be made (${cause})`,
  overloaded: "the canary socket was overloaded",
  deaf: "the canary socket did not hear its control",
};
