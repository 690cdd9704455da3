// Rules for showing what a probe's author wrote.

export function firstSentence(text: string): string {
  return /^.*?[.!?](?=\s+[A-Z]|\s+\w+:|$)/s.exec(text)?.[0] ?? text;
}

/** Anyone may write a probe, so its references are links only if they lead to the web. */
export function isWebAddress(text: string): boolean {
  return /^https?:\/\/\S+$/i.test(text) && URL.canParse(text);
}
