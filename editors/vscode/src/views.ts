// A view is a read-only document that the server derives from another file, its source. This is the one place that
// shows views, links their cursors to their sources, refreshes them after edits and restores them when reopened.

import * as vscode from "vscode";
import { openForServer } from "./detect";
import { editorsOf, isCancellation, lineAfter, messageOf, plain } from "./editors";
import { type Side, linkedLines, movedLine } from "./sourceMap";
import { ViewFiles } from "./viewFiles";
import { type Content, type Origin, type ViewKind, sourceOf, viewUri } from "./viewKind";

const REFRESH_DELAY_MS = 200;
const ORIGINS_KEY = "origins";
const MOST_ORIGINS_KEPT = 100;

interface View {
  readonly kind: ViewKind;
  readonly uri: vscode.Uri;
  origin: Origin;
  /** A closed view drops its content, and keeps its origin so that it can be restored. */
  isOpen: boolean;
  /** Whether its last tab has closed. */
  isHidden?: boolean;
  content?: Content;
  /** Puts the cursor where it belongs, once the editor has received the new text. */
  awaited?: () => void;
  refresh?: vscode.CancellationTokenSource;
}

/** Each view's URI and the rest of its origin, the latest first. They outlast the window. */
type KeptOrigins = [string, Omit<Origin, "uri">][];

export class Views implements vscode.Disposable {
  private readonly byUri = new Map<string, View>();
  private readonly files: ViewFiles;

  private readonly highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("ptxls.matchBackground"),
    overviewRulerColor: new vscode.ThemeColor("ptxls.matchBackground"),
  });

  private readonly subscriptions: vscode.Disposable;

  constructor(
    kinds: ViewKind[],
    private readonly memory: vscode.Memento,
  ) {
    let followed = "";
    const followCursor = () => {
      // While the cursor stays on its line, the reader may scroll the other side freely.
      const active = vscode.window.activeTextEditor;
      const place = `${active?.document.uri.toString() ?? ""} ${active?.selection.active.line ?? ""}`;
      this.followCursor(place !== followed);
      followed = place;
    };
    this.files = new ViewFiles(kinds, (kind, uri) => this.textOf(kind, uri));
    this.subscriptions = vscode.Disposable.from(
      this.files,
      this.highlight,
      vscode.workspace.onDidChangeTextDocument(this.documentChanged.bind(this)),
      vscode.workspace.onDidOpenTextDocument(this.documentOpened.bind(this)),
      vscode.workspace.onDidCloseTextDocument(this.documentClosed.bind(this)),
      vscode.window.onDidChangeActiveTextEditor(followCursor),
      vscode.window.onDidChangeVisibleTextEditors(followCursor),
      vscode.window.tabGroups.onDidChangeTabs(this.tabsChanged.bind(this)),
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
    const view = this.viewAt(kind, viewUri(kind, origin.uri));
    view.refresh?.cancel();
    const content = given ?? (await kind.derive(origin));
    view.refresh?.cancel();
    this.setOrigin(view, origin);
    const keepsPlace = content.moves !== undefined && editorsOf(view.uri).length > 0;
    [view.isOpen, view.isHidden] = [true, false];
    this.fill(view, content);

    const isBeside = kind.source !== "binary" && !kind.coversSource;
    const column = isBeside ? vscode.ViewColumn.Beside : editorsOf(origin.uri)[0]?.viewColumn;
    const editor = await vscode.window.showTextDocument(view.uri, {
      viewColumn: editorsOf(view.uri)[0]?.viewColumn ?? column,
      preserveFocus: kind.source !== "binary",
      preview: false,
    });
    if (!keepsPlace) {
      const place = () => {
        placeCursor(view, content.line ?? 0);
        this.followCursor();
      };
      view.awaited = editor.document.getText() === content.text ? undefined : place;
      place();
    }
    if (content.notes?.length) {
      void vscode.window.showInformationMessage(plain(content.notes.join(" ")));
    }
  }

  /** That of the source's view of this kind, as the user last asked for it. */
  originOf(kind: ViewKind, source: vscode.Uri): Origin {
    return this.viewAt(kind, viewUri(kind, source)).origin;
  }

  private viewAt(kind: ViewKind, uri: vscode.Uri): View {
    const key = uri.toString();
    const kept = () => this.memory.get<KeptOrigins>(ORIGINS_KEY, []).find(([own]) => own === key)?.[1];
    const view = this.byUri.get(key) ?? { kind, uri, origin: { ...kept(), uri: sourceOf(uri) }, isOpen: false };
    this.byUri.set(key, view);
    return view;
  }

  private setOrigin(view: View, origin: Origin): void {
    view.origin = origin;
    const [key, { position, options }] = [view.uri.toString(), origin];
    const others = this.memory.get<KeptOrigins>(ORIGINS_KEY, []).filter(([own]) => own !== key);
    void this.memory.update(ORIGINS_KEY, [[key, { position, options }], ...others.slice(0, MOST_ORIGINS_KEPT)]);
  }

  private openViewsOf(source: vscode.Uri): View[] {
    return [...this.byUri.values()].filter((view) => view.isOpen && view.origin.uri.toString() === source.toString());
  }

  private fill(view: View, content: Content): void {
    const isMoved = content.moves !== undefined && content.text !== view.content?.text;
    view.awaited = isMoved ? placeKeeper(view, content) : undefined;
    view.content = content;
    this.files.changed(view.uri, content.text);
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
    this.sourceEdited(document.uri, []);
    // VS Code ignores a change to a view that it is still opening.
    const content = this.byUri.get(document.uri.toString())?.content;
    if (content && content.text !== document.getText()) {
      this.files.changed(document.uri, content.text);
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
    this.sourceEdited(document.uri, contentChanges);
    const changed = this.byUri.get(document.uri.toString());
    if (changed) {
      changed.awaited?.();
      changed.awaited = undefined;
      this.followCursor(!changed.content?.moves);
    }
  }

  private sourceEdited(source: vscode.Uri, changes: readonly vscode.TextDocumentContentChangeEvent[]): void {
    const moved = (line: number) => changes.reduce(lineAfter, line);
    for (const view of this.openViewsOf(source)) {
      const { kind, origin, content } = view;
      if (origin.position && moved(origin.position.line) !== origin.position.line) {
        this.setOrigin(view, { ...origin, position: { ...origin.position, line: moved(origin.position.line) } });
      }
      if (kind.source === "text") {
        void this.refresh(view);
      } else {
        // Until the next save, each link stays with its line.
        for (const link of content?.sourceMap ?? []) {
          link.source = { first: moved(link.source.first), last: moved(link.source.last) };
        }
      }
    }
  }

  /** The server says this when a binary was built again, or a listing's PTX, ELF or settings are new. */
  sourceChanged(source: vscode.Uri): void {
    for (const view of this.byUri.values()) {
      const isOfSource = view.origin.uri.with({ fragment: "" }).toString() === source.toString();
      if (view.isOpen && isOfSource && view.kind.source !== "file") {
        void this.refresh(view);
      }
    }
  }

  /** Compiles again for the views of the chosen sources. */
  refreshCompiled(isChosen: (source: vscode.Uri) => boolean): void {
    for (const view of this.byUri.values()) {
      if (view.isOpen && !view.isHidden && view.kind.source === "file" && isChosen(view.origin.uri)) {
        void this.refresh(view);
      }
    }
  }

  /** VS Code keeps a document open for minutes after its tab has closed, and nothing should be compiled for that. */
  private tabsChanged({ opened, closed }: vscode.TabChangeEvent): void {
    for (const view of [...opened, ...closed].map((tab) => this.byUri.get(uriOf(tab) ?? ""))) {
      if (view?.kind.source !== "file") {
        continue;
      }
      const wasHidden = view.isHidden;
      view.isHidden = !vscode.window.tabGroups.all.some(({ tabs }) => tabs.map(uriOf).includes(view.uri.toString()));
      if (view.isHidden) {
        view.refresh?.cancel();
        view.kind.hidden?.(view.uri);
      } else if (wasHidden && view.content) {
        void this.refresh(view);
      }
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
      this.fill(view, view.kind.source === "binary" ? { ...content, moves: [] } : content);
      this.followCursor(!content.moves);
    }
  }

  /** Highlights the lines that are linked to the active editor's selection, in its views and in its source. */
  private followCursor(mayScroll = true): void {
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

/** A view that is already on screen shows a failure as a comment, since no command is there to report it. */
async function deriveOrExplain({ kind, origin, content }: View, token?: vscode.CancellationToken): Promise<Content> {
  try {
    if (kind.source === "text") {
      await openForServer(origin.uri);
    }
    return await kind.derive(origin, token);
  } catch (error) {
    return isCancellation(error) && content
      ? { ...content, moves: [] }
      : { text: messageOf(error).replace(/^/gm, "// ") };
  }
}

function uriOf({ input }: vscode.Tab): string | undefined {
  return input instanceof vscode.TabInputText ? input.uri.toString() : undefined;
}

function placeCursor({ kind, uri }: View, line: number): void {
  const { AtTop, InCenterIfOutsideViewport } = vscode.TextEditorRevealType;
  for (const editor of editorsOf(uri)) {
    editor.selection = new vscode.Selection(line, 0, line, 0);
    editor.revealRange(editor.selection, kind.source === "text" ? InCenterIfOutsideViewport : AtTop);
  }
}

/** Notes what the view's editors show now. The result shows the same instructions in the new text. */
function placeKeeper({ uri }: View, { moves = [] }: Content): () => void {
  const places = editorsOf(uri).map((editor) => {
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
