// Connects the commands and events to the features.

import * as vscode from "vscode";
import { Compiler } from "./compile";
import type { Connection } from "./connection";
import { detectLanguages } from "./detect";
import { chooseBinary, choosePart, disassemblyView, offerDisassembly } from "./disassemble";
import { type Place, isCancellation, messageOf, placeOf, plain } from "./editors";
import { Graphs, dotView } from "./graph";
import { Guest } from "./guest/guest";
import { drawMarks } from "./guest/marks";
import { promptWhileTyping } from "./guest/prompts";
import { goToAddress, goToRelated } from "./navigate";
import { Server } from "./server";
import { chooseInlayHints } from "./settings";
import { translationView } from "./translation";
import { goToHotSpot, goToRegisterPeak, linkProfile, unlinkProfile } from "./tuning";
import { Views } from "./views";

let connections: Connection[] = [];

export function activate({ extensionUri, subscriptions, workspaceState }: vscode.ExtensionContext): void {
  const server = new Server(extensionUri);
  const guest = new Guest(extensionUri);
  connections = [server, guest];
  const compiler = new Compiler(server);
  const kinds = {
    sass: compiler.sassView,
    changes: compiler.changesView,
    translation: translationView(server, "ptxplus"),
    ptx: translationView(server, "ptx"),
    cuda: translationView(server, "cu"),
    disassembly: disassemblyView(server),
    dot: dotView(server),
  };
  const views = new Views(Object.values(kinds), workspaceState);
  const graphs = new Graphs(server, extensionUri, (place, text) => views.show(kinds.dot, place, { text }));

  const atPlace: Record<string, (place: Place) => Promise<void>> = {
    showSass: ({ uri }) => compiler.showSass(views, uri),
    chooseCompileOptions: ({ uri }) => compiler.chooseOptions(views, uri),
    showChanges: ({ uri }) => compiler.showChanges(views, uri),
    showPtxPlus: (place) => views.show(kinds.translation, place),
    showPtxPlusOfAllImages: ({ uri }) => views.show(kinds.translation, { uri }),
    showPtx: (place) => views.show(kinds.ptx, place),
    showCuda: (place) => views.show(kinds.cuda, place),
    lookupAddress: (place) => goToAddress(server, place),
    goToSass: (place) => goToRelated(server, place, "sass"),
    goToPtx: (place) => goToRelated(server, place, "ptx"),
    goToSource: (place) => goToRelated(server, place, "source"),
    goToRegisterPeak: (place) => goToRegisterPeak(server, place),
    linkProfile: (place) => linkProfile(server, place),
    unlinkProfile: (place) => unlinkProfile(server, place),
    hotSpots: (place) => goToHotSpot(server, place),
    controlFlowGraph: (place) => graphs.show(place),
  };
  let isStarted = false;

  subscriptions.push(
    views,
    graphs,
    compiler.follow(views),
    offerDisassembly(server),
    server.onViewsStale((source) => {
      views.sourceChanged(source);
    }),
    ...Object.entries(atPlace).map(([name, run]) =>
      command(name, (uri?: vscode.Uri | string, position?: unknown) => run(placeOf(uri, position))),
    ),
    command("disassemble", async (given?: vscode.Uri) => {
      const binary = given ?? (await chooseBinary());
      const uri = binary && (await choosePart(server, binary));
      if (uri) {
        await views.show(kinds.disassembly, { uri });
      }
    }),
    command("toggleInlayHints", chooseInlayHints),
    command("restartServer", async () => {
      // With no change named, this restarts a guest that runs.
      await Promise.all([server.restart(), guest.settingsChanged()]);
    }),
    vscode.workspace.onDidChangeConfiguration((change) => server.settingsChanged(change).catch(report)),
    vscode.workspace.onDidGrantWorkspaceTrust(() =>
      Promise.all(connections.map((it) => it.settingsChanged())).catch(report),
    ),
    drawMarks(guest),
    promptWhileTyping(guest),
    guest.watch(report),
    detectLanguages(() => {
      // A server that cannot start is reported once, not for each file.
      if (!isStarted) {
        isStarted = true;
        server.start().catch(report);
      }
    }),
  );
}

export async function deactivate(): Promise<void> {
  await Promise.all(connections.map((it) => it.stop()));
}

function command(name: string, run: (...given: never[]) => Promise<void>): vscode.Disposable {
  return vscode.commands.registerCommand(`ptxls.${name}`, async (...given: never[]) => {
    try {
      await run(...given);
    } catch (error) {
      report(error);
    }
  });
}

function report(error: unknown): void {
  if (!isCancellation(error)) {
    void vscode.window.showErrorMessage(plain(messageOf(error)));
  }
}
