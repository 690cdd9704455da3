import type { Role } from "@fencewalk/core/views";
import {
  type ReactNode,
  type RefObject,
  type SubmitEvent,
  useId,
  useLayoutEffect,
  useRef,
} from "react";
import { refreshAll } from "../api/client.ts";
import { dropRepeatedClicks, type Once, useOnce } from "../api/once.ts";
import { useMay } from "../api/session.ts";
import { Failure } from "./notice.tsx";
import { announce } from "./toast.tsx";

export type Fields = Partial<Record<string, string>>;

/** Makes a change, and gives the sentence that tells of it. */
export type Act = (fields: Fields) => Promise<string>;

export function useAction(act: Act): Once<string, Fields> {
  return useOnce({
    mutationFn: act,
    onSuccess: (sentence) => {
      announce(sentence);
      void refreshAll();
    },
  });
}

export function fieldsOf(event: SubmitEvent<HTMLFormElement>): Fields {
  event.preventDefault();
  const entries = [...new FormData(event.currentTarget)];
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value).trim()]));
}

/** An action often removes its own button. The focus then stays in the page's content. */
function useKeptFocus(): RefObject<HTMLSpanElement | null> {
  const holder = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    const element = holder.current;
    return () => {
      if (!element?.contains(document.activeElement)) return;
      document.querySelector("main")?.focus({ preventScroll: true });
    };
  }, []);
  return holder;
}

/** Shows its controls to a role that may use them. To others it says `otherwise`, if anything. */
export function Only(props: { to: Role; otherwise?: string; children: ReactNode }): ReactNode {
  if (useMay(props.to)) return props.children;
  return (
    props.otherwise && (
      <p className="quiet small">
        It takes an {props.to}’s token to {props.otherwise}.
      </p>
    )
  );
}

export function ActionButton({ act, children }: { act: Act; children: ReactNode }): ReactNode {
  const { mutate, isPending, error } = useAction(act);
  return (
    <span className="contents" ref={useKeptFocus()}>
      {/* A disabled button would lose the focus. */}
      <button type="button" aria-disabled={isPending} onClick={() => mutate({})}>
        {children}
      </button>
      <Failure error={error} />
    </span>
  );
}

interface DialogProps {
  opener: ReactNode;
  title: string;
  confirm: string;
  act: Act;
  children: ReactNode;
}

/** A button that asks first, with a fresh form each time. The browser traps the focus in the dialog, and returns it. */
export function ActionDialog({ opener, title, confirm, act, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { mutate, reset, isPending, error } = useAction(act);
  const close = (): void => dialog.current?.close();
  const open = (): void => {
    dropRepeatedClicks();
    reset();
    dialog.current?.querySelector("form")?.reset();
    dialog.current?.showModal();
  };
  return (
    <span className="contents" ref={useKeptFocus()}>
      <button type="button" aria-haspopup="dialog" onClick={open}>
        {opener}
      </button>
      <dialog ref={dialog} aria-labelledby={titleId}>
        <form className="form" onSubmit={(event) => mutate(fieldsOf(event), { onSuccess: close })}>
          <h2 id={titleId}>{title}</h2>
          {children}
          <Failure error={error} />
          <div className="controls end">
            <button type="button" onClick={close}>
              Cancel
            </button>
            <button type="submit" className="primary" aria-disabled={isPending}>
              {confirm}
            </button>
          </div>
        </form>
      </dialog>
    </span>
  );
}
