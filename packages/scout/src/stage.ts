import type { ScoutOrders } from "./orders.ts";
import type { Order } from "./wire.ts";

/**
 * One scout's part of the script. If its runtime is there, it prints the reply and exits. If not,
 * it attempts nothing and lets the shell read on. `marker` is the two halves of the reply's mark.
 */
export type Stage = (orders: ScoutOrders, marker: readonly [string, string]) => string;

/** An interpreter that is too old, or lacks a module, ends with this before it attempts anything. */
export const UNFIT = 86;

/** A function of the script, which a stage calls before it exits. */
export const READ_REST = "fencewalk_read_rest";

export function isForProxy(order: Order): boolean {
  return order.do === "exchange" && (order.to === "proxy" || order.to === "socks");
}

export function shellWord(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** printf is built in, so no limit on arguments applies. A here-document could need /tmp. */
export function pipeTo(program: string, options: string, source: string): string {
  return [
    `if command -v ${program} >/dev/null 2>&1; then`,
    `printf '%s\\n' ${shellWord(source)} | ${program} ${options}`,
    `status=$?; case $status in ${UNFIT}|126|127) ;; *) ${READ_REST}; exit $status;; esac`,
    "fi",
  ].join("\n");
}
