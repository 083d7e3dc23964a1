// Claims documents by their content: GPGPU-Sim's have no extension, and `.sass` also means stylesheets.

import { posix } from "node:path";
import * as vscode from "vscode";
import { LINES_READ, languageOf } from "./language";

const OURS = ["ptx", "nvsass"];
/** What VS Code makes of the extensions that we share. Any other language is somebody's choice. */
const DEFAULTS = /^(plaintext|log|s[ac]ss.*)$/;

/**
 * When `files.associations` changes, VS Code resets the language of each document but those that the user has chosen
 * for. An extension sees a reset just as it sees a choice, and only the moment tells them apart.
 */
const SAME_MOMENT_MS = 1000;

interface Seen {
  /** The language that it has, or that we have asked for. */
  language: string;
  /** When something else last changed its language. */
  changedAt?: number;
  /** Whether that was the user, whose choice stays. */
  isChosen: boolean;
}

/** `onOwnDocument` hears of each document in one of our languages, once that is certain. */
export function detectLanguages(onOwnDocument: () => void): vscode.Disposable {
  const seen = new WeakMap<vscode.TextDocument, Seen>();
  let associatedAt = -Infinity;
  const isRecent = (time = -Infinity) => performance.now() - time < SAME_MOMENT_MS;

  /** A change of language is reported as an opening too. */
  function opened(document: vscode.TextDocument): void {
    const { languageId: language } = document;
    const before = seen.get(document);
    if (!before) {
      seen.set(document, { language, isChosen: false });
    } else if (before.language !== language) {
      seen.set(document, { language, changedAt: performance.now(), isChosen: !isRecent(associatedAt) });
    }
    examine(document);
  }

  function examine(document: vscode.TextDocument): void {
    const state = seen.get(document);
    const language = state && !state.isChosen ? betterLanguage(document) : undefined;
    if (state && language !== undefined) {
      state.language = language;
      void vscode.languages.setTextDocumentLanguage(document, language);
    } else if (OURS.includes(document.languageId)) {
      onOwnDocument();
    }
  }

  function associationsChanged(): void {
    associatedAt = performance.now();
    for (const document of vscode.workspace.textDocuments) {
      const state = seen.get(document);
      if (state && isRecent(state.changedAt)) {
        state.isChosen = false;
      }
      examine(document);
    }
  }

  vscode.workspace.textDocuments.forEach(opened);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(opened),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("files.associations")) {
        associationsChanged();
      }
    }),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      // Pasted, piped or typed lines arrive after the document opens.
      if (
        !OURS.includes(document.languageId) &&
        contentChanges.some(({ range, text }) => text.includes("\n") && range.start.line < LINES_READ)
      ) {
        examine(document);
      }
    }),
  );
}

/** The server reads only open documents, and gets one only when it has been given one of our languages. */
export async function openForServer(uri: vscode.Uri): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uri);
  const language = betterLanguage(document);
  if (language !== undefined) {
    await vscode.languages.setTextDocumentLanguage(document, language);
  }
}

function betterLanguage(document: vscode.TextDocument): string | undefined {
  const isOurs = OURS.includes(document.languageId);
  if (!(isOurs || DEFAULTS.test(document.languageId)) || isAssociated(document)) {
    return undefined;
  }
  const extension = posix.extname(document.uri.path).slice(1).toLowerCase();
  const language = languageOf(extension, () => document.getText(new vscode.Range(0, 0, LINES_READ, 0)));
  // PreTeXt is only given back, never taken from an extension that knows it.
  return isOurs === (language === "xml") ? language : undefined;
}

/** As in VS Code, a pattern without a slash is for the file's name. */
function isAssociated(document: vscode.TextDocument): boolean {
  const associations = vscode.workspace.getConfiguration("files").get<Record<string, string>>("associations", {});
  return Object.entries(associations).some(([glob, language]) => {
    const matches = (pattern: string) => vscode.languages.match({ language, pattern }, document) > 0;
    // VS Code also ignores case.
    return [glob, glob.toLowerCase(), glob.toUpperCase()].some((it) => matches(it.includes("/") ? it : `**/${it}`));
  });
}
