// The language client. It starts with the first document or command that needs it.

import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  type DynamicFeature,
  ExecuteCommandRequest,
  type InitializeParams,
  LanguageClient,
  type Location,
  type Middleware,
  RevealOutputChannelOn,
  type StaticFeature,
} from "vscode-languageclient/node";
import type { Commands } from "./protocol";
import { serverProgram, serverSettings } from "./settings";

class Client extends LanguageClient {
  /** The extension registers the server's commands itself, to show their results. */
  override registerFeature(feature: StaticFeature | DynamicFeature<unknown>): void {
    if (!("registrationType" in feature && feature.registrationType.method === ExecuteCommandRequest.method)) {
      super.registerFeature(feature);
    }
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { ptxlsViews: true };
  }
}

/** The server gives up on a request that a keystroke overtakes, and VS Code would not ask again within the word. */
const completeDespiteTyping: Middleware["provideCompletionItem"] = async (document, position, context, token, next) => {
  for (let isRepeat = false; ; isRepeat = true) {
    const { version } = document;
    const list = await next(document, position, context, token);
    for (const item of isRepeat && list && "items" in list ? list.items : []) {
      // VS Code itself replaces what was typed after `position`.
      item.range = item.range instanceof vscode.Range ? item.range.with({ end: position }) : item.range;
    }
    if (list || version === document.version || token.isCancellationRequested) {
      return list;
    }
  }
};

export class Server {
  private client?: Promise<Client>;
  private readonly log = vscode.window.createOutputChannel("ptxls", { log: true });

  private readonly staleSources = new vscode.EventEmitter<vscode.Uri>();
  /** Names a document whose PTX, ELF or settings have changed. */
  readonly onViewsStale = this.staleSources.event;

  constructor(private readonly extension: vscode.Uri) {}

  start(): Promise<LanguageClient> {
    this.client ??= this.launch();
    return this.client;
  }

  private async launch(): Promise<Client> {
    // A working folder outside the workspace, from which Windows would otherwise take libraries.
    const options = { cwd: this.extension.fsPath };
    const client = new Client(
      "ptxls",
      { command: serverProgram(this.extension), args: ["--stdio"], options },
      {
        documentSelector: [{ language: "ptx" }, { language: "nvsass" }],
        initializationOptions: serverSettings,
        middleware: { provideCompletionItem: completeDespiteTyping },
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    );
    client.onNotification("ptxls/refreshViews", ({ uri }: { uri: string }) => {
      this.staleSources.fire(vscode.Uri.parse(uri));
    });
    await client.start();
    return client;
  }

  async stop(): Promise<void> {
    const stopping = this.client?.catch(() => undefined);
    this.client = undefined;
    await (await stopping)?.dispose();
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  async settingsChanged(change?: vscode.ConfigurationChangeEvent): Promise<void> {
    if (!this.client) {
      return;
    }
    if (!change || change.affectsConfiguration("ptxls.serverPath")) {
      await this.restart();
    } else if (change.affectsConfiguration("ptxls")) {
      await (
        await this.client
      ).sendNotification(DidChangeConfigurationNotification.type, { settings: serverSettings() });
    }
  }

  async execute<Name extends keyof Commands>(
    name: Name,
    uri: vscode.Uri,
    rest: Parameters<Commands[Name]>,
    token?: vscode.CancellationToken,
  ): Promise<ReturnType<Commands[Name]>> {
    const client = await this.start();
    const params = { command: `ptxls.${name}`, arguments: [uri.toString(), ...rest] };
    return (await client.sendRequest(ExecuteCommandRequest.type, params, token)) as ReturnType<Commands[Name]>;
  }
}

export function toRange({ start, end }: Location["range"]): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export function toLocation({ uri, range }: Location): vscode.Location {
  return new vscode.Location(vscode.Uri.parse(uri), toRange(range));
}
