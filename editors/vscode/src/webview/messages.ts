// What the extension and the graph's panel say to each other.

import type { Position } from "vscode-languageclient";
import type { Graph } from "../protocol";

/** VS Code keeps this while the panel is hidden, and over a reload. */
export interface PanelState {
  /** The function's place in its file. */
  place: { uri: string; position: Position };
}

/** A `block` is the one at the editor's cursor. */
export type ToPanel =
  | ({ kind: "graph"; graph: Graph; block?: number } & PanelState)
  | { kind: "cursor"; block?: number }
  | { kind: "failure"; message: string };

export type FromPanel = { kind: "ready" } | { kind: "dot" } | { kind: "open"; block: number };
