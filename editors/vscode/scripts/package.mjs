// Writes ptxls.vsix for this platform. It builds the server, unless PTXLS_SERVER names one.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import * as path from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const extension = path.dirname(import.meta.dirname);
const repository = path.join(extension, "..", "..");
const program = process.platform === "win32" ? "ptxls.exe" : "ptxls";

/** @returns {string} */
function buildServer() {
  execFileSync("cargo", ["build", "--release", "--locked", "--bin", "ptxls"], { cwd: repository, stdio: "inherit" });
  return path.resolve(repository, process.env.CARGO_TARGET_DIR ?? "target", "release", program);
}

const server = path.resolve(process.env.PTXLS_SERVER ?? buildServer());
process.chdir(extension);
rmSync("server", { recursive: true, force: true });
mkdirSync("server");
copyFileSync(server, path.join("server", program));
copyFileSync(path.join(repository, "LICENSE"), "LICENSE");

const shared = { bundle: true, minify: true, outdir: "dist", target: "es2022" };
await build({ ...shared, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] });
await build({ ...shared, entryPoints: ["src/webview/graph.ts"], platform: "browser" });
await createVSIX({
  packagePath: "ptxls.vsix",
  target: `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
});
