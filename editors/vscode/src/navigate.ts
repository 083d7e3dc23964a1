// Go to an address, and between SASS, PTX and source.

import * as vscode from "vscode";
import { type Place, plain, reveal } from "./editors";
import type { AddressMatch, LineKind } from "./protocol";
import { type Server, toLocation } from "./server";

const LANGUAGE_NAMES: Record<LineKind, string> = { sass: "SASS", ptx: "PTX", source: "source" };

function describe(match: AddressMatch): string {
  const place = match.function ? ` in ${match.function}` : "";
  const source = match.source ? ` (${match.source})` : "";
  const target = match.target ? ` for ${match.target}` : "";
  return `${match.name}${place}${target}: ${match.description}${source}`;
}

async function choose(matches: AddressMatch[], title: string): Promise<AddressMatch | undefined> {
  const items = matches.map((match) => ({
    match,
    label: match.name,
    description: [match.target, match.function, match.source].filter(Boolean).join(", "),
    detail: match.description,
  }));
  return (await vscode.window.showQuickPick(items, { title, matchOnDescription: true }))?.match;
}

export async function goToAddress(server: Server, { uri, position }: Place): Promise<void> {
  const address = await vscode.window.showInputBox({
    title: "Go to address",
    placeHolder: "c[0x0][0x168], shared:0x40, 0x1a0, kernel+0x1a0 or PC=0x018",
  });
  if (!address) {
    return;
  }
  const { matches, nearest, notes = [] } = await server.execute("lookupAddress", uri, [address, position]);
  for (const note of notes) {
    void vscode.window.showWarningMessage(plain(`Note: ${note}.`));
  }
  if (matches.length + nearest.length === 0) {
    throw new Error(`Nothing lies at ${address}.`);
  }
  const match =
    matches.length === 0
      ? await choose(nearest, `Nothing lies at ${address}. The nearest:`)
      : matches.length === 1
        ? matches[0]
        : await choose(matches, `${address} is:`);
  if (match?.location) {
    await reveal(toLocation(match.location));
  }
  if (match) {
    void vscode.window.showInformationMessage(plain(describe(match)));
  }
}

export async function goToRelated(server: Server, { uri, position }: Place, kind: LineKind): Promise<void> {
  const related = await server.execute("relatedLines", uri, [position, kind]);
  const locations = related.filter((line) => line.kind === kind).map((line) => toLocation(line.location));
  const [first, second] = locations;
  if (!first) {
    throw new Error(
      `No ${LANGUAGE_NAMES[kind]} is known for this line. Compile with -lineinfo, and keep the listing open.`,
    );
  }
  const note = related.find((line) => line.note)?.note;
  if (note) {
    void vscode.window.showInformationMessage(plain(`ptxls: ${note}`));
  }
  if (second) {
    const start = new vscode.Position(position.line, position.character);
    await vscode.commands.executeCommand("editor.action.peekLocations", uri, start, locations, "peek");
  } else {
    await reveal(first, first.uri.toString() === uri.toString() ? undefined : vscode.ViewColumn.Beside);
  }
}
