import { defineConfig } from "vitest/config";

const labTests = ["lab/tests/**/*.test.ts", "packages/*/src/**/*.lab.test.ts"];
// The conformance suite, and the files that hold the three scouts' verdicts against each other.
const scoutTests = [
  "lab/tests/scouts/*.test.ts",
  "lab/tests/{host-verdicts,isolation,metadata-providers,routes,undelivered}.test.ts",
  "lab/tests/caches/{access,makers,writes}.test.ts",
];

// scripts/transforms.mjs gives the labs of a large run what Vitest has transformed already.
const { LAB_TRANSFORMS } = process.env;
const experimental = { fsModuleCache: Boolean(LAB_TRANSFORMS), fsModuleCachePath: LAB_TRANSFORMS };

// These only end a test that has failed, so they leave room for a slow and busy machine.
const patience = {
  testTimeout: 180_000,
  hookTimeout: 180_000,
  // Each look costs a request, or the start of an engine's command.
  expect: { poll: { timeout: 60_000, interval: 250 } },
};

const inLab = {
  setupFiles: ["lab/src/testing/refuse-outside.ts", "lab/src/testing/tell-unfinished.ts"],
  ...patience,
  experimental,
};

const inSharedLab = { ...inLab, setupFiles: [...inLab.setupFiles, "lab/src/testing/share-lab.ts"] };

// Optimizing PGlite's WebAssembly is half of what a short-lived service costs.
const quickStarts = { execArgv: ["--liftoff-only"] };

export default defineConfig({
  test: {
    // A lab has one network. `npm test` runs several labs side by side.
    fileParallelism: false,
    experimental,
    projects: [
      {
        test: {
          name: "unit",
          include: [
            "{apps,packages}/*/src/**/*.test.ts",
            "lab/{src,compatibility,soak}/**/*.test.ts",
          ],
          exclude: labTests,
          ...patience,
          experimental,
        },
      },
      { test: { name: "transforms", include: ["lab/tests/shared-modules.ts"], ...inLab } },
      {
        test: {
          name: "lab",
          include: labTests,
          exclude: scoutTests,
          ...inSharedLab,
          ...quickStarts,
        },
      },
      {
        test: {
          name: "scouts",
          include: [
            ...scoutTests,
            "lab/tests/cases/*.test.ts",
            "lab/tests/{harmless,logins,files,files-discovered,file-controls,caches/tls}.test.ts",
          ],
          env: { LAB_OTHER_SCOUTS: "1" },
          ...inSharedLab,
          ...quickStarts,
        },
      },
      {
        test: {
          name: "browser",
          include: ["lab/browser/*.test.ts"],
          ...inSharedLab,
          ...quickStarts,
        },
      },
      { test: { name: "package", include: ["lab/package/*.test.ts"], ...inLab } },
      { test: { name: "faults", include: ["lab/faults/*.test.ts"], ...inLab, ...quickStarts } },
      { test: { name: "soak", include: ["lab/soak/*.soak.ts"], ...inLab, ...quickStarts } },
      {
        test: {
          name: "freeze",
          include: ["lab/compatibility/*.freeze.ts"],
          ...inLab,
          testTimeout: 900_000,
        },
      },
      {
        test: {
          name: "engines",
          include: ["lab/engines/*.test.ts"],
          ...inLab,
          ...quickStarts,
          testTimeout: 240_000,
          hookTimeout: 300_000,
        },
      },
      {
        test: {
          name: "deploy",
          include: ["lab/deploy/*.test.ts"],
          ...inLab,
          testTimeout: 900_000,
          hookTimeout: 900_000,
        },
      },
      {
        test: {
          name: "bench",
          include: ["bench/**/*.bench.ts"],
          ...inLab,
          testTimeout: 900_000,
          hookTimeout: 900_000,
        },
      },
    ],
  },
});
