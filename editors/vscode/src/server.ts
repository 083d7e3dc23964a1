// The server for PTX files and listings, and its commands.

import * as vscode from "vscode";
import {
  ExecuteCommandRequest,
  type LanguageClientOptions,
  type Location,
  type ServerOptions,
} from "vscode-languageclient/node";
import { Client, Connection } from "./connection";
import type { Commands } from "./protocol";

export class Server extends Connection {
  private readonly staleSources = new vscode.EventEmitter<vscode.Uri>();
  /** Names a document whose PTX, ELF or settings have changed. */
  readonly onViewsStale = this.staleSources.event;

  constructor(extension: vscode.Uri) {
    super(extension, "ptxls");
  }

  protected override createClient(program: ServerOptions, options: LanguageClientOptions): Client {
    const documentSelector = [{ language: "ptx" }, { language: "nvsass" }];
    const client = new Client("ptxls", program, { ...options, documentSelector });
    client.onNotification("ptxls/refreshViews", ({ uri }: { uri: string }) => {
      this.staleSources.fire(vscode.Uri.parse(uri));
    });
    return client;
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
