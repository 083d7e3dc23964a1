// Offers the views as read-only files. VS Code brings back a file's tab after a reload, and not a virtual document's.

import * as vscode from "vscode";
import type { ViewKind } from "./viewKind";

export class ViewFiles implements vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  /** VS Code reads a file again only if these differ. */
  private readonly stamps = new Map<string, { mtime: number; size: number }>();
  private clock = Date.now();
  private readonly subscriptions: vscode.Disposable;

  constructor(kinds: ViewKind[], textOf: (kind: ViewKind, uri: vscode.Uri) => Promise<string>) {
    const register = (kind: ViewKind) => {
      // VS Code also asks about a file's folders and its neighbours.
      const checked = (uri: vscode.Uri) => {
        if (!uri.path.endsWith(`.${kind.extension}`) || uri.query === "") {
          throw vscode.FileSystemError.FileNotFound(uri);
        }
        return uri;
      };
      const files: vscode.FileSystemProvider = {
        onDidChangeFile: this.changes.event,
        watch: () => vscode.Disposable.from(),
        stat: (uri) => {
          const stamp = this.stamps.get(checked(uri).toString()) ?? { mtime: 0, size: 0 };
          return { type: vscode.FileType.File, ctime: 0, ...stamp };
        },
        readFile: async (uri) => Buffer.from(await textOf(kind, checked(uri))),
        readDirectory: () => [],
        createDirectory: refuse,
        writeFile: refuse,
        delete: refuse,
        rename: refuse,
      };
      return vscode.workspace.registerFileSystemProvider(kind.scheme, files, {
        isCaseSensitive: true,
        isReadonly: true,
      });
    };
    this.subscriptions = vscode.Disposable.from(this.changes, ...kinds.map(register));
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  changed(uri: vscode.Uri, text: string): void {
    this.stamps.set(uri.toString(), { mtime: ++this.clock, size: text.length });
    this.changes.fire([{ type: vscode.FileChangeType.Changed, uri }]);
  }
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
