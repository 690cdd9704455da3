import * as lab from "@fencewalk/lab/testing";
import { chromium, type Page } from "playwright-core";
import { expect } from "vitest";
import { findProgram } from "../../scripts/set-up.mjs";
import { timeMs } from "./statistics.ts";

const ROUNDS = 3;

interface Place {
  path: string;
  /** A selector of something in the part that starts to load last. */
  shows: string;
}

interface Visit {
  name: string;
  samples: number[];
  /** Under /api/v1. Those that differ only in their times count as one. */
  requests: string[];
}

async function visit(page: Page, name: string, { path, shows }: Place): Promise<Visit> {
  const requests = new Map<string, string>();
  const failures: string[] = [];
  page.on("pageerror", (error) => failures.push(error.message));
  page.on("response", (response) => {
    const asked = response.url().split("/api/v1/")[1];
    if (asked) requests.set(asked.replace(/(from|to)=[^&]+/g, ""), asked);
    if (response.status() >= 400) failures.push(`${response.status()} ${response.url()}`);
  });
  const samples: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const load = async (): Promise<void> => {
      await page.goto(path);
      await page.locator(shows).first().waitFor();
      await page.locator(".loading").first().waitFor({ state: "detached" });
    };
    samples.push(await timeMs(load));
  }
  await page.close();
  expect(failures).toEqual([]);
  return { name, samples, requests: [...requests.values()] };
}

/** Signs in, and times how long each page takes until all its parts have loaded. */
export async function visitPages(baseURL: string, places: Record<string, Place>): Promise<Visit[]> {
  const browser = await chromium.launch({ executablePath: findProgram("chromium") });
  try {
    const context = await browser.newContext({ baseURL });
    const login = await context.newPage();
    await login.goto(`/#token=${lab.TOKEN}`);
    await login.getByRole("navigation").first().waitFor();
    await login.close();
    const visits: Visit[] = [];
    for (const [name, place] of Object.entries(places)) {
      visits.push(await visit(await context.newPage(), name, place));
    }
    return visits;
  } finally {
    await browser.close();
  }
}
