// Links the cursors of a view and its source, and keeps the reader's place when a view's text is replaced.

import * as vscode from "vscode";
import { editorsOf } from "./editors";
import { type Link, type Move, type Side, linkedLines, movedLine } from "./sourceMap";

/** A view, its source, and the links between their lines. */
export type Pair = Record<Side, vscode.Uri> & { sourceMap: Link[] };

export class LinkedCursors implements vscode.Disposable {
  private readonly highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("ptxls.matchBackground"),
    overviewRulerColor: new vscode.ThemeColor("ptxls.matchBackground"),
  });

  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly openPairs: () => Pair[]) {
    let followed = "";
    const moved = () => {
      // While the cursor stays on its line, the reader may scroll the other side freely.
      const active = vscode.window.activeTextEditor;
      const place = `${active?.document.uri.toString() ?? ""} ${active?.selection.active.line ?? ""}`;
      this.follow(place !== followed);
      followed = place;
    };
    this.subscriptions = vscode.Disposable.from(
      this.highlight,
      vscode.window.onDidChangeActiveTextEditor(moved),
      vscode.window.onDidChangeVisibleTextEditors(moved),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor === vscode.window.activeTextEditor) {
          moved();
        }
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Highlights the lines that are linked to the active editor's selection, in its views and in its source. */
  follow(mayScroll = true): void {
    const active = vscode.window.activeTextEditor;
    const linked = new Map(active ? this.linkedRanges(active) : []);
    for (const editor of vscode.window.visibleTextEditors) {
      const ranges = linked.get(editor) ?? [];
      editor.setDecorations(this.highlight, ranges);
      if (ranges[0] && mayScroll) {
        editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      }
    }
  }

  /** A document can be on both sides: a disassembly is a view, and also the source of its translation. */
  private linkedRanges({ document, selection }: vscode.TextEditor): [vscode.TextEditor, vscode.Range[]][] {
    const selected = { first: selection.start.line, last: selection.end.line };
    const across = (from: Side, to: Side) =>
      this.openPairs()
        .filter((pair) => pair[from].toString() === document.uri.toString())
        .flatMap((pair) =>
          editorsOf(pair[to]).map((editor): [vscode.TextEditor, vscode.Range[]] => {
            const lines = linkedLines(pair.sourceMap, from, selected);
            return [editor, lines.map(({ first, last }) => new vscode.Range(first, 0, last, 0))];
          }),
        );
    return [...across("source", "view"), ...across("view", "source")];
  }
}

export function placeCursor(view: vscode.Uri, line: number, reveal: vscode.TextEditorRevealType): void {
  for (const editor of editorsOf(view)) {
    editor.selection = new vscode.Selection(line, 0, line, 0);
    editor.revealRange(editor.selection, reveal);
  }
}

/** Notes what the view's editors show now. The result shows the same instructions in the new text. */
export function placeKeeper(view: vscode.Uri, moves: Move[]): () => void {
  const places = editorsOf(view).map((editor) => {
    const { start, end } = editor.visibleRanges[0] ?? editor.selection;
    return { editor, cursor: editor.selection.active, middle: Math.ceil((start.line + end.line) / 2) };
  });
  return () => {
    for (const { editor, cursor, middle } of places) {
      const [position, shown] = [cursor.with(movedLine(moves, cursor.line)), movedLine(moves, middle)];
      editor.selection = new vscode.Selection(position, position);
      editor.revealRange(new vscode.Range(shown, 0, shown, 0), vscode.TextEditorRevealType.InCenter);
    }
  };
}
