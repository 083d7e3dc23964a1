// A function's control flow: a panel that webview/graph.ts draws, and a view of the same graph as DOT.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { openForServer } from "./detect";
import { type Place, editorsOf, lineAfter, messageOf, reveal } from "./editors";
import type { Graph } from "./protocol";
import { type Server, toRange } from "./server";
import type { ViewKind } from "./viewKind";
import type { FromPanel, PanelState, ToPanel } from "./webview/messages";

const PANEL_TYPE = "ptxls.graph";
const REFRESH_DELAY_MS = 300;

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

/** Opens the panels, and brings them back when the window is reloaded. */
export class Graphs implements vscode.Disposable {
  private readonly serializer = vscode.window.registerWebviewPanelSerializer(PANEL_TYPE, {
    deserializeWebviewPanel: (panel, state?: PanelState) => {
      if (state) {
        this.attach(panel, { ...state.place, uri: vscode.Uri.parse(state.place.uri) });
      } else {
        panel.dispose();
      }
      return Promise.resolve();
    },
  });

  constructor(
    private readonly server: Server,
    private readonly extension: vscode.Uri,
    private readonly showDot: (place: Place, text: string) => Promise<void>,
  ) {}

  dispose(): void {
    this.serializer.dispose();
  }

  async show(place: Place): Promise<void> {
    const graph = await this.server.execute("controlFlowGraph", place.uri, [place.position]);
    const where = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const panel = vscode.window.createWebviewPanel(PANEL_TYPE, titleOf(graph), where, { enableFindWidget: true });
    this.attach(panel, place, graph);
  }

  /** The panel follows the file's cursor and its edits. Without a `graph`, it gets one when its page is ready. */
  private attach(panel: vscode.WebviewPanel, { uri, position }: Place, graph?: Graph): void {
    const column = editorsOf(uri)[0]?.viewColumn;
    let [timer, asked] = [undefined as NodeJS.Timeout | undefined, 0];
    const post = (message: ToPanel) => void panel.webview.postMessage(message);
    const draw = (graph: Graph) => {
      const block = blockAt(graph, editorsOf(uri)[0]?.selection.active.line ?? position.line);
      panel.title = titleOf(graph);
      post({ kind: "graph", graph, block, place: { uri: uri.toString(), position } });
    };
    const refresh = async () => {
      const own = ++asked;
      try {
        await openForServer(uri);
        const fresh = await this.server.execute("controlFlowGraph", uri, [position]);
        if (own === asked) {
          draw((graph = fresh));
        }
      } catch (error) {
        if (own === asked) {
          post({ kind: "failure", message: messageOf(error) });
        }
      }
    };
    const refreshSoon = (changed: vscode.Uri, changes: readonly vscode.TextDocumentContentChangeEvent[] = []) => {
      if (changed.toString() === uri.toString()) {
        position = { ...position, line: changes.reduce(lineAfter, position.line) };
        asked += 1;
        clearTimeout(timer);
        timer = setTimeout(() => void refresh(), REFRESH_DELAY_MS);
      }
    };
    const receive = async (message: FromPanel) => {
      const block = message.kind === "open" ? graph?.blocks[message.block] : undefined;
      if (!graph) {
        await refresh();
      } else if (message.kind === "ready") {
        draw(graph);
      } else if (message.kind === "dot") {
        await this.showDot({ uri, position }, graph.dot);
      } else if (block) {
        await reveal(new vscode.Location(uri, toRange(block.range)), column ?? vscode.ViewColumn.One);
      }
    };

    const subscriptions = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage(receive),
      this.server.onViewsStale(refreshSoon),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        refreshSoon(document.uri, contentChanges);
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (graph && editorsOf(uri).includes(textEditor)) {
          post({ kind: "cursor", block: blockAt(graph, textEditor.selection.active.line) });
        }
      }),
    );
    panel.onDidDispose(() => {
      asked += 1;
      clearTimeout(timer);
      subscriptions.dispose();
    });
    panel.webview.options = { enableScripts: true, localResourceRoots: [this.extension] };
    panel.webview.html = page(panel.webview, this.extension);
  }
}

function titleOf({ name }: Graph): string {
  return `${name.slice(0, 60) || "Pasted lines"}: control flow`;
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
