// What the extension and the graph's panel say to each other.

import type { Graph } from "../protocol";

export type ToPanel = { kind: "graph"; graph: Graph } | { kind: "cursor"; block?: number };

export type FromPanel = { kind: "ready" } | { kind: "dot" } | { kind: "open"; block: number };
