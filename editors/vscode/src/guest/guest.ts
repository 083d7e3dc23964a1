// A second server, the guest, for the C++ and Python documents that have inline PTX.

import * as vscode from "vscode";
import {
  DidOpenTextDocumentNotification,
  DocumentHighlightRequest,
  type LanguageClientOptions,
  type Middleware,
  SemanticTokensRegistrationType,
  type ServerOptions,
  SignatureHelpRequest,
  State,
} from "vscode-languageclient/node";
import { Client, Connection, type Feature, methodOf } from "../connection";
import { serverSettings, wantsInlinePtx } from "../settings";
import { HOST_LANGUAGES, hasInlinePtx } from "./language";

/** Old versions of a file, as in a diff, are left out. */
export const HOSTS = HOST_LANGUAGES.flatMap((language) =>
  ["file", "untitled", "vscode-notebook-cell"].map((scheme) => ({ language, scheme })),
);

/** For each of these, VS Code heeds one provider alone. `marks.ts` and `prompts.ts` ask the server themselves. */
const EXCLUSIVE: (string | undefined)[] = [
  SemanticTokensRegistrationType.method,
  DocumentHighlightRequest.method,
  SignatureHelpRequest.method,
];

class GuestClient extends Client {
  override registerFeature(feature: Feature): void {
    if (EXCLUSIVE.includes(methodOf(feature))) {
      feature.initialize = () => undefined;
    }
    super.registerFeature(feature);
  }
}

function needsGuest(document: vscode.TextDocument, changed?: string): boolean {
  return (
    vscode.languages.match(HOSTS, document) > 0 && hasInlinePtx(document.languageId, () => document.getText(), changed)
  );
}

function bringsPtx({ document, contentChanges }: vscode.TextDocumentChangeEvent): boolean {
  const [change, another] = contentChanges;
  // Several changes shift each other's lines.
  if (!change || another) {
    return change !== undefined && needsGuest(document);
  }
  const { line } = change.range.start;
  return needsGuest(document, document.getText(new vscode.Range(line, 0, line + change.text.split("\n").length, 0)));
}

export class Guest extends Connection {
  private current?: Client;
  /** The documents that the server has, by their URIs. */
  private readonly served = new Set<string>();
  private readonly changes = new vscode.EventEmitter<void>();
  /** Fires when the server has started or stopped, or has been told of a document's opening, edit or closing. */
  readonly onDidChange = this.changes.event;

  constructor(extension: vscode.Uri) {
    super(extension, "ptxls (inline PTX)");
  }

  /** Starts the server with the first document that needs it. A failure is reported once, not for each file. */
  watch(report: (error: unknown) => void): vscode.Disposable {
    const startIf = (isNeeded: () => boolean) => {
      if (!this.client && wantsInlinePtx() && isNeeded()) {
        this.start().catch(report);
      }
    };
    const lookAtAll = () => {
      startIf(() => vscode.workspace.textDocuments.some((document) => needsGuest(document)));
    };
    lookAtAll();
    return vscode.Disposable.from(
      vscode.workspace.onDidOpenTextDocument((document) => {
        startIf(() => needsGuest(document));
      }),
      vscode.workspace.onDidChangeTextDocument((change) => {
        startIf(() => bringsPtx(change));
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("ptxls")) {
          (wantsInlinePtx() ? this.settingsChanged(change) : this.stop()).then(lookAtAll, report);
        }
      }),
    );
  }

  clientFor(document: vscode.TextDocument): Client | undefined {
    return this.current?.isRunning() && this.served.has(document.uri.toString()) ? this.current : undefined;
  }

  protected override createClient(program: ServerOptions, options: LanguageClientOptions): Client {
    const client = new GuestClient("ptxls", program, {
      ...options,
      documentSelector: HOSTS,
      initializationOptions: () => ({ ...serverSettings(), guest: true }),
      middleware: { ...options.middleware, ...this.onlyWithPtx() },
    });
    client.onDidChangeState(({ newState }) => {
      if (newState !== State.Running && this.current === client) {
        this.served.clear();
      }
      this.changes.fire();
    });
    return (this.current = client);
  }

  /** A selector cannot look at a document's text, so the others are kept from the server here. */
  private onlyWithPtx(): Middleware {
    const admit = async (document: vscode.TextDocument) => {
      this.served.add(document.uri.toString());
      const params = this.current?.code2ProtocolConverter.asOpenTextDocumentParams(document);
      await this.current?.sendNotification(DidOpenTextDocumentNotification.method, params);
      this.changes.fire();
    };
    const isServed = ({ uri }: vscode.TextDocument) => this.served.has(uri.toString());
    return {
      didOpen: async (document) => {
        await (needsGuest(document) ? admit(document) : undefined);
      },
      didChange: async (change, next) => {
        if (isServed(change.document)) {
          await next(change);
          this.changes.fire();
        } else if (bringsPtx(change)) {
          await admit(change.document);
        }
      },
      didSave: async (document, next) => {
        await (isServed(document) ? next(document) : undefined);
      },
      didClose: async (document, next) => {
        if (this.served.delete(document.uri.toString())) {
          await next(document);
          this.changes.fire();
        }
      },
    };
  }
}
