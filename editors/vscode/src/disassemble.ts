// The listing of a binary, which the server gets from the user's cuobjdump or nvdisasm.

import * as vscode from "vscode";
import { sourceOf, viewUri } from "./editors";
import type { Server } from "./server";

const SCHEME = "ptxls-listing";

export class Disassemblies implements vscode.TextDocumentContentProvider, vscode.Disposable {
  /** Made by the command, so that a failure is its message, and kept until VS Code asks for them. */
  private readonly waiting = new Map<string, string>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(SCHEME, this);

  constructor(private readonly server: Server) {}

  dispose(): void {
    this.registration.dispose();
    this.changes.dispose();
  }

  async open(given?: vscode.Uri): Promise<void> {
    const binary = given ?? activeBinary() ?? (await vscode.window.showOpenDialog({ openLabel: "Disassemble" }))?.[0];
    if (!binary) {
      return;
    }
    const text = await this.disassemble(binary);
    const uri = viewUri(SCHEME, binary, "nvsass");
    this.waiting.set(uri.toString(), text);
    this.changes.fire(uri);
    const editor = await vscode.window.showTextDocument(uri, { preview: false });
    // A dump starts with pages of ELF tables.
    const code = editor.document.positionAt(Math.max(text.search(/^[ \t]*Function : /m), 0));
    editor.selection = new vscode.Selection(code, code);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.AtTop);
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const text = this.waiting.get(uri.toString());
    this.waiting.delete(uri.toString());
    return text ?? this.disassemble(sourceOf(uri));
  }

  private async disassemble(binary: vscode.Uri): Promise<string> {
    return (await this.server.execute("disassemble", binary, [])).text;
  }
}

/** VS Code shows a binary in a tab that has no text editor. */
function activeBinary(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const uri = input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom ? input.uri : undefined;
  return uri?.scheme === "file" && vscode.window.activeTextEditor?.document.uri.path !== uri.path ? uri : undefined;
}
