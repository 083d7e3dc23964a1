// Runs the tests on ptxls.vsix. They need code-server and chromium on PATH. Arguments go to `node --test`.

import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import * as path from "node:path";
import { build } from "esbuild";

process.chdir(path.dirname(import.meta.dirname));
const tests = readdirSync("test").filter((name) => name.endsWith(".test.ts"));
const outdir = path.join("dist", "test");
await build({
  entryPoints: tests.map((name) => path.join("test", name)),
  outdir,
  bundle: true,
  packages: "external",
  platform: "node",
  sourcemap: "inline",
});
const files = tests.map((name) => path.join(outdir, name.replace(/\.ts$/, ".js")));
const options = [
  "--enable-source-maps",
  "--test",
  "--test-concurrency=1",
  "--test-reporter=spec",
  ...process.argv.slice(2),
];
process.exit(spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" }).status ?? 1);
