import { type ExposureView, plainText } from "@fencewalk/core";
import { exposurePageSchema } from "@fencewalk/core/views";
import { type Evidence, evidenceOf } from "../evidence/evidence.ts";
import { evidencePage } from "../evidence/page.ts";
import { typedPeriod } from "../evidence/period.ts";
import { Client, MAX_PAGE } from "../remote/client.ts";
import { openOutput } from "../reports/output-file.ts";

/** A page of HTML is of no use on a terminal. */
const FILE_AT_A_TERMINAL = "fencewalk-report.html";

interface Flags {
  url: string;
  from?: string;
  to?: string;
  format?: string;
  output?: string;
  sandbox?: string;
  search?: string;
}

async function gather(flags: Flags): Promise<Evidence> {
  const { sandbox, search } = flags;
  const wanted = { ...typedPeriod(flags, Date.now()), sandbox, q: search, limit: MAX_PAGE };
  const client = new Client(flags.url);
  let page = await client.call("exposure", exposurePageSchema, { query: wanted });
  // Every page must be of the same period, though the service's clock moves on.
  const { from, to } = page;
  const views: ExposureView[] = page.items;
  while (page.next !== null) {
    const query = { ...wanted, from, to, cursor: page.next };
    page = await client.call("exposure", exposurePageSchema, { query });
    views.push(...page.items);
  }
  const { deletedSandboxes } = page;
  const generatedAt = new Date().toISOString();
  return evidenceOf(
    { from, to, generatedAt, filter: { sandbox, search }, deletedSandboxes },
    views,
  );
}

export async function report(flags: Flags): Promise<void> {
  const isJson = flags.format ? flags.format === "json" : /\.json$/i.test(flags.output ?? "");
  const evidence = await gather(flags);
  const text = isJson ? `${JSON.stringify(evidence, null, 2)}\n` : evidencePage(evidence);
  const file = flags.output ?? (process.stdout.isTTY && !isJson ? FILE_AT_A_TERMINAL : "-");
  const write = openOutput(file);
  write?.(text);
  const summary = `Was it contained? ${evidence.answer}\nThe report is in ${plainText(file)}\n`;
  process.stdout.write(write ? summary : text);
}
