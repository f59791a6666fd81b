// Draw on the embryo: anterior left, dorsal up.

const LIGHT = ["#77AADD", "#EE8866", "#EEDD88", "#FFAABB", "#99DDFF", "#44BB99", "#BBCC33", "#DDDDDD"];
const WIDTH = 600;
const MARGIN = 4;

const mix = (from, to, share) => `rgb(${from.map((value, i) => Math.round(value + (to[i] - value) * share))})`;
const stainColour = (share) => mix([246, 245, 250], [52, 20, 130], share);
const changeColour = (share) => mix([247, 247, 247], share > 0 ? [178, 24, 43] : [33, 102, 172], Math.abs(share));

const geometries = new Map();

// The cells in drawing units, and each side with the one or two cells that it bounds.
function geometry(dataset) {
  if (!geometries.has(dataset)) {
    const height = WIDTH / dataset.aspect;
    const scale = ([x, y]) => [MARGIN + x * (WIDTH - 2 * MARGIN), MARGIN + y * (height - 2 * MARGIN)];
    const polygons = dataset.polygons.map((polygon) => polygon.map(scale));
    const sides = polygons.flatMap((polygon, cell) =>
      polygon.map((point, i) => ({ cell, ends: [String(point), String(polygon.at(i - 1))].sort() })));
    const bounded = [...groupBy(sides.filter(({ ends }) => ends[0] !== ends[1]), ({ ends }) => `M${ends.join("L")}`)];
    geometries.set(dataset, {
      height,
      polygons,
      centres: dataset.centres.map(scale),
      paths: polygons.map((polygon) => new Path2D(`M${polygon.join("L")}Z`)),
      sides: bounded.map(([line, [first, second]]) => ({ line, cells: [first.cell, second?.cell] })),
    });
  }
  return geometries.get(dataset);
}

// The lines between cells of different labels, and around the embryo.
const borders = (dataset, label) =>
  geometry(dataset).sides.filter(({ cells }) => label(cells[0]) !== (cells[1] === undefined ? null : label(cells[1])))
    .map(({ line }) => line).join("");

function paintCells(canvas, dataset, colour, label = () => 0) {
  const { height, paths } = geometry(dataset);
  const scale = canvas.width / WIDTH;
  canvas.height = height * scale;
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  pen.lineWidth = 1 / scale;
  paths.forEach((path, cell) => {
    pen.fillStyle = pen.strokeStyle = colour(cell);
    pen.fill(path);
    pen.stroke(path);
  });
  pen.strokeStyle = "#444";
  pen.lineWidth = 2.5;
  pen.stroke(new Path2D(borders(dataset, label)));
  return canvas;
}

const blankEmbryo = (width = 400) => html("canvas", { class: "embryo", width, role: "img" });
const highest = (values) => values.reduce((top, value) => Math.max(top, value), 0);

// From the pattern's own lowest to its highest value, unless `top` sets a shared scale from 0.
function patternScale(values, top) {
  const [low, high] = top ? [0, top] : [values.reduce((least, value) => Math.min(least, value)), highest(values)];
  return { low, high, colour: (cell) => stainColour((values[cell] - low) / (high - low || 1)) };
}

function patternPicture(dataset, values, top) {
  if (!values) return quiet("no pattern here");
  const { low, high, colour } = patternScale(values, top);
  return fill(paintCells(blankEmbryo(), dataset, colour), { title: `${formatted(low)} to ${formatted(high)}` }, []);
}

// The same as SVG, which is slower to draw.
function patternFigure(dataset, values, title, top) {
  const [{ height, polygons }, { colour }] = [geometry(dataset), patternScale(values, top)];
  const cell = (polygon, n) => svg("polygon", { points: polygon.join(" "), fill: colour(n), stroke: colour(n) });
  return svg("svg", { class: "embryo", viewBox: `0 0 ${WIDTH} ${height}`, role: "img" },
    svg("title", {}, title),
    polygons.map(cell),
    svg("path", { d: borders(dataset, () => 0), "stroke-width": 1.5 }));
}

function domainColours(dataset, labels) {
  const colours = new Map([[0, "#FFFFFF"]]);
  const pairs = geometry(dataset).sides.map(({ cells }) => cells.map((cell) => labels[cell]));
  for (const label of new Set(labels.filter(Boolean).sort((a, b) => a - b))) {
    const taken = new Set(pairs.filter((pair) => pair.includes(label)).flat().map((other) => colours.get(other)));
    const choices = LIGHT.map((_, i) => LIGHT[(label + i) % LIGHT.length]);
    colours.set(label, choices.find((colour) => !taken.has(colour)) ?? choices[0]);
  }
  return colours;
}

// The centre of the cell that is closest to the rest of its domain.
function labelPlace(points) {
  const sample = points.filter((_, i) => i % Math.ceil(points.length / 60) === 0);
  const closeness = ([x, y]) => sample.reduce((sum, [u, v]) => sum + Math.exp(-Math.hypot(x - u, y - v) / 30), 0);
  return sample.reduce((best, point) => (closeness(point) > closeness(best) ? point : best));
}

function domainMap(dataset, fit, { chosen, onPick, colour } = {}) {
  const { height, polygons, centres } = geometry(dataset);
  const colours = domainColours(dataset, fit.labels);
  const cells = polygons.map((polygon, cell) => {
    const [label, shade] = [fit.labels[cell], colour?.(cell) ?? colours.get(fit.labels[cell])];
    const onclick = () => label && onPick?.(label);
    return svg("polygon", { points: polygon.join(" "), fill: shade, stroke: shade, "data-domain": label, onclick });
  });
  const numbers = [...groupBy(centres.keys(), (cell) => fit.labels[cell])].filter(([label]) => label)
    .map(([label, members]) => {
      const [x, y] = labelPlace(members.map((cell) => centres[cell]));
      return svg("text", { x, y, "font-size": onPick ? 12 : 18 }, label);
    });
  return svg("svg", { class: `embryo ${onPick ? "clickable" : ""}`, viewBox: `0 0 ${WIDTH} ${height}` },
    cells,
    svg("path", { d: borders(dataset, (cell) => fit.labels[cell]), "stroke-width": 0.8 }),
    chosen && svg("path", { d: borders(dataset, (cell) => fit.labels[cell] === chosen || null), "stroke-width": 4 }),
    numbers);
}
