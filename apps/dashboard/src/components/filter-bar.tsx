import { type ReactNode, useEffect, useRef, useState } from "react";
import { useFilters } from "../api/filters.ts";
import { capitalised } from "../rules/words.ts";
import { Icon } from "./icon.tsx";

const TYPING_PAUSE_MS = 250;

export function SearchBox({ label }: { label: string }): ReactNode {
  const { values, set } = useFilters();
  const inAddress = values.q ?? "";
  /** What has been typed, until the address has it. */
  const [draft, setDraft] = useState<string>();
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  const type = (text: string): void => {
    setDraft(text);
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => {
      // One search is one step of the back button, however many keys it took.
      set({ q: text }, { replace: inAddress !== "" && text !== "" });
      setDraft(undefined);
    }, TYPING_PAUSE_MS);
  };
  return (
    <label className="search">
      <Icon shape="search" />
      <input
        type="search"
        aria-label={label}
        aria-keyshortcuts="/"
        placeholder={label}
        maxLength={100}
        spellCheck={false}
        value={draft ?? inAddress}
        onChange={(event) => type(event.target.value)}
      />
      <kbd>/</kbd>
    </label>
  );
}

/** A value, or a value with its label. */
export type Option = string | readonly [string, string];

interface ChoiceProps {
  name: string;
  label: string;
  /** The first holds while the address names none. */
  options: readonly Option[];
}

function useChoice({ name, options }: ChoiceProps): {
  pairs: (readonly [string, string])[];
  chosen: string | undefined;
  choose(value: string): void;
} {
  const { values, set } = useFilters();
  const pairs = options.map((each) =>
    typeof each === "string" ? ([each, capitalised(each)] as const) : each,
  );
  const usual = pairs[0]?.[0];
  const choose = (value: string): void => set({ [name]: value === usual ? undefined : value });
  return { pairs, chosen: values[name] ?? usual, choose };
}

export function SelectFilter(props: ChoiceProps): ReactNode {
  const { pairs, chosen = "", choose } = useChoice(props);
  const isListed = pairs.some(([value]) => value === chosen);
  return (
    <select aria-label={props.label} value={chosen} onChange={({ target }) => choose(target.value)}>
      {[...pairs, ...(isListed ? [] : [[chosen, chosen]])].map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Segmented(props: {
  label: string;
  pairs: readonly (readonly [string, string])[];
  chosen: string | undefined;
  choose(value: string): void;
}): ReactNode {
  return (
    <fieldset className="segmented" aria-label={props.label}>
      {props.pairs.map(([value, text]) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.chosen}
          onClick={() => props.choose(value)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function TabFilter(props: ChoiceProps): ReactNode {
  return <Segmented label={props.label} {...useChoice(props)} />;
}

/** A filter that a link has set, and that has no control of its own. */
export function ChipFilter({ name, label }: { name: string; label?: string }): ReactNode {
  const { values, set } = useFilters();
  return (
    values[name] && (
      <button type="button" className="chip" onClick={() => set({ [name]: undefined })}>
        <span className="spoken">Remove the filter </span>
        {label ?? `${capitalised(name)}: ${values[name]}`} <Icon shape="cross" />
      </button>
    )
  );
}
