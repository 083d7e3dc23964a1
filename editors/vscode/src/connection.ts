// One server process and its language client. It starts with the first document or command that needs it.

import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  type DynamicFeature,
  ExecuteCommandRequest,
  type InitializeParams,
  LanguageClient,
  type LanguageClientOptions,
  type Middleware,
  RevealOutputChannelOn,
  type ServerOptions,
  type StaticFeature,
} from "vscode-languageclient/node";
import { serverProgram, serverSettings } from "./settings";

export type Feature = StaticFeature | DynamicFeature<unknown>;

export function methodOf(feature: Feature): string | undefined {
  return "registrationType" in feature ? feature.registrationType.method : undefined;
}

export class Client extends LanguageClient {
  /** The extension registers the server's commands itself, to show their results. */
  override registerFeature(feature: Feature): void {
    if (methodOf(feature) !== ExecuteCommandRequest.method) {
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

export abstract class Connection {
  protected client?: Promise<Client>;
  private log?: vscode.LogOutputChannel;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly logName: string,
  ) {}

  /** `options` has what all clients share. */
  protected abstract createClient(program: ServerOptions, options: LanguageClientOptions): Client;

  start(): Promise<LanguageClient> {
    this.client ??= this.launch();
    return this.client;
  }

  private async launch(): Promise<Client> {
    this.log ??= vscode.window.createOutputChannel(this.logName, { log: true });
    // A working folder outside the workspace, from which Windows would otherwise take libraries.
    const options = { cwd: this.extension.fsPath };
    const client = this.createClient(
      { command: serverProgram(this.extension), args: ["--stdio"], options },
      {
        initializationOptions: serverSettings,
        middleware: { provideCompletionItem: completeDespiteTyping },
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    );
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
}
