// Opens completion and signature help as PTX is typed in a string, where VS Code would open neither.
// The server is asked first, so that nothing opens elsewhere.

import * as vscode from "vscode";
import { CompletionRequest, SignatureHelpRequest } from "vscode-languageclient/node";
import { type Guest, HOSTS } from "./guest";

/** The first letter of a word, which may follow an escape such as `\n`. A trigger character starts any other. */
const WORD_START = /(^|[^\w.%$@:\\]|\\[nt])[A-Za-z_]$/;

type Ask = (document: vscode.TextDocument, position: vscode.Position) => Promise<unknown>;

/** Whether there is an answer at the cursor. It asks again while typing overtakes the question. */
async function isAnswered(editor: vscode.TextEditor, typedTo: vscode.Position, ask: Ask): Promise<boolean> {
  const { document } = editor;
  for (let position = typedTo; ; position = editor.selection.active) {
    const { version } = document;
    const answer = await ask(document, position).catch(() => undefined);
    if (version === document.version) {
      return Boolean(answer) && editor === vscode.window.activeTextEditor;
    }
  }
}

export function promptWhileTyping(guest: Guest): vscode.Disposable {
  async function hasCompletions(document: vscode.TextDocument, position: vscode.Position): Promise<boolean> {
    const client = guest.clientFor(document);
    const params = client?.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
    const list = params && (await client?.sendRequest(CompletionRequest.type, params));
    return list ? "items" in list && list.items.length > 0 : false;
  }

  async function provideSignatureHelp(document: vscode.TextDocument, position: vscode.Position) {
    const client = guest.clientFor(document);
    const params = client?.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
    const help = params && (await client?.sendRequest(SignatureHelpRequest.type, params).catch(() => undefined));
    return client?.protocol2CodeConverter.asSignatureHelp(help);
  }

  let provider: vscode.Disposable | undefined;
  let registeredAt: string | undefined;
  /**
   * VS Code takes the answer of the newest provider that has one, and the host's may answer with an empty list or with
   * the call around the string. Registering closes the widget, so it is done once for each line.
   */
  function comeFirst({ document, selection }: vscode.TextEditor): void {
    const place = `${selection.active.line} ${document.uri.toString()}`;
    if (place !== registeredAt) {
      registeredAt = place;
      provider?.dispose();
      provider = vscode.languages.registerSignatureHelpProvider(HOSTS, { provideSignatureHelp });
    }
  }

  async function typed({ document, contentChanges: [change], reason }: vscode.TextDocumentChangeEvent): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    // The client has yet to hear of this change.
    await new Promise(setImmediate);
    if (editor?.document !== document || change?.text.length !== 1 || reason || !guest.clientFor(document)) {
      return;
    }
    const settings = vscode.workspace.getConfiguration("editor", document);
    const end = change.range.start.translate(0, 1);
    if (" ,".includes(change.text)) {
      if (settings.get("parameterHints.enabled") && (await isAnswered(editor, end, provideSignatureHelp))) {
        comeFirst(editor);
        await vscode.commands.executeCommand("editor.action.triggerParameterHints");
      }
    } else if (
      WORD_START.test(
        document.getText(new vscode.Range(end.line, Math.max(end.character - 3, 0), end.line, end.character)),
      )
    ) {
      const quick = settings.get<boolean | string | { other?: boolean | string }>("quickSuggestions");
      const inCode = typeof quick === "object" ? quick.other : quick;
      if (inCode !== false && inCode !== "off" && (await isAnswered(editor, end, hasCompletions))) {
        await vscode.commands.executeCommand("editor.action.triggerSuggest", { auto: true });
      }
    }
  }

  return vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(typed),
    // The key for signature help must work before anything is typed.
    guest.onDidChange(() => {
      provider ??= vscode.languages.registerSignatureHelpProvider(HOSTS, { provideSignatureHelp });
    }),
    { dispose: () => void provider?.dispose() },
  );
}
