// Colours inline PTX and marks an operand's uses. As decorations, they lie over whatever the host's extension draws.

import * as vscode from "vscode";
import { DocumentHighlightRequest, SemanticTokensRangeRequest } from "vscode-languageclient/node";
import type { Client } from "../connection";
import { toRange } from "../server";
import type { Guest } from "./guest";

const DELAY_MS = 60;
/** How far beyond the screen is coloured, so that scrolling finds it ready. */
const MARGIN_LINES = 100;

/** The types of token that get each colour of the manifest. */
const COLOURS = {
  opcode: ["keyword"],
  modifier: ["modifier"],
  type: ["type"],
  name: ["variable", "enumMember", "property", "parameter"],
  label: ["function", "decorator"],
};

interface Token {
  type: string | undefined;
  range: vscode.Range;
}

async function tokensOnScreen(client: Client, { document, visibleRanges }: vscode.TextEditor): Promise<Token[]> {
  const range = {
    start: { line: Math.max((visibleRanges[0]?.start.line ?? 0) - MARGIN_LINES, 0), character: 0 },
    end: { line: (visibleRanges.at(-1)?.end.line ?? 0) + MARGIN_LINES, character: 0 },
  };
  const textDocument = { uri: document.uri.toString() };
  const data = (await client.sendRequest(SemanticTokensRangeRequest.type, { textDocument, range }))?.data ?? [];
  const types = client.initializeResult?.capabilities.semanticTokensProvider?.legend.tokenTypes ?? [];
  const tokens: Token[] = [];
  for (let [index, line, start] = [0, 0, 0]; index < data.length; index += 5) {
    const [lines = 0, columns = 0, length = 0, type = 0] = data.slice(index, index + 5);
    [line, start] = [line + lines, lines === 0 ? start + columns : columns];
    tokens.push({ type: types[type], range: new vscode.Range(line, start, line, start + length) });
  }
  return tokens;
}

async function usesAtCursor(client: Client, { document, selection }: vscode.TextEditor): Promise<vscode.Range[]> {
  if (vscode.workspace.getConfiguration("editor", document).get("occurrencesHighlight") === "off") {
    return [];
  }
  const params = client.code2ProtocolConverter.asTextDocumentPositionParams(document, selection.active);
  return ((await client.sendRequest(DocumentHighlightRequest.type, params)) ?? []).map(({ range }) => toRange(range));
}

export function drawMarks(guest: Guest): vscode.Disposable {
  const create = (style: vscode.DecorationRenderOptions) =>
    vscode.window.createTextEditorDecorationType({
      ...style,
      rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    });
  const colours = Object.entries(COLOURS).map(([name, types]) => ({
    types,
    decoration: create({ color: new vscode.ThemeColor(`ptxls.inline.${name}`) }),
  }));
  const use = create({
    backgroundColor: new vscode.ThemeColor("editor.wordHighlightBackground"),
  });
  const marked = new WeakSet<vscode.TextEditor>();

  async function draw(editor: vscode.TextEditor): Promise<void> {
    const { version } = editor.document;
    const client = guest.clientFor(editor.document);
    if (client) {
      marked.add(editor);
    } else if (!marked.delete(editor)) {
      return;
    }
    const [tokens, uses] = client
      ? await Promise.all([tokensOnScreen(client, editor), usesAtCursor(client, editor)])
      : [[], []];
    if (version !== editor.document.version) {
      return;
    }
    for (const { types, decoration } of colours) {
      const own = tokens.filter(({ type = "" }) => types.includes(type));
      editor.setDecorations(
        decoration,
        own.map(({ range }) => range),
      );
    }
    editor.setDecorations(use, uses);
  }

  let timer: NodeJS.Timeout | undefined;
  let drawing: Promise<unknown> = Promise.resolve();
  function drawSoon(): void {
    timer ??= setTimeout(() => {
      // One round at a time, so that no old answer replaces a newer one. An edit fails a round, and starts the next.
      drawing = drawing.then(() => {
        timer = undefined;
        return Promise.allSettled(vscode.window.visibleTextEditors.map(draw));
      });
    }, DELAY_MS);
  }

  return vscode.Disposable.from(
    use,
    ...colours.map(({ decoration }) => decoration),
    guest.onDidChange(drawSoon),
    vscode.window.onDidChangeVisibleTextEditors(drawSoon),
    vscode.window.onDidChangeTextEditorVisibleRanges(drawSoon),
    vscode.window.onDidChangeTextEditorSelection(drawSoon),
  );
}
