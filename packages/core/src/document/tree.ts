import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap } from "yaml";
import { misreadingOf } from "./misreadings.ts";
import type { Complaint, KeyPath } from "./problem.ts";
import { MAX_DEPTH, QUOTE_STARS, SyntaxMistake, TOO_DEEP } from "./syntax.ts";

const MAX_VALUES = 1_000_000;

export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Nothing at all, or `{}`. */
export function isEmpty(value: unknown): boolean {
  return value == null || (isFields(value) && Object.keys(value).length === 0);
}

/**
 * Turns YAML nodes into plain values and remembers where each key stood. The library's own
 * `toJS` loses positions, and its `maxAliasCount` does not bound the size of what aliases expand
 * to. Both `toJS` and `uniqueKeys` take time by the square of the number of aliases or keys.
 */
export class TreeBuilder {
  readonly complaints: (Complaint & { offset: number })[] = [];
  private readonly offsets = new WeakMap<object, Map<PropertyKey, number>>();
  private readonly anchors = new Map<string, { value: unknown; size: number; depth: number }>();
  private size = 0;
  private deepest = 0;

  build(node: ParsedNode | null, path: KeyPath = []): unknown {
    if (!node) return null;
    if (isAlias(node)) return this.expand(node.source, node.range[0], path);
    const [sizeBefore, deepestBefore] = [this.size, this.deepest];
    this.deepest = 0;
    this.count(1, path.length, node.range[0]);
    const misreading = misreadingOf(node, path);
    if (misreading) this.complaints.push({ offset: node.range[0], path, ...misreading });
    const value = this.convert(node, path);
    if (node.anchor) {
      const extent = { size: this.size - sizeBefore, depth: this.deepest - path.length };
      this.anchors.set(node.anchor, { value, ...extent });
    }
    this.deepest = Math.max(this.deepest, deepestBefore);
    return value;
  }

  /** Where the value at the path stands, or else the nearest thing that holds it. */
  offsetOf(root: unknown, path: KeyPath): number {
    let offset = 0;
    let value = root;
    for (const step of path) {
      if (step === 0 && !Array.isArray(value)) continue; // One value stood for a list.
      const found = this.offsets.get(value as object)?.get(step);
      if (found === undefined) break;
      offset = found;
      value = (value as Record<PropertyKey, unknown>)[step];
    }
    return offset;
  }

  private count(size: number, depth: number, offset: number): void {
    this.size += size;
    this.deepest = Math.max(this.deepest, depth);
    if (depth > MAX_DEPTH) throw new SyntaxMistake(offset, TOO_DEEP);
    if (this.size > MAX_VALUES) {
      const message = "the file holds more than a million values once aliases are expanded";
      throw new SyntaxMistake(offset, { message, remedy: "Use profiles instead of aliases." });
    }
  }

  private expand(name: string, offset: number, path: KeyPath): unknown {
    const anchor = this.anchors.get(name);
    if (!anchor) {
      const remedy = `Define the anchor further up. ${QUOTE_STARS}`;
      this.complaints.push({ offset, path, message: "this alias names no anchor", remedy });
      return null;
    }
    this.count(anchor.size, path.length + anchor.depth, offset);
    return anchor.value;
  }

  private convert(node: ParsedNode, path: KeyPath): unknown {
    if (isMap(node)) return this.fields(node, path);
    if (isSeq(node)) {
      const items = node.items.map((item, index) => this.build(item, [...path, index]));
      this.offsets.set(items, new Map(node.items.map((item, index) => [index, item.range[0]])));
      return items;
    }
    return isScalar(node) ? node.value : null;
  }

  private fields(node: YAMLMap.Parsed, path: KeyPath): Fields {
    const own = new Map<string, [unknown, number]>();
    const merged = new Map<string, [unknown, number]>();
    for (const pair of node.items) {
      const offset = pair.key?.range[0] ?? node.range[0];
      const written = this.build(pair.key, path);
      if (typeof written === "object" && written !== null) {
        const remedy =
          "If this is a template's {{ }}, fill it in first. Else look for a stray bracket.";
        this.complaints.push({ offset, path, message: "a key must be plain text", remedy });
        continue;
      }
      const key = String(written);
      const value = this.build(pair.value, key === "<<" ? path : [...path, key]);
      const sources = [value].flat();
      if (key === "<<" && sources.every(isFields)) {
        for (const source of sources) {
          for (const [name, at] of this.offsets.get(source) ?? []) {
            if (!merged.has(String(name))) merged.set(String(name), [source[String(name)], at]);
          }
        }
      } else if (own.has(key)) {
        const complaint = { message: "this key is repeated", remedy: "Keep one of the two." };
        this.complaints.push({ offset, path: [...path, key], ...complaint });
      } else {
        own.set(key, [value, offset]);
      }
    }
    const entries = [...new Map([...merged, ...own])];
    const fields = Object.fromEntries(entries.map(([key, [value]]) => [key, value]));
    this.offsets.set(fields, new Map(entries.map(([key, [, offset]]) => [key, offset])));
    return fields;
  }
}
