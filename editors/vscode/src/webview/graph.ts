// Draws a control-flow graph, inside its panel. Text from the file is only ever set as `textContent`.

import { type EdgeLabel, type GraphLabel, type NodeLabel, type Point, graphlib, layout } from "@dagrejs/dagre";
import type { Block, Edge, Graph } from "../protocol";
import type { FromPanel, PanelState, ToPanel } from "./messages";
import { Viewport } from "./viewport";

declare function acquireVsCodeApi(): { postMessage(message: FromPanel): void; setState(state: PanelState): void };

/** Past this, the layout takes minutes. */
const MAX_BLOCKS = 1000;
const MAX_LINES = 24;
const MAX_SHOWN_DEPTH = 4;
const LOOP_WIDTH = 18;
const ZOOM_STEP = 1.25;

const extension = acquireVsCodeApi();
const toolbar = add(document.body, "header");
const heading = add(toolbar, "h1");
const canvas = add(add(document.body, "section"), "main");
const viewport = new Viewport(canvas, toolbar);
const boxes = new Map<number, HTMLElement>();
/** The titles of the long blocks that show all their lines. */
const expanded = new Set<string>();
let current: number | undefined;

function add<Tag extends keyof HTMLElementTagNameMap>(
  parent: Element,
  tag: Tag,
  text = "",
): HTMLElementTagNameMap[Tag] {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function addShape(parent: Element, tag: string, attributes: Record<string, string | number>): SVGElement {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) {
    shape.setAttribute(name, String(value));
  }
  return shape;
}

function addBox(graph: Graph, { id, title, lines, loop: position }: Block): void {
  const loop = graph.loops[position ?? -1];
  const box = add(canvas, "button");
  if (loop) {
    box.classList.add("in-loop");
    box.style.setProperty("--depth", String(Math.min(loop.depth, MAX_SHOWN_DEPTH)));
    add(box, "em", loop.header === id ? [loop.title, ...loop.figures].join("\n") : `in the ${loop.title}`);
  }
  const hidden = lines.length - MAX_LINES + 1;
  const isShortened = hidden > 1 && !expanded.has(title);
  add(box, "strong", title);
  add(box, "pre", (hidden > 1 ? lines.slice(0, MAX_LINES - 2) : lines).join("\n"));
  if (hidden > 1) {
    add(box, "a", isShortened ? `▸ ${hidden} more` : "▾ fewer").onclick = (click) => {
      click.stopPropagation();
      expanded[isShortened ? "add" : "delete"](title);
      redraw(graph, id);
    };
    // The last line is the branch, so it always shows.
    add(box, "pre", lines.slice(isShortened ? -1 : MAX_LINES - 2).join("\n"));
  }
  box.onclick = () => {
    extension.postMessage({ kind: "open", block: id });
  };
  boxes.set(id, box);
}

function addArrow(svg: SVGElement, points: Point[], { isTaken, isBack }: Edge): void {
  const [before, tip] = points.slice(-2);
  if (!before || !tip) {
    return;
  }
  const arrow = addShape(svg, "g", { class: isBack ? "back" : isTaken ? "taken" : "onward" });
  const degrees = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  const way = isTaken ? "The branch is taken" : "Falls through";
  addShape(arrow, "title", {}).textContent = isBack ? `${way}, and the loop repeats` : way;
  addShape(arrow, "polyline", { points: points.map(({ x, y }) => `${x},${y}`).join(" ") });
  addShape(arrow, "path", { d: "M0 0 L-9 -4 V4 Z", transform: `translate(${tip.x} ${tip.y}) rotate(${degrees})` });
}

/** The layout tangles an edge from a block to itself, so that one runs beside the block. */
function loopOf({ x = 0, y = 0, width, height }: NodeLabel): Point[] {
  const [side, top, bottom] = [x + width / 2, y - height / 2 + 12, y + height / 2 - 12];
  return [
    { x: side, y: bottom },
    { x: side + LOOP_WIDTH, y: bottom },
    { x: side + LOOP_WIDTH, y: top },
    { x: side, y: top },
  ];
}

function draw(graph: Graph): void {
  const { blocks, edges } = graph;
  for (const block of blocks) {
    addBox(graph, block);
  }
  const picture = new graphlib.Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  picture.setGraph({ marginx: LOOP_WIDTH + 8, marginy: 16, nodesep: 2 * LOOP_WIDTH, ranksep: 36 });
  boxes.forEach((box, id) => picture.setNode(String(id), { width: box.offsetWidth, height: box.offsetHeight }));
  edges.forEach(({ from, to }, index) => {
    if (from !== to) {
      picture.setEdge(String(from), String(to), {}, String(index));
    }
  });
  layout(picture);

  const { width = 0, height = 0 } = picture.graph();
  viewport.resize(width, height);
  boxes.forEach((box, id) => {
    const { x = 0, y = 0, width, height } = picture.node(String(id));
    box.style.left = `${x - width / 2}px`;
    box.style.top = `${y - height / 2}px`;
  });
  const svg = addShape(canvas, "svg", { width, height });
  edges.forEach((edge, index) => {
    const { from, to } = edge;
    const route =
      from === to ? loopOf(picture.node(String(from))) : picture.edge(String(from), String(to), String(index)).points;
    addArrow(svg, route ?? [], edge);
  });
}

/** Draws it afresh. The block that the reader is looking at stays where it is on the screen. */
function redraw(graph: Graph, kept = viewport.nearestToMiddle(boxes)): void {
  const before = boxes.get(kept ?? -1)?.getBoundingClientRect();
  canvas.replaceChildren();
  boxes.clear();
  draw(graph);
  markCurrent(current);
  const after = boxes.get(kept ?? -1)?.getBoundingClientRect();
  if (before && after) {
    window.scrollBy(after.left - before.left, after.top - before.top);
  } else {
    viewport.openAt(boxes.get(current ?? 0));
  }
}

function markCurrent(block?: number): void {
  current = block;
  boxes.forEach((box, id) => box.classList.toggle("current", id === block));
}

function show(graph: Graph, block?: number): void {
  const isTooLarge = graph.blocks.length > MAX_BLOCKS;
  const limit = `${graph.blocks.length} blocks are too many to draw here; the limit is ${MAX_BLOCKS}. Graphviz can draw the DOT.`;
  heading.textContent = isTooLarge ? limit : graph.name;
  heading.title = graph.function;
  current = block;
  if (isTooLarge) {
    canvas.replaceChildren();
    boxes.clear();
  } else {
    redraw(graph);
  }
}

add(toolbar, "button", "Open as DOT").onclick = () => {
  extension.postMessage({ kind: "dot" });
};
add(toolbar, "button", "Fit").onclick = () => {
  viewport.fit();
};
for (const [label, factor] of Object.entries({ "−": 1 / ZOOM_STEP, "+": ZOOM_STEP })) {
  add(toolbar, "button", label).onclick = () => {
    viewport.zoomBy(factor);
  };
}

window.addEventListener("message", ({ data: message }: MessageEvent<ToPanel>) => {
  if (message.kind === "graph") {
    extension.setState({ place: message.place });
    show(message.graph, message.block);
  } else if (message.kind === "failure") {
    heading.textContent = `Out of date: ${message.message}`;
  } else if (message.block !== current) {
    markCurrent(message.block);
    canvas.querySelector(".current")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
});
extension.postMessage({ kind: "ready" });
