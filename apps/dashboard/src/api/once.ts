import { type UseMutationOptions, useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";

/** A change is often done before a double click is. This is how long systems allow for one. */
const DOUBLE_CLICK_MS = 500;

const CLICK_EVENTS = ["mousedown", "click"] as const;

function dropIfRepeated(event: MouseEvent): void {
  if (event.detail > 1) {
    event.preventDefault();
    event.stopPropagation();
  } else for (const type of CLICK_EVENTS) removeEventListener(type, dropIfRepeated, true);
}

/** The rest of a double click would hit whatever has come under the pointer by then. */
export function dropRepeatedClicks(): void {
  for (const type of CLICK_EVENTS) addEventListener(type, dropIfRepeated, true);
}

export interface Once<Data, Input> {
  /** Does nothing while `isPending`. */
  mutate(input: Input, callbacks?: { onSuccess(): void }): void;
  reset(): void;
  isPending: boolean;
  data: Data | undefined;
  variables: Input | undefined;
  error: Error | null;
}

/** A mutation that a double click, or a double press of a key, makes once. */
export function useOnce<Data, Input = void>(
  options: UseMutationOptions<Data, Error, Input>,
): Once<Data, Input> {
  const { mutateAsync, reset, data, variables, error } = useMutation(options);
  // State alone would not do, since a second click may come before the next render.
  const isLocked = useRef(false);
  const [isPending, setPending] = useState(false);
  const lock = (locked: boolean): void => {
    isLocked.current = locked;
    setPending(locked);
  };
  const mutate: Once<Data, Input>["mutate"] = (input, callbacks) => {
    if (isLocked.current) return;
    lock(true);
    dropRepeatedClicks();
    mutateAsync(input, callbacks).then(
      () => setTimeout(lock, DOUBLE_CLICK_MS, false),
      () => lock(false),
    );
  };
  return { mutate, reset, isPending, data, variables, error };
}
