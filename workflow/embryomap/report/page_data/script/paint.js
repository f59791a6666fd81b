// Paint a region, and rank the genes that are expressed there.

const paintings = new Map();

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

function paintView(dataset) {
  if (!paintings.has(dataset)) paintings.set(dataset, new Float32Array(dataset.centres.length));
  const painted = paintings.get(dataset);
  const [canvas, results] = [blankEmbryo(1200), card()];
  const size = html("input", { type: "range", min: 5, max: 90, value: 30 });
  const eraser = html("input", { type: "checkbox" });
  const draw = () => paintCells(canvas, dataset, (cell) => (painted[cell] ? stainColour(0.7) : stainColour(0.04)));

  function brush(event) {
    if (!event.buttons) return;
    const scale = WIDTH / canvas.clientWidth;
    const distances = geometry(dataset).centres.map(([x, y]) => Math.hypot(x - event.offsetX * scale, y - event.offsetY * scale));
    const reach = Math.max(size.valueAsNumber, Math.min(30, distances.reduce((a, b) => Math.min(a, b))));
    distances.forEach((distance, cell) => distance <= reach && (painted[cell] = eraser.checked ? 0 : 1));
    draw();
  }

  function rank() {
    const genes = rankInRegion(dataset, painted);
    const columns = [...geneColumns(dataset), column("Inside − outside", "excess"), column("Correlation", "r")];
    replace(results, html("h3", {}, "Genes expressed there"), genes
      ? [quiet("Ranked by strength times fit: the product of the two columns."), dataTable("painted", columns, genes)]
      : quiet("Paint part of the embryo."));
  }

  function clear() {
    painted.fill(0);
    draw();
    rank();
  }

  function press(event) {
    canvas.setPointerCapture(event.pointerId);
    brush(event);
  }

  fill(draw(), { class: "embryo paint", onpointerdown: press, onpointermove: brush, onpointerup: rank }, []);
  rank();
  return split(
    card(
      controls(html("label", {}, "Brush ", size), html("label", {}, eraser, " Erase"), button("Clear", clear)),
      canvas,
      quiet(orientationNote(dataset), " Drag to paint.")),
    results);
}
