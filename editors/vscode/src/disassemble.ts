// The listing of a binary, as a view. The server gets it from the user's cuobjdump or nvdisasm.

import { open } from "node:fs/promises";
import { basename } from "node:path";
import * as vscode from "vscode";
import { isCancellation, messageOf, plain } from "./editors";
import type { Choice } from "./protocol";
import type { Server } from "./server";
import { type ViewKind, viewUri } from "./viewKind";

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
    stem(source, binary) {
      const { target, name } = partOf(source);
      return [name?.replace(/\W+/g, "_").slice(0, 60), binary, target].filter((word) => word !== undefined).join(".");
    },
    async derive({ uri }, token) {
      const choice = { ...partOf(uri), view: viewUri(kind, uri).toString() };
      const { text } = await server.execute("disassemble", uri.with({ fragment: "" }), [choice], token);
      return { text, line: firstFunctionLine(text) };
    },
    stale({ uri }, last, failure) {
      // Without a line to start at, the last text was itself a failure.
      if (last.line === undefined) {
        return undefined;
      }
      const reason = isCancellation(failure)
        ? "the disassembly was cancelled"
        : messageOf(failure).replace(/\s+/g, " ");
      // The first line may have scrolled away.
      void vscode.window.showWarningMessage(plain(`The listing of ${basename(uri.fsPath)} is stale, since ${reason}`));
      // The notice takes the place of a first line that is empty or an earlier notice, so that no line moves.
      return { ...last, text: `// STALE, since ${reason}\n${last.text.replace(/^(\/\/ STALE, .*)?\r?\n/, "")}` };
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
  const uri = fileOf(vscode.window.tabGroups.activeTabGroup.activeTab);
  return vscode.window.activeTextEditor?.document.uri.path !== uri?.path ? uri : undefined;
}

/** How an ELF, a Windows program, an archive and a fat binary start, in hexadecimal. */
const BINARY_START = /^(7f454c46|4d5a|213c6172|50ed55ba)/;

async function isBinary(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(4), 0, 4, 0).finally(() => file.close());
  return BINARY_START.test(buffer.toString("hex"));
}

/** Offers to disassemble each binary with device code that the user opens. Listing its targets runs no tool. */
export function offerDisassembly(server: Server): vscode.Disposable {
  const offered = new Set<string>();
  async function offer(uri: vscode.Uri): Promise<void> {
    const targets = (await isBinary(uri.fsPath)) ? await server.execute("listTargets", uri, []) : [];
    if (targets.length === 0 || offered.has(uri.fsPath)) {
      return;
    }
    offered.add(uri.fsPath);
    const message = `${basename(uri.fsPath)} has device code for ${targets.map(({ name }) => name).join(", ")}.`;
    if (await vscode.window.showInformationMessage(plain(message), "Disassemble")) {
      await vscode.commands.executeCommand("ptxls.disassemble", uri);
    }
  }
  return vscode.window.tabGroups.onDidChangeTabs(({ opened }) => {
    for (const uri of opened.map(fileOf).filter((uri) => uri !== undefined)) {
      // Nobody asked, so a file that cannot be read is passed over.
      offer(uri).catch(() => undefined);
    }
  });
}

function fileOf(tab?: vscode.Tab): vscode.Uri | undefined {
  const input = tab?.input;
  const uri = input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom ? input.uri : undefined;
  return uri?.scheme === "file" ? uri : undefined;
}
