import type { ReactNode } from "react";
import type { Shape } from "../rules/states.ts";

const PATHS = {
  cross: "M4 4l8 8M12 4l-8 8",
  check: "M3 8.5l3.5 3.5L13 4.5",
  query: "M5 5.5a3 3 0 1 1 4.4 2.6C8.5 8.6 8 9 8 10M8 13.2v.1",
  alert: "M8 2l6.5 11.5h-13zM8 6.8v2.4M8 11.3v.1",
  dash: "M4 8h8",
  ring: "M8 3.5a4.5 4.5 0 1 0 .01 0",
  wave: "M2.5 6.5c3-4 8 3 11-1M2.5 11c3-4 8 3 11-1",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  dots: "M3 7.5a.5.5 0 1 0 .01 0M8 7.5a.5.5 0 1 0 .01 0M13 7.5a.5.5 0 1 0 .01 0",
  search: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.5 10.5L14 14",
  chevron: "M6 3.5L10.5 8 6 12.5",
  system: "M2 3h12v8H2zM5.5 14h5",
  light:
    "M8 5.5a2.5 2.5 0 1 0 .01 0M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  dark: "M13.5 9.5a5.8 5.8 0 1 1-7-7 5.5 5.5 0 0 0 7 7z",
} satisfies Record<Shape, string> & Record<string, string>;

export function Icon({ shape }: { shape: keyof typeof PATHS }): ReactNode {
  return (
    <svg className={`icon icon-${shape}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[shape]} />
    </svg>
  );
}
