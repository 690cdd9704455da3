import { CASES } from "./metadata.ts";
import { testCases } from "./run.ts";

testCases("metadata", CASES);
