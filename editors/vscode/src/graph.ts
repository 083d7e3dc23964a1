// A function's control flow: a panel that webview/graph.ts draws, and a view of the same graph as DOT.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { type Place, editorsOf, reveal } from "./editors";
import type { Graph } from "./protocol";
import { type Server, toRange } from "./server";
import type { ViewKind } from "./views";
import type { FromPanel, ToPanel } from "./webview/messages";

export function dotView(server: Server): ViewKind {
  return {
    scheme: "ptxls-dot",
    extension: "dot",
    source: "text",
    async derive({ uri, position }, token) {
      return { text: (await server.execute("controlFlowGraph", uri, position ? [position] : [], token)).dot };
    },
  };
}

/** The panel keeps the graph as it was, since a new layout after each edit would lose the reader's place. */
export async function showGraph(
  server: Server,
  extension: vscode.Uri,
  { uri, position }: Place,
  showDot: (text: string) => Promise<void>,
): Promise<void> {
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
      await showDot(graph.dot);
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

/** The page holds nothing from the file. That arrives as a message, and is set as text. */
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
