// What a feature says about its views, and how a view is named. `views.ts` does the rest.

import { posix } from "node:path";
import * as vscode from "vscode";
import type { Position } from "vscode-languageclient";
import type { CompileOptions } from "./protocol";
import type { Link, Move } from "./sourceMap";

/** What a view is made from. The position chooses a part of the source, such as one image of a dump. */
export interface Origin {
  uri: vscode.Uri;
  position?: Position;
  /** Only a view that the user has asked to compile has them. */
  options?: CompileOptions;
}

export interface Content {
  text: string;
  sourceMap?: Link[];
  /** Where the lines of the text before this one went. With them, a refresh keeps the reader's place. */
  moves?: Move[];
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
  /**
   * The view of a `text` opens beside it and follows its edits, and that of a `file` follows its saves. The view of a
   * `binary` opens in its place.
   */
  source: "text" | "file" | "binary";
  /** Whether it opens in its source's group of tabs all the same. */
  coversSource?: boolean;
  /** The view's name before its extension. By default it is its source's name. */
  stem?(source: vscode.Uri, name: string): string;
  /** It is told when the view's last tab closes. */
  hidden?(view: vscode.Uri): void;
  /** The last content, marked as stale, for when a request fails or is cancelled. By default a failure replaces it. */
  stale?(origin: Origin, last: Content, error: unknown): Content | undefined;
  derive(origin: Origin, token?: vscode.CancellationToken): Promise<Content>;
}

/** The URI holds the source's, so that it alone is enough to restore the view. */
export function viewUri(kind: ViewKind, source: vscode.Uri): vscode.Uri {
  const { dir, base } = posix.parse(source.path.replace(/^\/*/, "/"));
  return vscode.Uri.from({
    scheme: kind.scheme,
    path: posix.join(dir, `${kind.stem?.(source, base) ?? base}.${kind.extension}`),
    query: source.toString(),
  });
}

export function sourceOf(view: vscode.Uri): vscode.Uri {
  return vscode.Uri.parse(view.query);
}
