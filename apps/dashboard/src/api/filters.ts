import { useLocation } from "wouter";
// The `useSearch` of wouter's router decodes the text, and URLSearchParams would do so again.
import { useSearch } from "wouter/use-browser-location";
import { type Query, withQuery } from "./request.ts";

export interface Filters {
  values: Partial<Record<string, string>>;
  pick(...names: string[]): Query;
  /** A change of a filter leads each list back to its first page. */
  set(changes: Query, options?: { replace?: boolean; state?: unknown }): void;
}

/** A page with several lists has one for each, such as `configCursor`. */
const isCursor = (name: string): boolean => /cursor$/i.test(name);

/** Search, filters and paging live in the address. */
export function useFilters(): Filters {
  const [path, navigate] = useLocation();
  const values = Object.fromEntries(new URLSearchParams(useSearch()));
  return {
    values,
    pick: (...names) => Object.fromEntries(names.map((name) => [name, values[name] || undefined])),
    set: (changes, options) => {
      const isTurning = Object.keys(changes).every(isCursor);
      const kept = [...new URLSearchParams(location.search)].filter(
        ([name]) => isTurning || !isCursor(name),
      );
      navigate(withQuery(path, { ...Object.fromEntries(kept), ...changes }), options);
    },
  };
}
