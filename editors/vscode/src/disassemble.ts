// The listing of a binary, as a view. The server gets it from the user's cuobjdump or nvdisasm.

import * as vscode from "vscode";
import type { Choice } from "./protocol";
import type { Server } from "./server";
import { type ViewKind, viewUri } from "./views";

/** It is kept in the fragment of the binary's URI, so that each part has a view of its own, which can be restored. */
type Part = Choice & { name?: string };

function partOf({ fragment }: vscode.Uri): Part {
  return Object.fromEntries(new URLSearchParams(fragment));
}

export function disassemblyView(server: Server): ViewKind {
  const kind: ViewKind = {
    scheme: "ptxls-listing",
    extension: "nvsass",
    source: "binary",
    nameParts(source) {
      const { target, name } = partOf(source);
      return [target, name?.replace(/\W+/g, "_").slice(0, 60)].filter((word) => word !== undefined);
    },
    async derive({ uri }, token) {
      const choice = { ...partOf(uri), view: viewUri(kind, uri).toString() };
      const { text } = await server.execute("disassemble", uri.with({ fragment: "" }), [choice], token);
      return { text, line: firstFunctionLine(text) };
    },
  };
  return kind;
}

/** Asks for a target and then a kernel, where there are several. The result is the source of their view. */
export async function choosePart(server: Server, binary: vscode.Uri): Promise<vscode.Uri | undefined> {
  const targets = await server.execute("listTargets", binary, []);
  const target = await pick(
    "Target to disassemble",
    targets.map(({ name, hasSass }) => ({
      label: name,
      description: hasSass ? "" : "PTX only",
      part: { target: name },
    })),
    "All targets",
  );
  if (!target) {
    return undefined;
  }
  // A binary whose layout is unknown has no lists.
  const functions = targets.length > 0 ? await server.execute("listKernels", binary, [target]) : [];
  const kernel = await pick(
    "Kernel to disassemble",
    functions.map(({ name, signature, symbol, isKernel }) => ({
      label: name,
      description: isKernel ? signature : `device function ${signature}`,
      part: { function: symbol, name },
    })),
    "All functions",
  );
  return kernel && binary.with({ fragment: new URLSearchParams({ ...target, ...kernel }).toString() });
}

/** The result is empty for all of them, and `undefined` if the user gives up. */
async function pick(
  placeHolder: string,
  items: (vscode.QuickPickItem & { part: Part })[],
  all: string,
): Promise<Part | undefined> {
  if (items.length < 2) {
    return {};
  }
  const choices = [...items, { label: all, part: {} }];
  return (await vscode.window.showQuickPick(choices, { placeHolder, matchOnDescription: true }))?.part;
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
