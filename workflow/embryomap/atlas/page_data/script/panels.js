// Draw the charts that plotting/chart.py describes, and that atlas/charts.py packs. Nothing here decides what a chart
// shows. Positions are in points, as in the workflow's own figures.

import { chart, chartLine, chartText, linearScale, plate } from "./chart.js";
import { html, svg, withAttributes } from "./dom.js";
import { figureName } from "./download.js";
import { go } from "./state.js";
import { clamp, groupBy, highest, sum, wrapped } from "./util.js";
import { embryoPlace } from "./widgets.js";

const PANEL_HEIGHT = 150; // Unless the panel has rows.
const MARGINS = { top: 16, right: 16, bottom: 36, left: 24 };
const LETTER_WIDTH = 5.2;
const LINE_HEIGHT = 13;
const MIN_WIDTH = 340;
const PIXELS_PER_POINT = { min: 1.05, max: 1.45 };
const MAX_TICK_INTERVALS = 6;
const ARROW_STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

const text = (x, y, words, more) => chartText(x, y, words, { "font-size": 9, ...more });
const rule = (x1, y1, x2, y2, stroke = "#222") => chartLine(x1, y1, x2, y2, { stroke, "stroke-width": 0.7 });

const tickText = (tick) => String(Number(tick.toPrecision(6)));

export const storedList = (dataset, index) => JSON.parse(dataset.chartLists[index]);

// Return a chart that can be enlarged and saved.
export function chartPlate(dataset, packed) {
  const figure = plate(figureName(dataset, packed.name), () => drawChart(dataset, packed));
  const width = figure.querySelector("svg").viewBox.baseVal.width;
  return withAttributes(figure, { class: "plate described", style: `width: ${width * PIXELS_PER_POINT.max}px` });
}

function drawChart(dataset, { title, note, columns, panels }) {
  const lines = [...groupBy(panels.keys(), (index) => Math.floor(index / columns)).values()]
    .map((indices) => indices.map((index, column) => laidOut(panels[index], column > 0 && panels[index - 1])));
  const width = Math.max(MIN_WIDTH, ...lines.map((line) => sum(line.map((panel) => panel.outerWidth))));
  const nodes = [];
  let top = 0;

  function write(words, size, colour) {
    for (const line of wrapped(words, Math.floor((9 * width) / (size * LETTER_WIDTH)))) {
      top += size + 4;
      nodes.push(text(2, top - 2, line, { "font-size": size, "text-anchor": "start", fill: colour }));
    }
  }

  write(title, 11, "#222");
  for (const line of lines) {
    let left = 0;
    top += LINE_HEIGHT * highest(line.map((panel) => panel.title.split("\n").length - 1));
    for (const panel of line) {
      const transform = `translate(${left + panel.left} ${top + MARGINS.top})`;
      nodes.push(svg("g", { transform }, drawPanel(dataset, panel)));
      left += panel.outerWidth;
    }
    top += MARGINS.top + highest(line.map((panel) => panel.height)) + MARGINS.bottom;
  }
  const key = drawKey(panels, width, top);
  top = key.bottom;
  write(note, 8, "#555");
  const figure = chart(title, width, top + 4, nodes, key.nodes);
  return withEmbryoLinks(withAttributes(figure, { style: `min-width: ${width * PIXELS_PER_POINT.min}px` }));
}

// Add a panel's height and margins. Its rows go unnamed if the panel `before` it has the same.
function laidOut(panel, before) {
  const { names, height } = panel.y;
  const shownNames = names && String(names) === String(before?.y?.names) ? [] : names;
  const labels = shownNames ?? ticksOf(panel.y).map(tickText);
  const left = (names ? 10 : MARGINS.left) + LETTER_WIDTH * highest(labels.map((label) => label.length));
  const outerWidth = left + panel.width + MARGINS.right;
  return { ...panel, shownNames, left, outerWidth, height: names ? names.length * height : PANEL_HEIGHT };
}

function scaleOf({ low, high, is_log }, start, end) {
  if (!is_log) return linearScale(low, high, start, end);
  const scale = linearScale(Math.log(low), Math.log(high), start, end);
  return (value) => scale(Math.log(Math.max(value, low / 10)));
}

// Return round values within an axis: multiples of 1, 2 or 5 times a power of ten.
function ticksOf({ low, high, is_log }) {
  const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
  if (is_log) {
    const factors = high / low > 300 ? [1] : [1, 2, 5];
    return range(Math.floor(Math.log10(low)), Math.ceil(Math.log10(high)))
      .flatMap((power) => factors.map((factor) => factor * 10 ** power)).filter((tick) => low <= tick && tick <= high);
  }
  const [least, most] = [Math.min(low, high), Math.max(low, high)];
  const power = 10 ** Math.floor(Math.log10((most - least || 1) / MAX_TICK_INTERVALS));
  const step = power * [1, 2, 5, 10].find((factor) => (most - least) / (factor * power) <= MAX_TICK_INTERVALS);
  return range(Math.ceil(least / step), Math.floor(most / step)).map((index) => index * step);
}

function drawPanel(dataset, { x: xAxis, y: yAxis, marks, title, width, height, left, shownNames }) {
  const x = scaleOf(xAxis, 0, width);
  const y = shownNames ? (row) => (row + 0.5) * yAxis.height : scaleOf(yAxis, height, 0);
  const leftLabel = (value, words, size) => text(-5, y(value) + 3, words, { "text-anchor": "end", "font-size": size });
  const leftSide = shownNames
    ? [
      yAxis.names.map((_, row) => rule(0, y(row - 0.5), width, y(row - 0.5), "#e8e8e8")),
      shownNames.map((name, row) => leftLabel(row, name, Math.min(9, 0.8 * yAxis.height))),
    ]
    : [
      ticksOf(yAxis).map((tick) => [rule(-3, y(tick), 0, y(tick)), leftLabel(tick, tickText(tick), 9)]),
      text(-height / 2, 11 - left, yAxis.title, { transform: "rotate(-90)" }),
    ];
  const drawn = (isText) => marks.filter((mark) => (mark.kind === "Texts") === isText)
    .map((mark) => drawMark(dataset, mark, x, y));
  return [
    leftSide,
    svg("svg", { width, height }, drawn(false)), // This cuts off what lies beyond the axes.
    drawn(true),
    rule(0, 0, 0, height), rule(0, height, width, height),
    ticksOf(xAxis).map((tick) => [rule(x(tick), height, x(tick), height + 3), text(x(tick), height + 13, tickText(tick))]),
    text(width / 2, height + 26, xAxis.title),
    title.split("\n").reverse().map((line, index) => text(width / 2, -5 - 11 * index, line)),
  ];
}

function drawMark(dataset, mark, x, y) {
  const xs = storedList(dataset, mark.x);
  const pointsAt = (list) => storedList(dataset, list).map((value, index) =>
    (value === null || xs[index] === null ? null : [x(xs[index]), y(value)].map((each) => Number(each.toFixed(2)))));
  const points = pointsAt(mark.y);
  if (mark.kind === "Texts") {
    const style = { "font-size": 7.5, fill: mark.colour, "text-anchor": { left: "start", right: "end" }[mark.align] ?? "middle" };
    return points.map((point, index) => point && text(point[0], point[1] + 2.7, mark.texts[index], style));
  }
  if (mark.kind === "Dots") {
    const embryos = storedList(dataset, mark.embryos);
    return points.map((point, index) => point && ofEmbryo(embryos[index], shapeOf(mark, [point])));
  }
  const outline = mark.kind === "Band" ? [...points, ...pointsAt(mark.top).reverse()].filter(Boolean) : points;
  return ofEmbryo(mark.embryo, shapeOf(mark, outline));
}

// A null among a line's points interrupts it.
function shapeOf({ kind, colour, size, width, embryo, is_hollow, is_dashed }, points) {
  if (kind === "Dots") {
    const [[cx, cy]] = points;
    return svg("circle", { cx, cy, r: size / 2, stroke: colour, "stroke-width": 0.8, fill: is_hollow ? "white" : colour });
  }
  const d = points.map((point, index) => (point ? `${points[index - 1] ? "L" : "M"}${point}` : "")).join("");
  if (kind === "Band") return svg("path", { d, fill: colour, "fill-opacity": 0.2 });
  return svg("path", {
    d, fill: "none", stroke: colour, "stroke-width": embryo ? 0.6 : width, "stroke-opacity": embryo ? 0.45 : 1,
    "stroke-dasharray": is_dashed ? "4 2" : null,
  });
}

// The key has the first mark with each label, in as many lines as it needs.
function drawKey(panels, width, top) {
  const labelled = groupBy(panels.flatMap(({ marks }) => marks).filter(({ label }) => label), ({ label }) => label);
  const samples = { Dots: [[9, 0]], Line: [[1, 0], [17, 0]], Band: [[1, -4], [17, -4], [17, 4], [1, 4]] };
  let [left, bottom] = [width, top];
  const nodes = [...labelled].map(([label, [mark]]) => {
    const length = 30 + LETTER_WIDTH * label.length;
    if (left + length > width) [left, bottom] = [2, bottom + LINE_HEIGHT];
    const transform = `translate(${left} ${bottom - 7})`;
    left += length;
    const sample = samples[mark.kind] && shapeOf(mark, samples[mark.kind]);
    return svg("g", { transform }, sample, text(21, 3, label, { "text-anchor": "start" }));
  });
  return { nodes, bottom };
}

function ofEmbryo(embryo, shape) {
  if (!embryo) return shape;
  // A thin line is hard to point at, so a wide and invisible one lies over it.
  const target = shape.matches("path") && svg("path", { d: shape.getAttribute("d"), class: "target", fill: "none" });
  return svg("g", { "data-embryo": embryo, role: "link", tabindex: -1 }, svg("title", {}, embryo), shape, target);
}

// Pointing at an embryo's mark names it, and picks out its other marks. A click or Enter opens it. The chart is one
// stop for the Tab key, and the arrows move within it.
function withEmbryoLinks(figure) {
  const marks = [...figure.querySelectorAll("[data-embryo]")];
  if (!marks.length) return figure;
  const hint = "Point at an embryo for its name. A click or Enter opens it.";
  const status = html("p", { class: "quiet pointed" }, hint);
  const embryoOf = ({ target }) => target.closest("[data-embryo]")?.dataset.embryo;

  function point(event) {
    const embryo = embryoOf(event);
    status.textContent = embryo ?? hint;
    for (const mark of marks) mark.classList.toggle("pointed", mark.dataset.embryo === embryo);
  }

  function open(event) {
    if (!embryoOf(event)) return;
    event.stopPropagation();
    figure.closest("dialog")?.close();
    go(embryoPlace(embryoOf(event)));
  }

  function onkeydown(event) {
    if (event.key === "Enter") open(event);
    if (!ARROW_STEPS[event.key]) return;
    event.preventDefault();
    marks[clamp(marks.indexOf(event.target) + ARROW_STEPS[event.key], 0, marks.length - 1)].focus();
  }

  marks[0].setAttribute("tabindex", 0);
  withAttributes(figure, { role: "group" });
  return html("div", { onpointerover: point, onfocusin: point, onclick: open, onkeydown }, figure, status);
}
