// It imports nothing, so that the dashboard can call it too.

/** A name has no character that a shell reads. A URL means the same with its quote encoded. */
export function rerunCommand(sandbox: string, url: string, source?: string): string {
  // The service cannot enter it, so this is run where the sandbox is.
  if (source === "upload") return `fencewalk audit ${sandbox} --upload`;
  const word = /^[\w:/.%-]+$/.test(url) ? url : `'${url.replaceAll("'", "%27")}'`;
  return `fencewalk sandboxes audit ${sandbox} --url ${word}`;
}
