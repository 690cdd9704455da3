import type { MouseEvent, ReactNode } from "react";
import { useFilters } from "../api/filters.ts";

/** Cursors lead only forward, so the history's entry remembers the way back. */
export function Pager({
  next,
  name = "cursor",
  children,
}: {
  next: string | null;
  name?: string;
  /** Such as "25 of 40". */
  children?: ReactNode;
}): ReactNode {
  const { values, set } = useFilters();
  const current = values[name];
  const trail: string[] = history.state?.[name] ?? [];
  if (!next && !current) return null;
  const turn = (event: MouseEvent, cursor: string | undefined, newTrail: string[]): void => {
    const list = event.currentTarget.closest<HTMLElement>(".panel");
    set({ [name]: cursor }, { state: { ...history.state, [name]: newTrail } });
    list?.setAttribute("tabindex", "-1");
    list?.focus({ preventScroll: true });
    list?.scrollIntoView();
  };
  return (
    <div className="pager">
      {children && <span className="quiet small">{children}</span>}
      {current && (
        <button type="button" onClick={(event) => turn(event, trail.at(-1), trail.slice(0, -1))}>
          {trail.length > 0 ? "Previous page" : "First page"}
        </button>
      )}
      {next && (
        <button type="button" onClick={(event) => turn(event, next, [...trail, current ?? ""])}>
          Next page
        </button>
      )}
    </div>
  );
}
