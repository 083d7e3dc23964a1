// The PTXPlus of a listing, in a read-only editor that follows its edits and its cursor.

import * as vscode from "vscode";
import type { Position } from "vscode-languageclient";
import { editorsOf, messageOf, plain, sourceOf, viewUri } from "./editors";
import type { LineMapping, Translation } from "./protocol";
import type { Server } from "./server";

const SCHEME = "ptxls-ptxplus";
const REFRESH_DELAY_MS = 200;

interface View {
  listing: vscode.Uri;
  uri: vscode.Uri;
  /** Chooses the image of a dump. */
  position?: Position;
  text: string;
  lineMap: LineMapping[];
  refresh?: vscode.CancellationTokenSource;
}

export class Translations implements vscode.TextDocumentContentProvider, vscode.Disposable {
  /** By the translation's URI. */
  private readonly views = new Map<string, View>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;

  private readonly match = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("ptxls.matchBackground"),
    overviewRulerColor: new vscode.ThemeColor("ptxls.matchBackground"),
  });

  private readonly subscriptions = vscode.Disposable.from(
    this.changes,
    this.match,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.workspace.onDidChangeTextDocument((change) => {
      this.documentChanged(change);
    }),
    vscode.workspace.onDidCloseTextDocument((document) => {
      if (document.isClosed) {
        this.views.get(document.uri.toString())?.refresh?.cancel();
        this.views.delete(document.uri.toString());
      }
    }),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor === vscode.window.activeTextEditor) {
        this.followCursor();
      }
    }),
    vscode.window.onDidChangeActiveTextEditor(() => {
      this.followCursor();
    }),
    vscode.window.onDidChangeVisibleTextEditors(() => {
      this.followCursor();
    }),
  );

  constructor(private readonly server: Server) {}

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Without a position, every image is translated. */
  async show(listing: vscode.Uri, position?: Position): Promise<void> {
    const { text, lineMap, line, notes } = await this.translate(listing, position);
    const uri = viewUri(SCHEME, listing, "ptxplus");
    this.views.get(uri.toString())?.refresh?.cancel();
    this.views.set(uri.toString(), { listing, uri, position, text, lineMap });
    this.changes.fire(uri);
    const editor = await vscode.window.showTextDocument(uri, {
      viewColumn: editorsOf(uri)[0]?.viewColumn ?? vscode.ViewColumn.Beside,
      selection: new vscode.Range(line ?? 0, 0, line ?? 0, 0),
      preserveFocus: true,
      preview: false,
    });
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    this.followCursor();
    if (notes.length > 0) {
      void vscode.window.showInformationMessage(plain(notes.join(" ")));
    }
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const known = this.views.get(uri.toString());
    if (known) {
      return known.text;
    }
    // "Go back" reopens a view that was closed.
    const listing = (await vscode.workspace.openTextDocument(sourceOf(uri))).uri;
    const { text, lineMap } = await this.translate(listing).catch(explanation);
    this.views.set(uri.toString(), { listing, uri, text, lineMap });
    return text;
  }

  private translate(listing: vscode.Uri, position?: Position, token?: vscode.CancellationToken): Promise<Translation> {
    return this.server.execute("showPtxPlus", listing, position ? [position] : [], token);
  }

  private viewOf({ uri }: vscode.TextDocument): View | undefined {
    return this.views.get((uri.scheme === SCHEME ? uri : viewUri(SCHEME, uri, "ptxplus")).toString());
  }

  private documentChanged({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const view = contentChanges.length > 0 ? this.viewOf(document) : undefined;
    if (view && document.uri.scheme === SCHEME) {
      this.followCursor();
    } else if (view) {
      void this.refresh(view);
    }
  }

  private async refresh(view: View): Promise<void> {
    view.refresh?.cancel();
    view.refresh = new vscode.CancellationTokenSource();
    const { token } = view.refresh;
    await new Promise((resolve) => setTimeout(resolve, REFRESH_DELAY_MS));
    const translation = token.isCancellationRequested
      ? undefined
      : await this.translate(view.listing, view.position, token).catch(explanation);
    if (translation && !token.isCancellationRequested) {
      view.text = translation.text;
      view.lineMap = translation.lineMap;
      this.changes.fire(view.uri);
      this.followCursor();
    }
  }

  /** Highlights, on the other side, the lines that match the selected ones. */
  private followCursor(): void {
    const active = vscode.window.activeTextEditor;
    const view = active && this.viewOf(active.document);
    const isInView = active?.document.uri.scheme === SCHEME;
    const others = view ? editorsOf(isInView ? view.listing : view.uri) : [];
    const ranges = view && others.length > 0 ? matchingLines(view.lineMap, active.selection, isInView) : [];
    for (const editor of vscode.window.visibleTextEditors) {
      editor.setDecorations(this.match, others.includes(editor) ? ranges : []);
      if (ranges[0] && others.includes(editor)) {
        editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      }
    }
  }
}

function matchingLines(lineMap: LineMapping[], { start, end }: vscode.Range, isInView: boolean): vscode.Range[] {
  const overlaps = (first: number, last: number) => first <= end.line && start.line <= last;
  return isInView
    ? lineMap
        .filter(({ line, endLine }) => overlaps(line, endLine))
        .map(({ sassLine, sassEndLine }) => new vscode.Range(sassLine, 0, sassEndLine, 0))
    : lineMap
        .filter(({ sassLine, sassEndLine }) => overlaps(sassLine, sassEndLine))
        .map(({ line, endLine }) => new vscode.Range(line, 0, endLine, 0));
}

function explanation(error: unknown): Translation {
  return { text: messageOf(error).replace(/^/gm, "// "), lineMap: [], notes: [] };
}
