import { CASES } from "./cache.ts";
import { testCases } from "./run.ts";

testCases("cache", CASES);
