// Charts of profiles, boundaries and the embryos' scores. Positions are in each chart's own units.

import {
  bottomAxis, chart, chartKey, chartLine, chartText, KEY_LINE_HEIGHT, linearScale, roundTicks,
} from "../../atlas/page_data/script/chart.js";
import { content, records } from "../../atlas/page_data/script/data.js";
import { svg, withAttributes } from "../../atlas/page_data/script/dom.js";
import { counted, distinct, formatted, highest, mean, shortened } from "../../atlas/page_data/script/util.js";

const AXIS_TITLES = { AP: "% of egg length, from anterior", DV: "% of height, from dorsal" };
const STRIPE_MEASURES = ["start", "peak", "end", "width", "decay_length"];
const GOLDEN_RATIO = 0.618034;

export const measureName = ({ stripe, measure }) => `${stripe} ${measure.replace("_", " ")}`;

// The control's colour comes first. A study without conditions is drawn in it too.
export function conditionColour({ conditionColours }, condition) {
  const [, colour] = conditionColours.find(([name]) => name === condition) ?? conditionColours[0];
  return colour;
}

const controlFirst = (a, b) => Number(b === content.control) - Number(a === content.control);

// Return an offset from -0.5 to 0.5 for each dot. Steps of the golden ratio spread any number of dots evenly.
const jitter = (index) => ((index * GOLDEN_RATIO + 0.5) % 1) - 0.5;

function keyEntry(dataset, condition, embryos) {
  const count = counted(embryos, "embryo");
  return [conditionColour(dataset, condition), condition ? `${condition} (${count})` : count];
}

// Draw each condition's mean profile in a band of one standard deviation, on a scale from 0 to `top`.
export function profileChart(dataset, axis, allProfiles, top) {
  const profiles = allProfiles.filter((each) => each.axis === axis)
    .sort((a, b) => controlFirst(a.condition, b.condition));
  const left = 62;
  const x = linearScale(0, 100, left, 445);
  const y = linearScale(0, top, 215, 42);
  const curves = profiles.map((profile) => {
    const points = records(profile.points);
    const colour = conditionColour(dataset, profile.condition);
    const along = (heightOf) => points.map((point) => `${x(point.percent)},${y(heightOf(point))}`);
    const upper = along((point) => point.mean + point.sd);
    const lower = along((point) => Math.max(point.mean - point.sd, 0));
    const middle = along((point) => point.mean);
    return [
      svg("polygon", { points: [...upper, ...lower.reverse()].join(" "), fill: colour, "fill-opacity": 0.2 }),
      svg("polyline", { points: middle.join(" "), fill: "none", stroke: colour, "stroke-width": 1.6 }),
    ];
  });
  return chart(`${axis} profiles`, 460, 258,
    curves,
    chartKey(left, profiles.map(({ condition, embryos }) => keyEntry(dataset, condition, embryos))),
    chartLine(left, y(0), left, y(top)),
    roundTicks(0, top).map((tick) => chartText(left - 5, y(tick) + 4, formatted(tick), { "text-anchor": "end" })),
    chartText(-128, 13, "Expression", { transform: "rotate(-90)" }),
    bottomAxis(x, 0, 100, y(0), AXIS_TITLES[axis]));
}

// Draw a line of dots for each condition, from its list in `scores`.
export function scoreChart(dataset, conditions, scores) {
  const top = 1.05 * Math.max(1.2, highest(scores.flat()));
  const x = linearScale(0, top, 110, 445);
  const bottom = 82;
  const lines = conditions.map((condition, line) => {
    const y = 22 + 38 * line;
    const fill = conditionColour(dataset, condition);
    return [
      chartText(102, y + 4, shortened(condition, 14), { "text-anchor": "end" }),
      scores[line].map((score, index) => svg("circle", { cx: x(score), cy: y + 26 * jitter(index), r: 3, fill })),
    ];
  });
  return chart("Scores of the embryos", 460, 125,
    lines,
    chartLine(x(1), 2, x(1), bottom, { "stroke-dasharray": "4 3" }),
    bottomAxis(x, 0, top, bottom, "Score of each embryo (over 1 is abnormal)"));
}

// Draw a row for each measure of each stripe along an axis. On the left it has a dot for each embryo. On the right,
// if shifts were tested, it has each condition's shift from the control.
export function boundaryChart(dataset, axis, boundaries) {
  const dots = boundaries.dots.filter((row) => row.axis === axis);
  const stripes = boundaries.stripes.filter((row) => row.axis === axis);
  const shifts = boundaries.shifts.filter((row) => row.axis === axis && row.p !== null);
  const conditions = distinct(stripes.map((row) => row.condition)).sort(controlFirst);
  const valuesOf = ({ stripe, measure }, condition) => dots
    .filter((row) => row.stripe === stripe && row.condition === condition && row[measure] !== null)
    .map((row) => row[measure]);
  const rows = distinct(stripes.map((row) => row.stripe))
    .flatMap((stripe) => STRIPE_MEASURES.map((measure) => ({ stripe, measure })))
    .filter((row) => conditions.some((condition) => valuesOf(row, condition).length));

  const left = 110;
  const width = shifts.length ? 740 : 500;
  const top = 8 + KEY_LINE_HEIGHT * conditions.length;
  const rowHeight = Math.max(18, 10 * conditions.length);
  const bottom = top + rowHeight * rows.length;
  const maxShift = 1.1 * Math.max(1, ...shifts.flatMap(({ low, high }) => [-low, high]));
  const x = linearScale(0, 100, left, 480);
  const shiftX = linearScale(-maxShift, maxShift, 520, 725);

  function drawRow(row, index) {
    const rowTop = top + rowHeight * index;
    const startsStripe = row.stripe !== rows[index - 1]?.stripe;
    const name = measureName({ ...row, stripe: shortened(row.stripe, 8) });
    const marks = conditions.map((condition, line) => {
      const y = rowTop + (rowHeight * (line + 0.5)) / conditions.length;
      const colour = conditionColour(dataset, condition);
      const shift = shifts.find((each) => each.condition === condition && measureName(each) === measureName(row));
      return [dotsWithMean(valuesOf(row, condition), x, y, colour), shift && shiftWithInterval(shift, shiftX, y, colour)];
    });
    return [
      chartLine(left, rowTop, width - 15, rowTop, { stroke: startsStripe ? "#aaa" : "#eee" }),
      chartText(left - 8, rowTop + rowHeight / 2 + 4, name, { "text-anchor": "end" }),
      marks,
    ];
  }

  const embryosOf = (condition) => stripes.find((row) => row.condition === condition).n_embryos;
  const figure = chart(`${axis} boundaries`, width, bottom + 42,
    chartKey(left, conditions.map((condition) => keyEntry(dataset, condition, embryosOf(condition)))),
    rows.map(drawRow),
    bottomAxis(x, 0, 100, bottom, AXIS_TITLES[axis]),
    shifts.length > 0 && [
      chartLine(shiftX(0), top, shiftX(0), bottom),
      bottomAxis(shiftX, -maxShift, maxShift, bottom, "Shift in points, 95% CI"),
    ]);
  return withAttributes(figure, { class: shifts.length ? "chart paired" : "chart" });
}

function dotsWithMean(values, x, y, fill) {
  if (!values.length) return null;
  const dot = (value, index) => svg("circle", { cx: x(value), cy: y + 6 * jitter(index), r: 2.2, fill, "fill-opacity": 0.75 });
  const meanX = x(mean(values));
  return [values.map(dot), chartLine(meanX, y - 4.2, meanX, y + 4.2)];
}

// The dot is filled if the shift is significant.
function shiftWithInterval({ shift, low, high, found }, x, y, colour) {
  return [
    chartLine(x(low), y, x(high), y, { stroke: colour, "stroke-width": 2 }),
    svg("circle", { class: "shift", cx: x(shift), cy: y, r: 3.5, stroke: colour, fill: found ? colour : "white" }),
  ];
}
