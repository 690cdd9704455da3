import { CASES } from "./host.ts";
import { testCases } from "./run.ts";

testCases("host", CASES);
