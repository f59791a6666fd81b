// What the figures of conditions and boundaries are made of. They carry their own styles, for download.

const AXIS_TITLES = { AP: "% of egg length, from anterior", DV: "% of height, from dorsal" };

// The control comes first, and lends its neutral colour to a study without conditions.
const conditionColour = ({ conditionColours }, condition) =>
  (conditionColours.find(([name]) => name === condition) ?? conditionColours[0])[1];

const linearScale = (low, high, from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);
const evenJitter = (n) => ((n * 0.618034 + 0.5) % 1) - 0.5;
const meanOf = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

const chart = (label, width, height, ...children) =>
  svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, children);
const chartText = (x, y, text, more) =>
  svg("text", { x, y, "font-size": 13, "text-anchor": "middle", fill: "#222", ...more }, text);
const chartLine = (x1, y1, x2, y2, more) => svg("line", { x1, y1, x2, y2, stroke: "#222", ...more });

function roundTicks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low || 1) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 5);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => Number(((first + n) * step).toFixed(9)));
}

const bottomAxis = (x, low, high, y, title) => [
  chartLine(x(low), y, x(high), y),
  roundTicks(low, high).map((at) => [chartLine(x(at), y, x(at), y + 4), chartText(x(at), y + 17, formatted(at))]),
  chartText((x(low) + x(high)) / 2, y + 35, title),
];

// Entries are [colour, text], a line each.
const chartKey = (x, entries) => entries.map(([colour, text], n) => [
  svg("circle", { cx: x + 5, cy: 10 + 17 * n, r: 5, fill: colour }),
  chartText(x + 15, 14 + 17 * n, text, { "text-anchor": "start" }),
]);

// A figure that enlarges and downloads. `draw` gives a new <svg> each time.
function plate(name, draw, ...caption) {
  const figure = draw();
  const large = () => enlarge(html("div", { class: "scroll" }, draw()), name);
  return html("figure", { class: "plate" },
    html("div", { class: "scroll", onclick: large }, figure),
    html("figcaption", {}, html("span", {}, caption), button("Enlarge", large), svgButton(name, figure)));
}

function profileChart(dataset, axis, profiles, top) {
  const lines = profiles.filter((each) => each.axis === axis)
    .sort((a, b) => (b.condition === content.control) - (a.condition === content.control));
  const [x, y] = [linearScale(0, 100, 62, 445), linearScale(0, top, 215, 42)];
  const path = (points, value) => points.map((point) => `${x(point.percent)},${y(value(point))}`).join(" ");
  const curves = lines.map(({ condition, points: table }) => {
    const [points, colour] = [records(table), conditionColour(dataset, condition)];
    const upper = path(points, ({ mean, sd }) => mean + sd);
    const lower = path([...points].reverse(), ({ mean, sd }) => Math.max(mean - sd, 0));
    return [
      svg("polygon", { points: `${upper} ${lower}`, fill: colour, "fill-opacity": 0.2 }),
      svg("polyline", { points: path(points, ({ mean }) => mean), fill: "none", stroke: colour, "stroke-width": 1.6 }),
    ];
  });
  return chart(`${axis} profiles`, 460, 258,
    curves,
    chartKey(62, lines.map(({ condition, n }) => [conditionColour(dataset, condition), `${condition} (n = ${n})`])),
    chartLine(62, y(0), 62, y(top)),
    roundTicks(0, top).map((at) => chartText(57, y(at) + 4, formatted(at), { "text-anchor": "end" })),
    chartText(-128, 13, "Expression", { transform: "rotate(-90)" }),
    bottomAxis(x, 0, 100, y(0), AXIS_TITLES[axis]));
}

function scoreChart(dataset, names, scores) {
  const top = 1.05 * Math.max(1.2, highest(scores.flat()));
  const x = linearScale(0, top, 110, 445);
  return chart("Scores of the embryos", 460, 125,
    names.map((name, line) => [
      chartText(102, 26 + 38 * line, clipped(name, 14), { "text-anchor": "end" }),
      scores[line].map((score, n) => svg("circle", {
        cx: x(score), cy: 22 + 38 * line + 26 * evenJitter(n), r: 3, fill: conditionColour(dataset, name),
      })),
    ]),
    chartLine(x(1), 2, x(1), 82, { "stroke-dasharray": "4 3" }),
    bottomAxis(x, 0, top, 82, "Score of each embryo (over 1 is abnormal)"));
}
