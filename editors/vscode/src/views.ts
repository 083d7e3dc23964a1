// A view is a read-only document that the server derives from another file, its source. This is the one place that
// shows views, links their cursors to their sources, refreshes them after edits and restores them when reopened.

import * as vscode from "vscode";
import type { Position } from "vscode-languageclient";
import { editorsOf, messageOf, plain } from "./editors";
import { type Link, type Side, linkedLines } from "./sourceMap";

const REFRESH_DELAY_MS = 200;

/** What a view is made from. The position chooses a part of the source, such as one image of a dump. */
export interface Origin {
  uri: vscode.Uri;
  position?: Position;
}

export interface Content {
  text: string;
  sourceMap?: Link[];
  /** The line on which the cursor starts. */
  line?: number;
  /** The user is told these when the view is shown. */
  notes?: string[];
}

/** A source URI has at most one view of each kind. */
export interface ViewKind {
  scheme: string;
  /** The file extension, which chooses the view's language. */
  extension: string;
  /** The view of a text opens beside it and follows its edits. The view of a binary opens in its place. */
  source: "text" | "binary";
  /** Words for the view's name, after that of its source. */
  nameParts?(source: vscode.Uri): string[];
  derive(origin: Origin, token?: vscode.CancellationToken): Promise<Content>;
}

interface View {
  readonly kind: ViewKind;
  readonly uri: vscode.Uri;
  origin: Origin;
  /** A closed view drops its content, and keeps its origin so that it can be restored. */
  isOpen: boolean;
  content?: Content;
  /** Where the cursor belongs once the editor has received the new text. */
  awaitedLine?: number;
  refresh?: vscode.CancellationTokenSource;
}

export class Views implements vscode.Disposable {
  private readonly byUri = new Map<string, View>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();

  private readonly highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("ptxls.matchBackground"),
    overviewRulerColor: new vscode.ThemeColor("ptxls.matchBackground"),
  });

  private readonly subscriptions: vscode.Disposable;

  constructor(kinds: ViewKind[]) {
    const followCursor = this.followCursor.bind(this);
    this.subscriptions = vscode.Disposable.from(
      this.changes,
      this.highlight,
      ...kinds.map((kind) =>
        vscode.workspace.registerTextDocumentContentProvider(kind.scheme, {
          onDidChange: this.changes.event,
          provideTextDocumentContent: (uri) => this.textOf(kind, uri),
        }),
      ),
      vscode.workspace.onDidChangeTextDocument(this.documentChanged.bind(this)),
      vscode.workspace.onDidOpenTextDocument(this.documentOpened.bind(this)),
      vscode.workspace.onDidCloseTextDocument(this.documentClosed.bind(this)),
      vscode.window.onDidChangeActiveTextEditor(followCursor),
      vscode.window.onDidChangeVisibleTextEditors(followCursor),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor === vscode.window.activeTextEditor) {
          followCursor();
        }
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Derives the content, unless the caller has it already. If that fails, this throws and no view opens. */
  async show(kind: ViewKind, origin: Origin, given?: Content): Promise<void> {
    const content = given ?? (await kind.derive(origin));
    const view = this.viewAt(kind, viewUri(kind, origin.uri));
    view.refresh?.cancel();
    view.origin = origin;
    view.isOpen = true;
    this.fill(view, content);

    const isBeside = kind.source === "text";
    const editor = await vscode.window.showTextDocument(view.uri, {
      viewColumn: editorsOf(view.uri)[0]?.viewColumn ?? (isBeside ? vscode.ViewColumn.Beside : undefined),
      preserveFocus: isBeside,
      preview: false,
    });
    const line = content.line ?? 0;
    view.awaitedLine = editor.document.getText() === content.text ? undefined : line;
    placeCursor(view, line);
    this.followCursor();
    if (content.notes?.length) {
      void vscode.window.showInformationMessage(plain(content.notes.join(" ")));
    }
  }

  private viewAt(kind: ViewKind, uri: vscode.Uri): View {
    const view = this.byUri.get(uri.toString()) ?? { kind, uri, origin: { uri: sourceOf(uri) }, isOpen: false };
    this.byUri.set(uri.toString(), view);
    return view;
  }

  private openViewsOf(source: vscode.Uri): View[] {
    return [...this.byUri.values()].filter((view) => view.isOpen && view.origin.uri.toString() === source.toString());
  }

  private fill(view: View, content: Content): void {
    view.content = content;
    this.changes.fire(view.uri);
  }

  /** VS Code also asks for the text of a closed view, when the user follows a link or a search result into it. */
  private async textOf(kind: ViewKind, uri: vscode.Uri): Promise<string> {
    const view = this.viewAt(kind, uri);
    view.isOpen = true;
    if (!view.content) {
      const restored = await deriveOrExplain(view);
      view.content ??= restored;
    }
    return view.content.text;
  }

  private documentOpened(document: vscode.TextDocument): void {
    // A source may have changed while it was closed, and its language is settled only after it has opened.
    this.sourceChanged(document.uri, []);
    // VS Code ignores a change to a view that it is still opening.
    const content = this.byUri.get(document.uri.toString())?.content;
    if (content && content.text !== document.getText()) {
      this.changes.fire(document.uri);
    }
  }

  private documentClosed({ uri, isClosed }: vscode.TextDocument): void {
    const view = this.byUri.get(uri.toString());
    // A change of language is reported as a close too, but leaves the document open.
    if (view && isClosed) {
      view.refresh?.cancel();
      view.isOpen = false;
      view.content = undefined;
    }
  }

  private documentChanged({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (contentChanges.length === 0) {
      return;
    }
    this.sourceChanged(document.uri, contentChanges);
    const changed = this.byUri.get(document.uri.toString());
    if (changed) {
      if (changed.awaitedLine !== undefined) {
        placeCursor(changed, changed.awaitedLine);
        changed.awaitedLine = undefined;
      }
      this.followCursor();
    }
  }

  /** There are no `changes` if only the source's PTX, ELF or settings are new. */
  sourceChanged(source: vscode.Uri, changes: readonly vscode.TextDocumentContentChangeEvent[] = []): void {
    for (const view of this.openViewsOf(source).filter(({ kind }) => kind.source === "text")) {
      view.origin = changes.reduce(afterChange, view.origin);
      void this.refresh(view);
    }
  }

  /** Waits for a pause in the typing, and gives way to any later refresh. */
  private async refresh(view: View): Promise<void> {
    view.refresh?.cancel();
    view.refresh = new vscode.CancellationTokenSource();
    const { token } = view.refresh;
    await new Promise((resolve) => setTimeout(resolve, REFRESH_DELAY_MS));
    const content = token.isCancellationRequested ? undefined : await deriveOrExplain(view, token);
    if (content && !token.isCancellationRequested) {
      this.fill(view, content);
      this.followCursor();
    }
  }

  /** Highlights the lines that are linked to the active editor's selection, in its views and in its source. */
  private followCursor(): void {
    const active = vscode.window.activeTextEditor;
    const linked = new Map(active ? this.linkedRanges(active) : []);
    for (const editor of vscode.window.visibleTextEditors) {
      const ranges = linked.get(editor) ?? [];
      editor.setDecorations(this.highlight, ranges);
      if (ranges[0]) {
        editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      }
    }
  }

  /** A document can be on both sides: a disassembly is a view, and also the source of its translation. */
  private linkedRanges({ document, selection }: vscode.TextEditor): [vscode.TextEditor, vscode.Range[]][] {
    const selected = { first: selection.start.line, last: selection.end.line };
    const across = (view: View, from: Side, to: vscode.Uri) =>
      editorsOf(to).map((editor): [vscode.TextEditor, vscode.Range[]] => {
        const lines = linkedLines(view.content?.sourceMap ?? [], from, selected);
        return [editor, lines.map(({ first, last }) => new vscode.Range(first, 0, last, 0))];
      });
    const own = this.byUri.get(document.uri.toString());
    return [
      ...this.openViewsOf(document.uri).flatMap((view) => across(view, "source", view.uri)),
      ...(own ? across(own, "view", own.origin.uri) : []),
    ];
  }
}

/** The URI holds the source's, so that it alone is enough to restore the view. */
export function viewUri(kind: ViewKind, source: vscode.Uri): vscode.Uri {
  return vscode.Uri.from({
    scheme: kind.scheme,
    path: [source.path.replace(/^\/*/, "/"), ...(kind.nameParts?.(source) ?? []), kind.extension].join("."),
    query: source.toString(),
  });
}

function sourceOf(view: vscode.Uri): vscode.Uri {
  return vscode.Uri.parse(view.query);
}

/** A view that is already on screen shows a failure as a comment, since no command is there to report it. */
async function deriveOrExplain({ kind, origin }: View, token?: vscode.CancellationToken): Promise<Content> {
  try {
    if (kind.source === "text") {
      // The server reads only open documents, and this one may have been closed with its view.
      await vscode.workspace.openTextDocument(origin.uri);
    }
    return await kind.derive(origin, token);
  } catch (error) {
    return { text: messageOf(error).replace(/^/gm, "// ") };
  }
}

/** Keeps the position on its line when lines above it come or go, so that the view stays on the same part. */
function afterChange(origin: Origin, { range, text }: vscode.TextDocumentContentChangeEvent): Origin {
  const { uri, position } = origin;
  if (!position || range.end.isAfter(new vscode.Position(position.line, 0))) {
    return origin;
  }
  const added = text.split("\n").length - 1 - (range.end.line - range.start.line);
  return { uri, position: { ...position, line: position.line + added } };
}

function placeCursor({ kind, uri }: View, line: number): void {
  const { AtTop, InCenterIfOutsideViewport } = vscode.TextEditorRevealType;
  for (const editor of editorsOf(uri)) {
    editor.selection = new vscode.Selection(line, 0, line, 0);
    editor.revealRange(editor.selection, kind.source === "text" ? InCenterIfOutsideViewport : AtTop);
  }
}
