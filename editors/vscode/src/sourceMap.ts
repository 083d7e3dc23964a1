// A source map is a list of links, each of which says that some lines of a view come from some lines of its source.

/** Lines count from 0, and both ends are included. */
export interface Lines {
  first: number;
  last: number;
}

export type Side = "source" | "view";

export type Link = Record<Side, Lines>;

/** The lines on the other side that are linked to any of the `selected` lines of the side `from`. */
export function linkedLines(sourceMap: Link[], from: Side, selected: Lines): Lines[] {
  return sourceMap
    .filter((link) => link[from].first <= selected.last && selected.first <= link[from].last)
    .map((link) => (from === "source" ? link.view : link.source));
}

/** A line of a view's last text, and where it is in the new one. The lines below it moved as far. */
export type Move = [before: number, after: number];

/** `moves` are in order. */
export function movedLine(moves: Move[], line: number): number {
  const [before, after] = moves.filter(([from]) => from <= line).pop() ?? [0, 0];
  return line + after - before;
}
