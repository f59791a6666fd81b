// Draw patterns and regions on the embryo, with anterior left and dorsal up.
// A cell is the polygon of one location. A `shape` is a dataset or a reference: {aspect, polygons, centres}.

import { html, quiet, svg, withAttributes } from "./dom.js";
import { cached, distinct, formatted, groupBy, highest, sum } from "./util.js";

// Every drawing of an embryo has this width and margin, in its own units.
export const WIDTH = 600;
export const MARGIN = 4;
// These come from Paul Tol's "light" scheme, which colour-blind readers can tell apart.
const REGION_COLOURS = ["#77AADD", "#EE8866", "#EEDD88", "#FFAABB", "#99DDFF", "#44BB99", "#BBCC33", "#DDDDDD"];

export function mixColours(from, to, share) {
  return `rgb(${from.map((value, channel) => Math.round(value + (to[channel] - value) * share))})`;
}

export const stainColour = (share) => mixColours([246, 245, 250], [52, 20, 130], share);

// The cells in drawing units, and each side as an SVG path with the cells that it bounds.
// A side on the embryo's outline has no second cell.
export const geometry = cached((shape) => {
  const height = WIDTH / shape.aspect;
  const toDrawing = ([x, y]) => [MARGIN + x * (WIDTH - 2 * MARGIN), MARGIN + y * (height - 2 * MARGIN)];
  const polygons = shape.polygons.map((polygon) => polygon.map(toDrawing));
  // With its ends sorted, a side has the same path in both of its cells.
  const sidesOfCells = polygons.flatMap((polygon, cell) =>
    polygon.map((point, index) => ({ cell, ends: [String(point), String(polygon.at(index - 1))].sort() })));
  const byPath = groupBy(sidesOfCells.filter(({ ends }) => ends[0] !== ends[1]), ({ ends }) => `M${ends.join("L")}`);
  return {
    height,
    polygons,
    centres: shape.centres.map(toDrawing),
    canvasPaths: polygons.map((polygon) => new Path2D(`M${polygon.join("L")}Z`)),
    sides: [...byPath].map(([path, [first, second]]) => ({ path, cells: [first.cell, second?.cell] })),
  };
});

// Return the SVG path between cells of different labels. What lies outside the embryo has the label null.
export function borderPath(shape, labelOf = () => 0) {
  const isBorder = ({ cells: [first, second] }) => labelOf(first) !== (second === undefined ? null : labelOf(second));
  return geometry(shape).sides.filter(isBorder).map(({ path }) => path).join("");
}

// Return a polygon for each cell, followed by the borders between labels.
export function cellShapes(shape, colourOf, { labelOf, borderWidth = 1.5 } = {}) {
  const cells = geometry(shape).polygons.map((polygon, cell) =>
    svg("polygon", { points: polygon.join(" "), fill: colourOf(cell), stroke: colourOf(cell), "stroke-width": 0.6 }));
  const path = borderPath(shape, labelOf);
  return [...cells, svg("path", { d: path, fill: "none", stroke: "#333", "stroke-width": borderWidth })];
}

export function embryoSvg(shape, ...children) {
  return svg("svg", { class: "embryo", viewBox: `0 0 ${WIDTH} ${geometry(shape).height}` }, children);
}

export const embryoCanvas = (width = 400) => html("canvas", { class: "embryo", width, role: "img" });

// A canvas is far quicker to draw than an SVG, which matters in tables of many patterns.
export function paintCells(canvas, shape, colourOf) {
  const { height, canvasPaths } = geometry(shape);
  const scale = canvas.width / WIDTH;
  canvas.height = height * scale;
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  context.lineWidth = 1 / scale;
  canvasPaths.forEach((path, cell) => {
    context.fillStyle = colourOf(cell);
    context.strokeStyle = context.fillStyle; // A stroke closes the hairline gaps between cells.
    context.fill(path);
    context.stroke(path);
  });
  context.strokeStyle = "#444";
  context.lineWidth = 2.5;
  context.stroke(new Path2D(borderPath(shape)));
  return canvas;
}

// The colours run from the pattern's lowest to its highest value, unless `sharedTop` sets a scale from 0.
export function patternScale(values, sharedTop) {
  const low = sharedTop ? 0 : values.reduce((lowest, value) => Math.min(lowest, value));
  const high = sharedTop || highest(values);
  return { low, high, colourOf: (cell) => stainColour((values[cell] - low) / (high - low || 1)) };
}

export function patternPicture(shape, values, sharedTop) {
  if (!values) return quiet("no pattern here");
  const { low, high, colourOf } = patternScale(values, sharedTop);
  const canvas = paintCells(embryoCanvas(), shape, colourOf);
  return withAttributes(canvas, { title: `${formatted(low)} to ${formatted(high)}` });
}

// Return a Map from each label to a colour that none of its neighbours has, where one is left. Label 0 is white.
export function regionColours(shape, labels) {
  const colours = new Map([[0, "#FFFFFF"]]);
  const touching = geometry(shape).sides.map(({ cells }) => cells.map((cell) => labels[cell]));
  for (const label of distinct(labels.filter(Boolean)).sort((a, b) => a - b)) {
    const neighbours = touching.filter((pair) => pair.includes(label)).flat();
    const taken = new Set(neighbours.map((neighbour) => colours.get(neighbour)));
    const choices = REGION_COLOURS.map((_, index) => REGION_COLOURS[(label + index) % REGION_COLOURS.length]);
    colours.set(label, choices.find((colour) => !taken.has(colour)) ?? choices[0]);
  }
  return colours;
}

// Return a Map from each label but 0 to the point where its number is written: the cell with the most cells of
// that label nearby. The mean of the cells would fall outside a region that is curved or in pieces.
export function labelPositions(shape, labels) {
  const [maxSample, nearby] = [60, 30];
  const { centres } = geometry(shape);
  const positions = new Map();
  for (const [label, cells] of groupBy(centres.keys(), (cell) => labels[cell])) {
    if (!label) continue;
    const stride = Math.ceil(cells.length / maxSample);
    const sample = cells.filter((_, index) => index % stride === 0).map((cell) => centres[cell]);
    const density = ([x, y]) => sum(sample.map(([u, v]) => Math.exp(-Math.hypot(x - u, y - v) / nearby)));
    positions.set(label, sample.reduce((best, point) => (density(point) > density(best) ? point : best)));
  }
  return positions;
}
