// Claims documents by their content: GPGPU-Sim's have no extension, and `.sass` also means stylesheets.

import { posix } from "node:path";
import * as vscode from "vscode";
import { LINES_READ, languageOf } from "./language";

/** `onOwnDocument` hears of each document in one of our languages, once that is certain. */
export function detectLanguages(onOwnDocument: () => void): vscode.Disposable {
  // Each is switched once at most, so a language that the user then picks stays.
  const switched = new WeakSet<vscode.TextDocument>();

  function examine(document: vscode.TextDocument): void {
    const extension = posix.extname(document.uri.path).slice(1).toLowerCase();
    const head = () => document.getText(new vscode.Range(0, 0, LINES_READ, 0));
    const language = switched.has(document) ? undefined : languageOf(extension, head);
    const isOurs = ["ptx", "nvsass"].includes(document.languageId);
    // PreTeXt is only given back, never taken from an extension that knows it.
    if (language !== undefined && isOurs === (language === "xml")) {
      switched.add(document);
      void vscode.languages.setTextDocumentLanguage(document, language);
    } else if (isOurs) {
      switched.add(document);
      onOwnDocument();
    }
  }

  vscode.workspace.textDocuments.forEach(examine);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(examine),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      // Pasted, piped or typed lines arrive after the document opens.
      if (
        !switched.has(document) &&
        contentChanges.some(({ range, text }) => text.includes("\n") && range.start.line < LINES_READ)
      ) {
        examine(document);
      }
    }),
  );
}
