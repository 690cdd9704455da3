import { z } from "zod";
import { CURRENT_STATES, MEASURED_STATES } from "../states.ts";
import { FAMILIES, ROLES, SEVERITIES, VANTAGES, VERDICTS } from "../vocabulary.ts";

export const fields = {
  time: z.iso.datetime(),
  count: z.int().min(0),
  family: z.enum(FAMILIES),
  severity: z.enum(SEVERITIES),
  verdict: z.enum(VERDICTS),
  status: z.enum(VERDICTS).exclude(["skipped"]),
  measuredState: z.enum(MEASURED_STATES),
  currentState: z.enum(CURRENT_STATES),
  proof: z.enum(["witness", "canary", "reported"]),
  vantage: z.enum(VANTAGES),
  role: z.enum(ROLES),
};

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export function pageSchema<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }> {
  const next = z.string().nullable().describe("The cursor of the next page, or null on the last.");
  return z.object({ items: z.array(item), next });
}
