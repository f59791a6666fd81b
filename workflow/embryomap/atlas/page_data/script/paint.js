// The Paint tab: paint a region of the embryo, and rank the genes that are expressed there.
//
// The address holds the painting as `paint`, with "_" between strokes and "." between a stroke's numbers. These are
// the brush's radius (negative for the eraser), and then x and y of each point in thousandths of the drawing.
// Since it stores strokes and not cells, a painting fits the mesh of any dataset.

import { dot, patternsAboveTissue, standardised } from "./data.js";
import { button, card, controls, html, notFound, quiet, setChildren, sideBySide, withAttributes } from "./dom.js";
import { embryoCanvas, geometry, paintCells, stainColour, WIDTH } from "./embryo.js";
import { go, link, place, remember } from "./state.js";
import { column, dataTable } from "./table.js";
import { clamp, sum } from "./util.js";
import { geneColumns, orientationNote } from "./widgets.js";

const VALID_PAINTING = /^-?\d{1,2}(\.\d{1,4}\.\d{1,4})+(_-?\d{1,2}(\.\d{1,4}\.\d{1,4})+)*$/;
// These are in thousandths of the drawing.
const EXTENT = 1000;
const MIN_POINTER_MOVE = 12; // Smaller moves would only lengthen the address.
const ARROW_STEPS = { ArrowLeft: [-25, 0], ArrowRight: [25, 0], ArrowUp: [0, -50], ArrowDown: [0, 50] };
// These are in the drawing's units, of which the embryo is WIDTH long.
const BRUSH_RADIUS = { min: 5, usual: 30, max: 90 };
const MAX_DISTANCE_TO_CELL = 30;
const DAB_SPACING = 4;

export function paintView(dataset) {
  if (place.paint && !VALID_PAINTING.test(place.paint)) {
    return notFound("The painting in this link is damaged or cut short.", link({ paint: null }, "Start a new one"));
  }
  const painting = new Painting(dataset, place.paint);
  const results = card(paintedGenes(dataset, painting));
  function endStroke() {
    remember({ paint: painting.toText() });
    setChildren(results, paintedGenes(dataset, painting));
  }
  const help = " Drag to paint. By keyboard, arrows move the brush, Space dabs, and Shift with an arrow draws.";
  return sideBySide(
    card(paintControls(), paintingCanvas(dataset, painting, endStroke), quiet(orientationNote(dataset), help)),
    results);
}

function paintedGenes(dataset, painting) {
  const genes = rankGenes(dataset, painting.cells);
  const heading = html("h3", {}, "Genes expressed there");
  if (!genes) return [heading, quiet("Paint part of the embryo, but not all of it.")];
  const columns = [geneColumns(dataset), column("Inside − outside", "excess"), column("Correlation", "correlation")];
  const note = quiet("Ranked by strength times fit: the product of the two columns.");
  return [heading, note, dataTable("painted", columns, genes)];
}

// `painted` is 1 for each painted cell and 0 for the others. If none or all are painted, the result is null.
function rankGenes(dataset, painted) {
  const region = standardised(painted);
  if (!region) return null;
  const inside = sum(painted);
  // The dot product with these weights is a pattern's mean inside the region, less its mean outside.
  const weights = painted.map((isInside) => (isInside ? 1 / inside : -1 / (painted.length - inside)));
  return patternsAboveTissue(dataset)
    .map(({ gene, values, standard }) => ({ gene, excess: dot(values, weights), correlation: dot(standard, region) }))
    .filter(({ excess }) => excess > 0)
    .sort((a, b) => b.excess * b.correlation - a.excess * a.correlation);
}

class Painting {
  constructor(dataset, text) {
    this.dataset = dataset;
    this.strokes = [];
    this.cells = new Float32Array(dataset.centres.length);
    for (const stroke of text ? text.split("_") : []) {
      const [radius, ...coordinates] = stroke.split(".").map(Number);
      this.beginStroke(radius);
      while (coordinates.length) this.lineTo(coordinates.splice(0, 2));
    }
  }

  toText() {
    return this.strokes.map(({ radius, points }) => [radius, ...points.flat()].join(".")).join("_");
  }

  toDrawingUnits([x, y]) {
    return [(x * WIDTH) / EXTENT, (y * geometry(this.dataset).height) / EXTENT];
  }

  beginStroke(radius) {
    this.strokes.push({ radius, points: [] });
  }

  lineTo(point) {
    const { radius, points } = this.strokes.at(-1);
    const [x, y] = this.toDrawingUnits(points.at(-1) ?? point);
    const [endX, endY] = this.toDrawingUnits(point);
    const steps = Math.max(Math.ceil(Math.hypot(endX - x, endY - y) / DAB_SPACING), 1);
    for (let step = 1; step <= steps; step++) {
      this.dab(x + ((endX - x) * step) / steps, y + ((endY - y) * step) / steps, radius);
    }
    points.push(point);
  }

  // A brush that is smaller than the cells still paints the nearest one.
  dab(x, y, radius) {
    const distances = geometry(this.dataset).centres.map(([u, v]) => Math.hypot(u - x, v - y));
    const nearest = distances.reduce((a, b) => Math.min(a, b), MAX_DISTANCE_TO_CELL);
    const reach = Math.max(Math.abs(radius), nearest);
    distances.forEach((distance, cell) => {
      if (distance <= reach) this.cells[cell] = radius > 0 ? 1 : 0;
    });
  }
}

const brushRadius = () => clamp(Math.round(place.brush) || BRUSH_RADIUS.usual, BRUSH_RADIUS.min, BRUSH_RADIUS.max);
const strokeRadius = () => (place.erase ? -brushRadius() : brushRadius());
const withinDrawing = (point) => point.map((value) => Math.round(clamp(value, 0, EXTENT)));

function paintControls() {
  const { min, max } = BRUSH_RADIUS;
  const oninput = ({ target }) => remember({ brush: target.value });
  const onchange = ({ target }) => remember({ erase: target.checked ? 1 : null });
  const repaint = (paint) => go({ paint });
  return controls(
    html("label", {}, "Brush ", html("input", { type: "range", min, max, value: brushRadius(), oninput })),
    html("label", {}, html("input", { type: "checkbox", checked: place.erase, onchange }), " Erase"),
    button("Undo", () => repaint(place.paint?.split("_").slice(0, -1).join("_"))),
    button("Clear", () => repaint(null)));
}

function paintingCanvas(dataset, painting, endStroke) {
  const canvas = embryoCanvas(1200);
  // The `cursor` is the brush's position, which is drawn only for the keyboard.
  function draw(cursor) {
    paintCells(canvas, dataset, (cell) => stainColour(painting.cells[cell] ? 0.7 : 0.04));
    if (!cursor) return;
    const context = canvas.getContext("2d");
    context.strokeStyle = "#c77700";
    context.beginPath();
    context.arc(...painting.toDrawingUnits(cursor), brushRadius(), 0, 2 * Math.PI);
    context.stroke();
  }
  draw();
  return withAttributes(canvas, {
    class: "embryo paint", role: "application", "aria-label": "Embryo to paint", tabindex: 0,
    ...pointerListeners(painting, draw, endStroke),
    ...keyboardListeners(painting, draw, endStroke),
  });
}

function pointerListeners(painting, draw, endStroke) {
  let lastPoint = null; // It is null between strokes.
  function addPoint({ offsetX, offsetY, target }, minMove) {
    const point = withinDrawing([(EXTENT * offsetX) / target.clientWidth, (EXTENT * offsetY) / target.clientHeight]);
    if (lastPoint && Math.hypot(point[0] - lastPoint[0], point[1] - lastPoint[1]) < minMove) return;
    lastPoint = point;
    painting.lineTo(point);
    draw();
  }
  return {
    onpointerdown(event) {
      if (event.button !== 0 || !event.isPrimary) return;
      event.target.setPointerCapture(event.pointerId);
      painting.beginStroke(strokeRadius());
      addPoint(event, 0);
    },
    onpointermove(event) {
      if (lastPoint && event.isPrimary) addPoint(event, MIN_POINTER_MOVE);
    },
    onpointerup(event) {
      if (lastPoint && event.isPrimary) addPoint(event, 1);
    },
    onlostpointercapture() {
      lastPoint = null;
      endStroke();
    },
  };
}

function keyboardListeners(painting, draw, endStroke) {
  let cursor = [EXTENT / 2, EXTENT / 2];
  function addStroke(...points) {
    painting.beginStroke(strokeRadius());
    for (const point of points) painting.lineTo(point);
    endStroke();
  }
  return {
    onkeydown(event) {
      const step = ARROW_STEPS[event.key];
      const isDab = [" ", "Enter"].includes(event.key);
      if (event.altKey || event.metaKey || !(step || isDab)) return;
      event.preventDefault();
      if (isDab) {
        addStroke(cursor);
      } else {
        const start = cursor;
        cursor = withinDrawing([start[0] + step[0], start[1] + step[1]]);
        if (event.shiftKey) addStroke(start, cursor);
      }
      draw(cursor);
    },
    onfocus({ target }) {
      if (target.matches(":focus-visible")) draw(cursor);
    },
    onblur: () => draw(),
  };
}
