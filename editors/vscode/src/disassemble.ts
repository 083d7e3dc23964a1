// The listing of a binary, as a view. The server gets it from the user's cuobjdump or nvdisasm.

import * as vscode from "vscode";
import type { Server } from "./server";
import type { ViewKind } from "./views";

export function disassemblyView(server: Server): ViewKind {
  return {
    scheme: "ptxls-listing",
    extension: "nvsass",
    source: "binary",
    async derive({ uri }, token) {
      const { text } = await server.execute("disassemble", uri, [], token);
      return { text, line: firstFunctionLine(text) };
    },
  };
}

/** A dump starts with pages of ELF tables, which the cursor skips. */
function firstFunctionLine(listing: string): number {
  const offset = Math.max(listing.search(/^[ \t]*Function : /m), 0);
  return listing.slice(0, offset).split("\n").length - 1;
}

/** The binary in the active tab, or else one that the user picks. */
export async function chooseBinary(): Promise<vscode.Uri | undefined> {
  return activeBinary() ?? (await vscode.window.showOpenDialog({ openLabel: "Disassemble" }))?.[0];
}

/** VS Code shows a binary in a tab that has no text editor. */
function activeBinary(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const uri = input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom ? input.uri : undefined;
  return uri?.scheme === "file" && vscode.window.activeTextEditor?.document.uri.path !== uri.path ? uri : undefined;
}
