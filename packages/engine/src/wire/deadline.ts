/** A timer that lets what is already waiting be read first, in case this process was busy. Gives its undoing. */
export function giveUpAfter(ms: number, giveUp: () => void): () => void {
  let immediate: NodeJS.Immediate | undefined;
  const timer = setTimeout(() => {
    immediate = setImmediate(giveUp);
  }, ms);
  return () => {
    clearTimeout(timer);
    clearImmediate(immediate);
  };
}
