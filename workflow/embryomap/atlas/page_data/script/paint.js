// Paint a region, and rank the genes that are expressed there.
// `paint` holds strokes, joined by "_". A stroke is its radius (negative to erase) and then x and y of each point, in
// thousandths of the drawing, joined by ".". So a painting fits any dataset's mesh.

const PAINTING = /^-?\d{1,2}(\.\d{1,4}\.\d{1,4})+(_-?\d{1,2}(\.\d{1,4}\.\d{1,4})+)*$/;
const EXTENT = 1000;
const [USUAL_BRUSH, NEAREST_CELL_WITHIN, DAB_SPACING, SHORTEST_MOVE] = [30, 30, 4, 12];
const ARROW_STEPS = { ArrowLeft: [-25, 0], ArrowRight: [25, 0], ArrowUp: [0, -50], ArrowDown: [0, 50] };

function rankInRegion(dataset, painted) {
  const unit = direction(painted);
  if (!unit) return null;
  const inside = painted.reduce((sum, value) => sum + value, 0);
  const contrast = painted.map((value) => (value ? 1 / inside : -1 / (painted.length - inside)));
  return dataset.ownPatterns()
    .map((own) => ({ gene: own.gene, excess: dot(own.values, contrast), r: dot(own.unit, unit) }))
    .filter(({ excess }) => excess > 0)
    .sort((a, b) => b.excess * b.r - a.excess * a.r);
}

const onDrawing = (point) => point.map((value) => Math.round(Math.max(0, Math.min(EXTENT, value))));

class Painting {
  constructor(dataset, text) {
    this.dataset = dataset;
    this.strokes = [];
    this.cells = new Float32Array(dataset.centres.length);
    for (const stroke of text ? text.split("_") : []) {
      const [radius, ...numbers] = stroke.split(".").map(Number);
      this.begin(radius);
      while (numbers.length) this.lineTo(numbers.splice(0, 2));
    }
  }

  text = () => this.strokes.map(({ radius, points }) => [radius, ...points.flat()].join(".")).join("_");
  begin = (radius) => this.strokes.push({ radius, points: [] });
  scaled = ([x, y]) => [(x * WIDTH) / EXTENT, (y * geometry(this.dataset).height) / EXTENT];

  lineTo(point) {
    const { radius, points } = this.strokes.at(-1);
    const [[x, y], [u, v]] = [points.at(-1) ?? point, point].map(this.scaled);
    const steps = Math.ceil(Math.hypot(u - x, v - y) / DAB_SPACING) || 1;
    for (let n = 1; n <= steps; n++) this.dab(x + ((u - x) * n) / steps, y + ((v - y) * n) / steps, radius);
    points.push(point);
  }

  // A brush that is smaller than the cells still takes the nearest.
  dab(x, y, radius) {
    const distances = geometry(this.dataset).centres.map(([u, v]) => Math.hypot(u - x, v - y));
    const nearest = distances.reduce((a, b) => Math.min(a, b), NEAREST_CELL_WITHIN);
    const reach = Math.max(Math.abs(radius), nearest);
    distances.forEach((distance, cell) => distance <= reach && (this.cells[cell] = radius > 0 ? 1 : 0));
  }
}

const brushSize = () => Math.max(5, Math.min(90, Math.round(place.brush) || USUAL_BRUSH));
const brushRadius = () => (place.erase ? -brushSize() : brushSize());

function pointerBrush(painting, draw, finish) {
  let last = null;
  function extend({ offsetX, offsetY, target }, shortest) {
    const point = onDrawing([(EXTENT * offsetX) / target.clientWidth, (EXTENT * offsetY) / target.clientHeight]);
    if (last && Math.hypot(point[0] - last[0], point[1] - last[1]) < shortest) return;
    painting.lineTo((last = point));
    draw();
  }
  function onpointerdown(event) {
    if (event.button || !event.isPrimary) return;
    event.target.setPointerCapture(event.pointerId);
    painting.begin(brushRadius());
    extend(event, 0);
  }
  function onlostpointercapture() {
    last = null;
    finish();
  }
  return {
    onpointerdown,
    onpointermove: (event) => last && event.isPrimary && extend(event, SHORTEST_MOVE),
    onpointerup: (event) => last && event.isPrimary && extend(event, 1),
    onlostpointercapture,
  };
}

function keyboardBrush(painting, draw, finish) {
  let at = [EXTENT / 2, EXTENT / 2];
  function onkeydown(event) {
    const [step, from] = [ARROW_STEPS[event.key], at];
    if (event.altKey || event.metaKey || !(step || [" ", "Enter"].includes(event.key))) return;
    event.preventDefault();
    if (step) at = onDrawing([at[0] + step[0], at[1] + step[1]]);
    if (!step || event.shiftKey) {
      painting.begin(brushRadius());
      for (const point of step ? [from, at] : [at]) painting.lineTo(point);
      finish();
    }
    draw(at);
  }
  const onfocus = ({ target }) => target.matches(":focus-visible") && draw(at);
  return { tabindex: 0, onkeydown, onfocus, onblur: () => draw() };
}

function easel(dataset, painting, finish) {
  const canvas = blankEmbryo(1200);
  function draw(cursor) {
    const pen = paintCells(canvas, dataset, (cell) => stainColour(painting.cells[cell] ? 0.7 : 0.04)).getContext("2d");
    if (!cursor) return;
    pen.strokeStyle = "#c77700";
    pen.beginPath();
    pen.arc(...painting.scaled(cursor), brushSize(), 0, 2 * Math.PI);
    pen.stroke();
  }
  draw();
  const brushes = { ...pointerBrush(painting, draw, finish), ...keyboardBrush(painting, draw, finish) };
  return fill(canvas, { class: "embryo paint", role: "application", "aria-label": "Embryo to paint", ...brushes }, []);
}

function paintControls() {
  const oninput = ({ target }) => remember({ brush: target.value });
  const onchange = ({ target }) => remember({ erase: target.checked ? 1 : null });
  const repaint = (paint) => go({ paint, ...firstPages("painted") });
  return controls(
    html("label", {}, "Brush ", html("input", { type: "range", min: 5, max: 90, value: brushSize(), oninput })),
    html("label", {}, html("input", { type: "checkbox", checked: place.erase, onchange }), " Erase"),
    button("Undo", () => repaint(place.paint?.replace(/_?[^_]*$/, ""))),
    button("Clear", () => repaint(null)));
}

function paintedGenes(dataset, painting) {
  const genes = rankInRegion(dataset, painting.cells);
  const columns = [...geneColumns(dataset), column("Inside − outside", "excess"), column("Correlation", "r")];
  return [html("h3", {}, "Genes expressed there"), genes
    ? [quiet("Ranked by strength times fit: the product of the two columns."), dataTable("painted", columns, genes)]
    : quiet("Paint part of the embryo, but not all of it.")];
}

function paintView(dataset) {
  if (place.paint && !PAINTING.test(place.paint)) {
    return notFound("The painting in this link is damaged or cut short.", link({ paint: null }, "Start a new one"));
  }
  const painting = new Painting(dataset, place.paint);
  const results = card(paintedGenes(dataset, painting));
  function finish() {
    remember({ paint: painting.text(), ...firstPages("painted") });
    replace(results, paintedGenes(dataset, painting));
  }
  const help = " Drag to paint. By keyboard, arrows move the brush, Space dabs, and Shift with an arrow draws.";
  return split(
    card(paintControls(), easel(dataset, painting, finish), quiet(orientationNote(dataset), help)),
    results);
}
