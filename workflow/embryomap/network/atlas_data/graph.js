// The network's picture, which can be zoomed, dragged and clicked, and moved by keys.

import { button, controls, html, setChildren, svg } from "../../atlas/page_data/script/dom.js";
import { figureName, svgButton } from "../../atlas/page_data/script/download.js";
import { place, remember } from "../../atlas/page_data/script/state.js";
import { clamp } from "../../atlas/page_data/script/util.js";
import { drawDot, drawEdges, drawModuleNumbers, drawNames, moduleColour } from "./drawing.js";
import { frameKey, frameText, GRAPH_ASPECT, parseFrame } from "./layout.js";

const ZOOM_STEP = 1.6;
const SPAN = { min: 3, max: 2000 }; // These limit the zoom, in the layout's units.
const PAN_SHARE = 0.2; // An arrow moves the picture by this share of its width.
const ARROWS = {
  ArrowLeft: { symbol: "←", direction: [-1, 0] },
  ArrowUp: { symbol: "↑", direction: [0, -1] },
  ArrowDown: { symbol: "↓", direction: [0, 1] },
  ArrowRight: { symbol: "→", direction: [1, 0] },
};
// These are in pixels.
const MAX_MOVE_IN_CLICK = 5;
const MAX_CLICK_DISTANCE = 14;
const MIN_SCALE_FOR_NAMES = 26; // Hubs are named from half of this scale on.

export const networkKey = ({ network }) => `Colours and numbers are the modules at lambda ${network.lambda}, and a `
  + "black ring marks a hub. Grey genes are in no module, and negative edges are dashed orange.";

export class Graph {
  // The chosen `gene` or `module` is highlighted. `onChoose` is called with the gene that was clicked.
  constructor(dataset, { gene, module, onChoose }) {
    Object.assign(this, { dataset, gene, module, onChoose });
    this.width = Math.min(620, innerWidth - 50);
    this.height = this.width / GRAPH_ASPECT;
    this.dragStart = null;
    this.layer = svg("g");
    this.saving = html("span");
    this.figure = svg("svg", {
      class: "network", viewBox: `0 0 ${this.width} ${this.height}`, tabindex: 0, role: "application",
      "aria-label": "Network. Arrows move it, plus and minus zoom, and 0 fits it",
      onwheel: (event) => this.onWheel(event),
      onkeydown: (event) => this.onKey(event),
      onpointerdown: (event) => this.startDrag(event),
      onpointermove: (event) => this.drag(event),
      onpointerup: (event) => this.endDrag(event),
      onpointercancel: () => this.cancelDrag(),
    }, this.layer);
  }

  // `shown` comes from networkAt.
  show(shown) {
    const { dataset, gene, module } = this;
    const name = figureName(dataset, "network", dataset.symbols[gene], module && `module${module}`, `lambda${shown.lambda}`);
    const title = `Gene network at lambda ${shown.lambda}, ${dataset.title}`;
    setChildren(this.saving, svgButton(name, this.figure, title, networkKey(dataset)));
    this.shown = shown;
    this.draw();
  }

  buttons() {
    const arrowButton = ([key, { symbol, direction }]) =>
      html("button", { "aria-label": key.replace("Arrow", "Move "), onclick: () => this.pan(direction) }, symbol);
    return controls(
      button("Zoom in", () => this.zoom(ZOOM_STEP)),
      button("Zoom out", () => this.zoom(1 / ZOOM_STEP)),
      button("Fit", () => this.setFrame(null)),
      Object.entries(ARROWS).map(arrowButton),
      this.saving);
  }

  // A frame of null shows the whole network.
  setFrame(frame) {
    remember({ [frameKey(this.dataset)]: frame && frameText(frame) });
    this.draw();
  }

  // Zoom around a point of the picture, which stays where it is.
  zoom(factor, [left, top] = [this.width / 2, this.height / 2]) {
    const { x, y, span } = this.frame;
    const newSpan = clamp(span / factor, SPAN.min, SPAN.max);
    const shift = (span - newSpan) / this.width;
    this.setFrame({ x: x + shift * (left - this.width / 2), y: y + shift * (top - this.height / 2), span: newSpan });
  }

  // Move the frame by [right, down] times this share of its width.
  pan([right, down], share = PAN_SHARE) {
    const { x, y, span } = this.frame;
    this.setFrame({ x: x + right * share * span, y: y + down * share * span, span });
  }

  // A plain wheel scrolls the page. A pinch on a trackpad arrives as a wheel with ctrlKey.
  onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(clamp(Math.exp(-event.deltaY / 200), 1 / ZOOM_STEP, ZOOM_STEP), this.pointerPosition(event));
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) this.pan(ARROWS[event.key].direction);
    else if (event.key === "+" || event.key === "=") this.zoom(ZOOM_STEP);
    else if (event.key === "-") this.zoom(1 / ZOOM_STEP);
    else if (event.key === "0") this.setFrame(null);
    else if (event.key === "Enter" && this.gene !== undefined) this.onChoose(this.gene);
    else return;
    event.preventDefault();
  }

  pointerPosition({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.figure.getScreenCTM().inverse());
    return [x, y];
  }

  startDrag(event) {
    if (event.button !== 0 || !event.isPrimary) {
      this.cancelDrag();
      return;
    }
    this.dragStart = this.pointerPosition(event);
    this.figure.setPointerCapture(event.pointerId);
  }

  dragOffset(event) {
    return this.pointerPosition(event).map((value, axis) => value - this.dragStart[axis]);
  }

  // During a drag the picture is only shifted, which is far quicker than drawing it again.
  drag(event) {
    if (this.dragStart) this.layer.setAttribute("transform", `translate(${this.dragOffset(event)})`);
  }

  cancelDrag() {
    this.dragStart = null;
    this.layer.removeAttribute("transform");
  }

  endDrag(event) {
    if (!this.dragStart) return;
    const offset = this.dragOffset(event);
    this.cancelDrag();
    if (Math.hypot(...offset) > MAX_MOVE_IN_CLICK) this.pan(offset, -1 / this.width);
    else this.chooseNearest(this.pointerPosition(event));
  }

  chooseNearest([x, y]) {
    const distance = (node) => Math.hypot(this.pointOf(node)[0] - x, this.pointOf(node)[1] - y);
    const near = [...this.shown.nodes.values()].filter((node) => distance(node) < MAX_CLICK_DISTANCE);
    if (near.length) this.onChoose(near.sort((a, b) => distance(a) - distance(b))[0].gene);
  }

  // Return a node's point in the picture, to a tenth of a pixel.
  pointOf({ x, y }) {
    const scale = this.width / this.frame.span;
    const point = [this.width / 2 + scale * (x - this.frame.x), this.height / 2 + scale * (y - this.frame.y)];
    return point.map((value) => Math.round(10 * value) / 10);
  }

  draw() {
    const { dataset, shown, gene, module } = this;
    this.frame = parseFrame(place[frameKey(dataset)]) ?? shown.wholeFrame;
    const pointOf = (node) => this.pointOf(node);
    const scale = this.width / this.frame.span;
    const nodes = [...shown.nodes.values()];
    const neighbourhood = new Set([gene, ...shown.neighbours(gene)]);
    const dots = nodes.map((node) => drawDot(node, pointOf(node), scale, {
      symbol: dataset.symbols[node.gene],
      fill: moduleColour(dataset, node.module),
      isChosen: node.gene === gene,
      isHighlighted: shown.nodes.has(gene) ? neighbourhood.has(node.gene) : !module || node.module === module,
    }));
    const names = drawNames(dataset, this.nodesToName(nodes, neighbourhood, scale), pointOf, scale);
    setChildren(this.layer,
      svg("g", {}, drawEdges(shown, dataset.network.colours, pointOf, gene)),
      svg("g", {}, dots),
      svg("g", {}, names, drawModuleNumbers(nodes, pointOf)));
  }

  // Where names would overlap, the chosen gene comes first, then its neighbours, and then the hubs.
  nodesToName(nodes, neighbourhood, scale) {
    const isInView = ([x, y]) => x > 0 && x < this.width && y > 0 && y < this.height;
    const hasRoom = (node) => scale > (node.hub ? MIN_SCALE_FOR_NAMES / 2 : MIN_SCALE_FOR_NAMES);
    const priority = (node) => {
      if (node.gene === this.gene) return 4;
      return (neighbourhood.has(node.gene) ? 2 : 0) + (node.hub ? 1 : 0);
    };
    return nodes
      .filter((node) => isInView(this.pointOf(node)) && (neighbourhood.has(node.gene) || hasRoom(node)))
      .sort((a, b) => priority(b) - priority(a));
  }
}
