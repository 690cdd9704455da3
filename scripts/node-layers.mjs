// Unpacks the versions of Node that the library is tested on, and prints their folders as JSON.
import { join } from "node:path";
import { installFromConda, layer } from "./engine-layers.mjs";

const MAJORS = ["20", "22", "24"];

// Whole, since conda's Node finds its libraries beside itself.
const folders = MAJORS.map((major) => {
  const packages = [`nodejs=${major}`];
  const unpack = (/** @type {string} */ folder) => installFromConda(join(folder, "usr"), packages);
  return [major, layer(`node-${major}`, packages, unpack)];
});
console.log(JSON.stringify(Object.fromEntries(folders)));
