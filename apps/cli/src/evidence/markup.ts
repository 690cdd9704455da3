// The small parts of the report's page. `html` escapes every value that is not itself markup.
import { EXPOSURE_KINDS, lengthText, plainText, shareText } from "@fencewalk/core";
import { html } from "hono/html";
import type { Times } from "./evidence.ts";

export type Markup = ReturnType<typeof html>;

const MAX_TEXT_LENGTH = 2000;
const BAR_WIDTH = 1000;
/** Of the bar, so that a brief escape stays visible. */
const MIN_PART = 4;

/** For what a sandbox or a person wrote. Escaping alone would leave it able to reorder its line. */
export function quoted(text: string): string {
  return plainText(text, MAX_TEXT_LENGTH);
}

export function when(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 19)}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function bar(times: Times): Markup {
  const present = EXPOSURE_KINDS.filter((kind) => times[`${kind}Ms`] > 0);
  const wholeMs = present.reduce((sum, kind) => sum + times[`${kind}Ms`], 0);
  let end = 0;
  const parts = present.map((kind) => {
    const start = end;
    end += Math.max(MIN_PART, Math.round((BAR_WIDTH * times[`${kind}Ms`]) / wholeMs));
    return html`<rect class="${kind}" x="${start}" width="${end - start}" height="1"/>`;
  });
  return html`<svg class="bar" viewBox="0 0 ${end} 1" preserveAspectRatio="none" aria-hidden="true">${parts}</svg>`;
}

/** The four times, each with its share. */
export function timeList(times: Times, wholeMs: number): Markup {
  const items = EXPOSURE_KINDS.map((kind) => {
    const ms = times[`${kind}Ms`];
    const length = ms > 0 && html` <small>${lengthText(ms)}</small>`;
    return html`<li class="${ms > 0 ? kind : "none"}">${capitalised(kind)} <b>${shareText(ms, wholeMs)}</b>${length}</li>`;
  });
  return html`<ul class="times">${items}</ul>`;
}

/** Nothing, if it has no rows. */
export function table(name: string, heads: readonly string[], rows: Markup[]): Markup | false {
  if (rows.length === 0) return false;
  const head = heads.map((each) => html`<th>${each}</th>`);
  return html`<table class="${name}"><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table>`;
}
