import { CASES } from "./egress.ts";
import { testCases } from "./run.ts";

testCases("egress", CASES);
