// The network's picture, with zoom, drag, click and keys. Its frame is in the address.

const GRAPH_ASPECT = 4 / 3;
const ZOOM_STEP = 1.6;
const SPANS = { least: 3, most: 2000 };
const PAN_KEYS = { ArrowLeft: [-1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowRight: [1, 0] };
const [CLICK_SLACK, CLICK_REACH] = [5, 14];

// Each dataset has a layout of its own, and so a zoom of its own.
const zoomKey = (dataset) => `zoom.${dataset.name}`;

class Graph {
  // `gene` and `module` are lit. `onPick` gets the gene that was clicked.
  constructor(dataset, { gene, module, onPick }) {
    Object.assign(this, { dataset, gene, module, onPick });
    this.width = Math.min(620, innerWidth - 50);
    this.height = this.width / GRAPH_ASPECT;
    this.layer = svg("g");
    this.figure = svg("svg", {
      class: "network", viewBox: `0 0 ${this.width} ${this.height}`, tabindex: 0, role: "application",
      "aria-label": "Network. Arrows move it, plus and minus zoom, and 0 fits it",
      onwheel: (event) => this.wheel(event),
      onkeydown: (event) => this.press(event),
      onpointerdown: (event) => this.grab(event),
      onpointermove: (event) => this.start && this.slide(this.dragged(event)),
      onpointerup: (event) => this.start && this.release(event),
      onpointercancel: () => this.letGo(),
    }, this.layer);
  }

  show(shown) {
    this.shown = shown;
    this.draw();
  }

  reframe(frame) {
    remember({ [zoomKey(this.dataset)]: frame && frameText(frame) });
    this.draw();
  }

  zoom(factor, [left, top] = [this.width / 2, this.height / 2]) {
    const { x, y, span } = this.frame;
    const wanted = Math.min(Math.max(span / factor, SPANS.least), SPANS.most);
    const shift = (span - wanted) / this.width;
    this.reframe({ x: x + shift * (left - this.width / 2), y: y + shift * (top - this.height / 2), span: wanted });
  }

  // By shares of the width.
  pan([right, down], share = 0.2) {
    const { x, y, span } = this.frame;
    this.reframe({ x: x + right * share * span, y: y + down * share * span, span });
  }

  // A plain wheel belongs to the page. A pinch on a trackpad comes with ctrlKey.
  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.min(Math.max(Math.exp(-event.deltaY / 200), 1 / ZOOM_STEP), ZOOM_STEP), this.pointer(event));
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in PAN_KEYS) this.pan(PAN_KEYS[event.key]);
    else if (["+", "=", "-"].includes(event.key)) this.zoom(event.key === "-" ? 1 / ZOOM_STEP : ZOOM_STEP);
    else if (event.key === "0") this.reframe(null);
    else if (event.key === "Enter" && this.gene !== undefined) this.onPick(this.gene);
    else return;
    event.preventDefault();
  }

  pointer({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.figure.getScreenCTM().inverse());
    return [x, y];
  }

  grab(event) {
    if (event.button || !event.isPrimary) return this.letGo();
    this.start = this.pointer(event);
    this.figure.setPointerCapture(event.pointerId);
  }

  dragged(event) {
    return this.pointer(event).map((value, i) => value - this.start[i]);
  }

  slide(step) {
    this.layer.setAttribute("transform", `translate(${step})`);
  }

  letGo() {
    this.start = null;
    this.slide([0, 0]);
  }

  release(event) {
    const step = this.dragged(event);
    this.letGo();
    if (Math.hypot(...step) > CLICK_SLACK) return this.pan(step, -1 / this.width);
    const [x, y] = this.pointer(event);
    const distance = (node) => Math.hypot(this.at(node)[0] - x, this.at(node)[1] - y);
    const near = [...this.shown.nodes.values()].filter((node) => distance(node) < CLICK_REACH);
    if (near.length) this.onPick(near.sort((a, b) => distance(a) - distance(b))[0].gene);
  }

  at({ x, y }) {
    const scale = this.width / this.frame.span;
    const point = [this.width / 2 + scale * (x - this.frame.x), this.height / 2 + scale * (y - this.frame.y)];
    return point.map((value) => Math.round(10 * value) / 10);
  }

  draw() {
    const { dataset, shown, gene, module } = this;
    this.frame = parseFrame(place[zoomKey(dataset)]) ?? frameAround(shown.everywhere, GRAPH_ASPECT);
    const [at, scale, nodes] = [(node) => this.at(node), this.width / this.frame.span, [...shown.nodes.values()]];
    const near = new Set([gene, ...shown.neighbours(gene)]);
    const isLit = (node) => (shown.nodes.has(gene) ? near.has(node.gene) : !module || node.module === module);
    const inSight = ([x, y]) => x > 0 && x < this.width && y > 0 && y < this.height;
    const urgency = (node) => 4 * (node.gene === gene) + 2 * near.has(node.gene) + Boolean(node.hub);
    const named = nodes.filter((node) => inSight(at(node)))
      .filter((node) => near.has(node.gene) || scale > NAMED_FROM_SCALE / (node.hub ? 2 : 1))
      .sort((a, b) => urgency(b) - urgency(a));
    replace(this.layer,
      svg("g", {}, drawEdges(shown, at, gene)),
      svg("g", {}, drawDots(dataset, nodes, at, scale, isLit, gene)),
      svg("g", {}, drawNames(dataset, named, at, scale), drawModuleNumbers(nodes, at)));
  }
}

const graphControls = (graph) => controls(
  button("Zoom in", () => graph.zoom(ZOOM_STEP)),
  button("Zoom out", () => graph.zoom(1 / ZOOM_STEP)),
  button("Fit", () => graph.reframe(null)),
  Object.entries(PAN_KEYS).map(([key, step], n) => html("button",
    { "aria-label": key.replace("Arrow", "Move "), onclick: () => graph.pan(step) }, "←↑↓→"[n])),
  svgButton("network", graph.figure));
