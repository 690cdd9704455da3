import { CASES } from "./filesystem.ts";
import { testCases } from "./run.ts";

testCases("filesystem", CASES);
