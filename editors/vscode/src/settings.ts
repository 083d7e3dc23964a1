// The settings, and the programs that they name.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

const PROGRAM = process.platform === "win32" ? "ptxls.exe" : "ptxls";

const INLAY_HINTS = {
  symbols: "Symbol names",
  costs: "Access costs",
  liveRegisters: "Live registers",
  scheduling: "Scheduling",
  translation: "PTXPlus",
};

function settings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("ptxls");
}

/**
 * VS Code hides an untrusted workspace's own value, as the manifest asks. The user's value may still be
 * relative, and so lead into that workspace.
 */
function pathSetting(name: "serverPath" | "cudaPath"): string | undefined {
  const value = settings()
    .get(name, "")
    .replace(/^~(?=[/\\])/, homedir);
  if (path.isAbsolute(value)) {
    return value;
  }
  const root = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
  return value !== "" && root !== undefined ? path.resolve(root, value) : undefined;
}

export function serverProgram(extension: vscode.Uri): string {
  const onPath = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const isBareName = settings().get("serverPath") === "ptxls";
  const folders = isBareName ? onPath : [path.join(extension.fsPath, "server"), ...onPath];
  const program =
    (isBareName ? undefined : pathSetting("serverPath")) ??
    folders.map((folder) => path.join(folder, PROGRAM)).find(existsSync);
  if (program === undefined || !(existsSync(program) || existsSync(`${program}.exe`))) {
    throw new Error(`The server ${program ?? PROGRAM} was not found. Check the setting ptxls.serverPath.`);
  }
  return program;
}

export function serverSettings(): { ptxls: object } {
  return {
    ptxls: {
      arch: settings().get<string>("arch", "") || undefined,
      gpgpuSim: settings().get("gpgpuSim"),
      cudaPath: pathSetting("cudaPath"),
      compileFlags: settings().get("compileFlags"),
      inlayHints: settings().get("inlayHints"),
    },
  };
}

export function wantsInlinePtx(): boolean {
  return settings().get("inlinePtx", true);
}

export async function chooseInlayHints(): Promise<void> {
  const items = Object.entries(INLAY_HINTS).map(([kind, label]) => {
    const key = `inlayHints.${kind}`;
    return { key, label, picked: settings().get(key, false) };
  });
  const chosen = await vscode.window.showQuickPick(items, { canPickMany: true, title: "Inlay hints to show" });
  for (const item of items) {
    if (chosen && chosen.includes(item) !== item.picked) {
      // A workspace's value would hide a change to the user's.
      const isGlobal = settings().inspect(item.key)?.workspaceValue === undefined;
      await settings().update(item.key, !item.picked, isGlobal);
    }
  }
}
