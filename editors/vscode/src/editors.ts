// What commands need to know about the editors on screen.

import * as vscode from "vscode";
import { LSPErrorCodes, type Position, ResponseError } from "vscode-languageclient/node";

export interface Place {
  uri: vscode.Uri;
  position: Position;
}

export function editorsOf(uri: vscode.Uri): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter((editor) => editor.document.uri.toString() === uri.toString());
}

/** A code lens gives a URI as text and a position, a menu gives a URI, and the palette gives neither. */
export function placeOf(given?: vscode.Uri | string, position?: unknown): Place {
  const uri =
    typeof given === "string" ? vscode.Uri.parse(given) : (given ?? vscode.window.activeTextEditor?.document.uri);
  if (!uri) {
    throw new Error("Open a listing or a PTX file first.");
  }
  const editors = editorsOf(uri);
  const editor = editors.find((visible) => visible === vscode.window.activeTextEditor) ?? editors[0];
  const { line, character } = isPosition(position) ? position : (editor?.selection.active ?? { line: 0, character: 0 });
  return { uri, position: { line, character } };
}

function isPosition(value: unknown): value is Position {
  return typeof value === "object" && value !== null && "line" in value && "character" in value;
}

/** Uses the editor that already shows the document, if there is one. */
export async function reveal({ uri, range }: vscode.Location, otherwise?: vscode.ViewColumn): Promise<void> {
  const selection = new vscode.Range(range.start, range.start);
  const editor = await vscode.window.showTextDocument(uri, {
    selection,
    viewColumn: editorsOf(uri)[0]?.viewColumn ?? otherwise,
  });
  editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

/** Where a line is after a change, when lines above it come or go. */
export function lineAfter(line: number, { range, text }: vscode.TextDocumentContentChangeEvent): number {
  const added = text.split("\n").length - 1 - (range.end.line - range.start.line);
  return range.end.isAfter(new vscode.Position(line, 0)) ? line : line + added;
}

export function isCancellation(error: unknown): boolean {
  return error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** VS Code makes links in a notification, which may run commands. Text from a file must stay text. */
export function plain(message: string): string {
  return message.replaceAll("](", "]\u200b(");
}
