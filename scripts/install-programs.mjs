// All that `.ci/run` takes from Debian and conda-forge, so that it can be fetched beside other work.
import { ensureEngineLayers, exitUnlessRootOnDebian } from "./engine-layers.mjs";
import { FOR_THE_TESTS, prepareLab } from "./prepare-lab.mjs";

exitUnlessRootOnDebian();
prepareLab({ ...FOR_THE_TESTS, shellcheck: "shellcheck" });
ensureEngineLayers();
