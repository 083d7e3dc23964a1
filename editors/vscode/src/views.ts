// A view is a read-only document that the server derives from another file, its source. This is the one place that
// shows views, refreshes them after edits and restores them when reopened.

import * as vscode from "vscode";
import { LinkedCursors, placeCursor, placeKeeper } from "./cursors";
import { openForServer } from "./detect";
import { editorsOf, isCancellation, lineAfter, messageOf, plain } from "./editors";
import { Origins } from "./origins";
import { ViewFiles } from "./viewFiles";
import { type Content, type Origin, type ViewKind, viewUri } from "./viewKind";

const REFRESH_DELAY_MS = 200;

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
  /** Stands for the latest command that waits for a compile. */
  command?: symbol;
  refresh?: vscode.CancellationTokenSource;
}

export class Views implements vscode.Disposable {
  private readonly byUri = new Map<string, View>();
  private readonly files: ViewFiles;
  private readonly origins: Origins;
  private readonly cursors = new LinkedCursors(() =>
    [...this.byUri.values()]
      .filter((view) => view.isOpen)
      .map(({ uri, origin, content }) => ({ source: origin.uri, view: uri, sourceMap: content?.sourceMap ?? [] })),
  );

  private readonly subscriptions: vscode.Disposable;

  constructor(kinds: ViewKind[], memory: vscode.Memento) {
    this.origins = new Origins(memory);
    this.files = new ViewFiles(kinds, (kind, uri) => this.textOf(kind, uri));
    this.subscriptions = vscode.Disposable.from(
      this.files,
      this.cursors,
      vscode.workspace.onDidChangeTextDocument(this.documentChanged.bind(this)),
      vscode.workspace.onDidOpenTextDocument(this.documentOpened.bind(this)),
      vscode.workspace.onDidCloseTextDocument(this.documentClosed.bind(this)),
      vscode.window.tabGroups.onDidChangeTabs(this.tabsChanged.bind(this)),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Derives the content, unless the caller has it already. If that fails, this throws and no view opens. */
  async show(kind: ViewKind, origin: Origin, given?: Content): Promise<void> {
    const view = this.viewAt(kind, viewUri(kind, origin.uri));
    const content = given ?? (await (kind.source === "file" ? this.compile(view, origin) : kind.derive(origin)));
    if (!content) {
      return;
    }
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
      const { AtTop, InCenterIfOutsideViewport } = vscode.TextEditorRevealType;
      const place = () => {
        placeCursor(view.uri, content.line ?? 0, kind.source === "text" ? InCenterIfOutsideViewport : AtTop);
        this.cursors.follow();
      };
      view.awaited = editor.document.getText() === content.text ? undefined : place;
      place();
    }
    if (content.notes?.length) {
      void vscode.window.showInformationMessage(plain(content.notes.join(" ")));
    }
  }

  /** Starts again after each save that comes meanwhile. It gives nothing if a later command or a close ends it. */
  private async compile(view: View, origin: Origin): Promise<Content | undefined> {
    const command = Symbol();
    view.command = command;
    this.setOrigin(view, origin);
    while (view.command === command) {
      const token = supersede(view);
      try {
        const content = await view.kind.derive(origin, token);
        if (!token.isCancellationRequested) {
          view.command = undefined;
          return content;
        }
      } catch (error) {
        if (!token.isCancellationRequested) {
          view.command = undefined;
          if (view.content) {
            this.fill(view, explain(view, error));
          }
          throw error;
        }
      }
    }
    return undefined;
  }

  /** That of the source's view of this kind, as the user last asked for it. */
  originOf(kind: ViewKind, source: vscode.Uri): Origin {
    return this.viewAt(kind, viewUri(kind, source)).origin;
  }

  private viewAt(kind: ViewKind, uri: vscode.Uri): View {
    const key = uri.toString();
    const view = this.byUri.get(key) ?? { kind, uri, origin: this.origins.get(uri), isOpen: false };
    this.byUri.set(key, view);
    return view;
  }

  private setOrigin(view: View, origin: Origin): void {
    view.origin = origin;
    this.origins.set(view.uri, origin);
  }

  private openViewsOf(source: vscode.Uri): View[] {
    return [...this.byUri.values()].filter((view) => view.isOpen && view.origin.uri.toString() === source.toString());
  }

  private fill(view: View, content: Content): void {
    const { moves, text } = content;
    view.awaited = moves && text !== view.content?.text ? placeKeeper(view.uri, moves) : undefined;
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
      this.cursors.follow(!changed.content?.moves);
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
      const isWanted = view.command !== undefined || (view.isOpen && !view.isHidden);
      if (isWanted && view.kind.source === "file" && isChosen(view.origin.uri)) {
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
        view.command = undefined;
        view.refresh?.cancel();
        view.kind.hidden?.(view.uri);
      } else if (wasHidden && view.content) {
        void this.refresh(view);
      }
    }
  }

  /** Waits for a pause in the typing, and gives way to any later refresh. */
  private async refresh(view: View): Promise<void> {
    const token = supersede(view);
    if (view.command) {
      // The command starts again by itself.
      return;
    }
    await new Promise((resolve) => setTimeout(resolve, REFRESH_DELAY_MS));
    const content = token.isCancellationRequested ? undefined : await deriveOrExplain(view, token);
    if (content && !token.isCancellationRequested) {
      this.fill(view, view.kind.source === "binary" ? { ...content, moves: [] } : content);
      this.cursors.follow(!content.moves);
    }
  }
}

/** Cancels what the view is being derived by, and gives the token for what takes its place. */
function supersede(view: View): vscode.CancellationToken {
  view.refresh?.cancel();
  view.refresh = new vscode.CancellationTokenSource();
  return view.refresh.token;
}

/** A view that is already on screen shows a failure itself, since no command is there to report it. */
async function deriveOrExplain(view: View, token?: vscode.CancellationToken): Promise<Content> {
  const { kind, origin } = view;
  try {
    if (kind.source === "text") {
      await openForServer(origin.uri);
    }
    return await kind.derive(origin, token);
  } catch (error) {
    // What took this one's place will say how things stand.
    return token?.isCancellationRequested ? { text: "" } : explain(view, error);
  }
}

function explain({ kind, origin, content }: View, error: unknown): Content {
  const kept = content && (kind.stale?.(origin, content, error) ?? (isCancellation(error) ? content : undefined));
  return kept ? { ...kept, moves: [] } : { text: messageOf(error).replace(/^/gm, "// ") };
}

function uriOf({ input }: vscode.Tab): string | undefined {
  return input instanceof vscode.TabInputText ? input.uri.toString() : undefined;
}
