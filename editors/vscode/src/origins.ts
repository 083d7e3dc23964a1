// Stores what each view was made from, so that it can be restored after the window has reloaded.

import type * as vscode from "vscode";
import { type Origin, sourceOf } from "./viewKind";

const KEY = "origins";
const MOST_KEPT = 100;

/** Each view's URI and the rest of its origin, the latest first. */
type Kept = [string, Omit<Origin, "uri">][];

export class Origins {
  constructor(private readonly memory: vscode.Memento) {}

  get(view: vscode.Uri): Origin {
    const kept = this.memory.get<Kept>(KEY, []).find(([own]) => own === view.toString());
    return { ...kept?.[1], uri: sourceOf(view) };
  }

  set(view: vscode.Uri, { position, options }: Origin): void {
    const others = this.memory.get<Kept>(KEY, []).filter(([own]) => own !== view.toString());
    void this.memory.update(KEY, [[view.toString(), { position, options }], ...others.slice(0, MOST_KEPT)]);
  }
}
