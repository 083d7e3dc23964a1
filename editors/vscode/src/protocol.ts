// What the server's commands take and return. Lines count from 0, and ends are inclusive.

import type { Location, Position, Range } from "vscode-languageclient";
import type { Link, Move } from "./sourceMap";

export interface LineMapping {
  sassLine: number;
  sassEndLine: number;
  line: number;
  endLine: number;
}

export interface Translation {
  text: string;
  lineMap: LineMapping[];
  line?: number | null;
  notes: string[];
}

export interface AddressMatch {
  name: string;
  symbol: string;
  description: string;
  function?: string | null;
  target?: string | null;
  source?: string | null;
  location?: Location | null;
}

export type LineKind = "sass" | "ptx" | "source";

export interface Block {
  id: number;
  title: string;
  lines: string[];
  range: Range;
  /** The position of the smallest loop that holds it. */
  loop?: number;
}

export interface Loop {
  title: string;
  figures: string[];
  /** The block with which each iteration starts. */
  header: number;
  depth: number;
}

export interface Edge {
  from: number;
  to: number;
  isTaken: boolean;
  /** Whether it starts a loop's next iteration. */
  isBack: boolean;
}

export interface Spot {
  title: string;
  location: Location;
}

export interface Graph {
  function: string;
  /** The short one. */
  name: string;
  dot: string;
  blocks: Block[];
  edges: Edge[];
  loops: Loop[];
}

/** A part of a binary. A field that is missing stands for all. */
export interface Choice {
  target?: string;
  function?: string;
}

export interface ListedFunction {
  name: string;
  signature: string;
  symbol: string;
  isKernel: boolean;
}

/** The flags are as on a command line. Without a target, the flags or the file decide. */
export interface CompileOptions {
  target?: string;
  flags?: string;
}

export interface Compiled {
  text: string;
  links: Link[];
  moves: Move[];
  target: string;
  summary: string;
  hasChanged: boolean;
  /** Why the text is stale. */
  error?: string;
}

/** Each takes a document's URI before these arguments. */
export interface Commands {
  showPtxPlus: (position?: Position) => Translation;
  showPtx: (position?: Position) => Translation;
  showCuda: (position?: Position) => Translation;
  lookupAddress: (
    address: string,
    position: Position,
  ) => { matches: AddressMatch[]; nearest: AddressMatch[]; notes?: string[] };
  controlFlowGraph: (position?: Position) => Graph;
  relatedLines: (position: Position, kind: LineKind) => { kind: LineKind; location: Location; note?: string }[];
  goToRegisterPeak: (position: Position) => Spot;
  linkProfile: (profile?: string) => { message: string; notes: string[] };
  hotSpots: (position: Position) => Spot[];
  showSass: (options: CompileOptions & { view: string }) => Compiled;
  hideSass: () => null;
  showChanges: () => { text: string; links: Link[] };
  listCompileTargets: () => string[];
  listTargets: () => { name: string; hasSass: boolean }[];
  listKernels: (choice: Choice) => ListedFunction[];
  disassemble: (choice: Choice & { view: string }) => { text: string };
}
