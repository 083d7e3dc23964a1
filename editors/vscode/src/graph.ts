// The panel that shows a function's control flow. webview/graph.ts draws it.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { type Place, editorsOf, reveal } from "./editors";
import type { Graph } from "./protocol";
import { type Server, toRange } from "./server";
import type { FromPanel, ToPanel } from "./webview/messages";

export async function showGraph(server: Server, extension: vscode.Uri, { uri, position }: Place): Promise<void> {
  const graph = await server.execute("controlFlowGraph", uri, [position]);
  const column = editorsOf(uri)[0]?.viewColumn;
  const panel = vscode.window.createWebviewPanel(
    "ptxls.graph",
    `Control flow: ${graph.function.slice(0, 40)}`,
    { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
    { enableScripts: true, enableFindWidget: true, localResourceRoots: [extension] },
  );
  const post = (message: ToPanel) => void panel.webview.postMessage(message);

  async function receive(message: FromPanel): Promise<void> {
    if (message.kind === "ready") {
      post({ kind: "graph", graph });
      post({ kind: "cursor", block: blockAt(graph, editorsOf(uri)[0]?.selection.active.line ?? position.line) });
    } else if (message.kind === "dot") {
      await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: graph.dot }));
    } else {
      const block = graph.blocks.find(({ id }) => id === message.block);
      if (block) {
        await reveal(new vscode.Location(uri, toRange(block.range)), column);
      }
    }
  }

  const subscriptions = vscode.Disposable.from(
    panel.webview.onDidReceiveMessage(receive),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (editorsOf(uri).includes(textEditor)) {
        post({ kind: "cursor", block: blockAt(graph, textEditor.selection.active.line) });
      }
    }),
  );
  panel.onDidDispose(() => {
    subscriptions.dispose();
  });
  panel.webview.html = page(panel.webview, extension);
}

function blockAt(graph: Graph, line: number): number | undefined {
  return graph.blocks.find(({ range }) => range.start.line <= line && line <= range.end.line)?.id;
}

/** Holds nothing from the file: that arrives as a message, and is set as text. */
function page(webview: vscode.Webview, extension: vscode.Uri): string {
  const resource = (...parts: string[]) => webview.asWebviewUri(vscode.Uri.joinPath(extension, ...parts)).toString();
  const nonce = randomUUID();
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
<link rel="stylesheet" href="${resource("media", "graph.css")}">
</head>
<body><script nonce="${nonce}" src="${resource("dist", "graph.js")}"></script></body>
</html>`;
}
