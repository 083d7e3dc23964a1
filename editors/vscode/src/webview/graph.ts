// Draws a control-flow graph, inside its panel. Text from the file is only ever set as `textContent`.

import { type EdgeLabel, type GraphLabel, type NodeLabel, type Point, graphlib, layout } from "@dagrejs/dagre";
import type { Block, Edge, Graph, Loop } from "../protocol";
import type { FromPanel, ToPanel } from "./messages";

declare function acquireVsCodeApi(): { postMessage(message: FromPanel): void };

/** Past this, the layout takes minutes. */
const MAX_BLOCKS = 1000;
const MAX_LINES = 24;
const MAX_SHOWN_DEPTH = 4;
const LOOP_WIDTH = 18;
const ZOOM_STEP = 1.25;

const extension = acquireVsCodeApi();
const toolbar = add(document.body, "header");
const canvas = add(document.body, "main");
const boxes = new Map<number, HTMLElement>();
let zoom = 1;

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

function setZoom(factor: number): void {
  zoom = Math.min(Math.max(factor, 0.05), 2);
  canvas.style.setProperty("zoom", String(zoom));
}

function fitWidth(): void {
  setZoom(Math.min(document.documentElement.clientWidth / parseFloat(canvas.style.width), 1));
}

function addBox({ id, title, lines }: Block, loop?: Loop): void {
  const box = add(canvas, "button");
  if (loop) {
    box.classList.add("in-loop");
    box.style.setProperty("--depth", String(Math.min(loop.depth, MAX_SHOWN_DEPTH)));
    add(box, "em", loop.header === id ? [loop.title, ...loop.figures].join("\n") : `in the ${loop.title}`);
  }
  const hidden = lines.length - MAX_LINES + 1;
  // The last line is the branch, so it always shows.
  const shown = hidden > 1 ? [...lines.slice(0, MAX_LINES - 2), `… ${hidden} more`, ...lines.slice(-1)] : lines;
  add(box, "strong", title);
  add(box, "pre", shown.join("\n"));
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

function draw({ blocks, edges, loops }: Graph): void {
  for (const block of blocks) {
    addBox(block, block.loop === undefined ? undefined : loops[block.loop]);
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
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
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
  fitWidth();
  setZoom(Math.max(zoom, 0.6));
}

function show(graph: Graph): void {
  add(toolbar, "h1", graph.function);
  add(toolbar, "button", "Open as DOT").onclick = () => {
    extension.postMessage({ kind: "dot" });
  };
  if (graph.blocks.length > MAX_BLOCKS) {
    add(
      canvas,
      "p",
      `${graph.blocks.length} blocks are too many to draw here; the limit is ${MAX_BLOCKS}. Graphviz can draw the DOT.`,
    );
    return;
  }
  add(toolbar, "button", "Fit").onclick = fitWidth;
  add(toolbar, "button", "−").onclick = () => {
    setZoom(zoom / ZOOM_STEP);
  };
  add(toolbar, "button", "+").onclick = () => {
    setZoom(zoom * ZOOM_STEP);
  };
  draw(graph);
}

window.addEventListener("message", ({ data: message }: MessageEvent<ToPanel>) => {
  if (message.kind === "graph") {
    show(message.graph);
    return;
  }
  boxes.forEach((box, id) => box.classList.toggle("current", id === message.block));
  canvas.querySelector(".current")?.scrollIntoView({ block: "nearest", inline: "nearest" });
});
extension.postMessage({ kind: "ready" });
