// Register pressure and profiles.

import * as vscode from "vscode";
import { type Place, plain, reveal } from "./editors";
import { type Server, toLocation } from "./server";

export async function goToRegisterPeak(server: Server, { uri, position }: Place): Promise<void> {
  const { title, location } = await server.execute("goToRegisterPeak", uri, [position]);
  await reveal(toLocation(location));
  void vscode.window.showInformationMessage(plain(title));
}

export async function linkProfile(server: Server, { uri }: Place): Promise<void> {
  const [profile] =
    (await vscode.window.showOpenDialog({
      title: "Nsight Compute's source page, or gpgpu_inst_stats.txt",
      openLabel: "Link",
      defaultUri: uri.scheme === "file" ? vscode.Uri.joinPath(uri, "..") : undefined,
    })) ?? [];
  if (profile) {
    const { message, notes } = await server.execute("linkProfile", uri, [profile.toString()]);
    const unused = notes.length > 0 ? ` Not used: ${notes.join("; ")}.` : "";
    void vscode.window.showInformationMessage(plain(message + unused));
  }
}

export async function unlinkProfile(server: Server, { uri }: Place): Promise<void> {
  await server.execute("linkProfile", uri, []);
}

export async function goToHotSpot(server: Server, { uri, position }: Place): Promise<void> {
  const spots = await server.execute("hotSpots", uri, [position]);
  const items = spots.map(({ title, location }) => ({ label: title, location }));
  const chosen = await vscode.window.showQuickPick(items, { placeHolder: "Costliest instructions and source lines" });
  if (chosen) {
    await reveal(toLocation(chosen.location));
  }
}
