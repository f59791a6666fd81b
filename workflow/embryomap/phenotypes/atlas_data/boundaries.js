// A gene's stripes: a dot for each embryo's boundary, beside the boundary's shift.

const STRIPE_MEASURES = ["start", "peak", "end", "width", "decay_length"];
const measureName = ({ stripe, measure }) => `${stripe} ${measure.replace("_", " ")}`;
const withInterval = (value, low, high) =>
  `${formatted(value)} (95% CI ${formatted(low)} to ${formatted(high)})`;

// `gene` is an id. Of these `conditions`, or of all.
function boundariesOf(dataset, gene, conditions) {
  const own = (name) => {
    const table = dataset.boundaries[name];
    const at = table.columns.indexOf("gene");
    return records({ ...table, rows: table.rows.filter((row) => row[at] === gene) })
      .filter((row) => conditions?.includes(row.condition) ?? true);
  };
  const isCut = dataset.boundaries.cut.includes(gene);
  return { dots: own("dots"), stripes: own("stripes"), shifts: own("shifts"), isCut };
}

function dotsOnLine(values, x, y, room, colour) {
  const mean = x(meanOf(values));
  return values.length > 0 && [
    values.map((value, n) =>
      svg("circle", { cx: x(value), cy: y + room * evenJitter(n), r: 2.2, fill: colour, "fill-opacity": 0.75 })),
    chartLine(mean, y - 0.7 * room, mean, y + 0.7 * room),
  ];
}

const shiftOnLine = ({ shift, low, high, found }, x, y, colour) => [
  chartLine(x(low), y, x(high), y, { stroke: colour, "stroke-width": 2 }),
  svg("circle", { class: "shift", cx: x(shift), cy: y, r: 3.5, stroke: colour, fill: found ? colour : "white" }),
];

function boundaryChart(dataset, axis, found) {
  const [dots, stripes, shifts] = [found.dots, found.stripes, found.shifts.filter(({ p }) => p !== null)]
    .map((rows) => rows.filter((row) => row.axis === axis));
  const names = [...new Set(stripes.map(({ condition }) => condition))]
    .sort((a, b) => (b === content.control) - (a === content.control));
  const values = ({ stripe, measure }, name) => dots.filter((row) => row.stripe === stripe && row.condition === name)
    .map((row) => row[measure]).filter((value) => value !== null);
  const lines = [...new Set(stripes.map(({ stripe }) => stripe))]
    .flatMap((stripe) => STRIPE_MEASURES.map((measure) => ({ stripe, measure })))
    .filter((line) => names.some((name) => values(line, name).length));
  const [top, step] = [8 + 17 * names.length, Math.max(18, 10 * names.length)];
  const [bottom, width] = [top + step * lines.length, shifts.length ? 740 : 500];
  const reach = 1.1 * Math.max(1, ...shifts.flatMap(({ low, high }) => [-low, high]));
  const [x, moved] = [linearScale(0, 100, 110, 480), linearScale(-reach, reach, 520, 725)];
  const drawLine = (line, n) => names.map((name, k) => {
    const [y, colour] = [top + step * (n + (k + 0.5) / names.length), conditionColour(dataset, name)];
    const shift = shifts.find((row) => row.condition === name && measureName(row) === measureName(line));
    return [dotsOnLine(values(line, name), x, y, 6, colour), shift && shiftOnLine(shift, moved, y, colour)];
  });
  const count = (name) => stripes.find(({ condition }) => condition === name).n_embryos;
  return fill(chart(`${axis} boundaries`, width, bottom + 42,
    chartKey(110, names.map((name) => [conditionColour(dataset, name), `${name || "Embryos"} (n = ${count(name)})`])),
    lines.map((line, n) => [
      chartLine(110, top + step * n, width - 15, top + step * n, {
        stroke: line.stripe === lines[n - 1]?.stripe ? "#eee" : "#aaa",
      }),
      chartText(102, top + step * (n + 0.5) + 4, measureName({ ...line, stripe: clipped(line.stripe, 8) }), {
        "text-anchor": "end",
      }),
      drawLine(line, n),
    ]),
    bottomAxis(x, 0, 100, bottom, AXIS_TITLES[axis]),
    shifts.length > 0 && [
      chartLine(moved(0), top, moved(0), bottom),
      bottomAxis(moved, -reach, reach, bottom, "Shift in points, 95% CI"),
    ]), { class: shifts.length ? "chart paired" : "chart" }, []);
}

function boundaryPlates(dataset, symbol, found) {
  if (found.isCut) return quiet("Its boundaries did not fit in the atlas. They are in boundaries.tsv.");
  if (!found.dots.length) return quiet("No stripe was found.");
  const isTested = found.shifts.some(({ p }) => p !== null);
  return [
    [...new Set(found.dots.map(({ axis }) => axis))].sort().map((axis) =>
      plate(`${symbol} ${axis} boundaries`, () => boundaryChart(dataset, axis, found), `${axis} stripes`)),
    quiet("A dot is an embryo, and a bar their mean.", isTested &&
      ` A filled shift has an FDR of at most ${dataset.boundaries.fdr}; a negative one is towards anterior or dorsal.`),
  ];
}

function stripeChange(row) {
  const where = `${row.axis} stripe ${row.stripe}`;
  const name = row.change === "lost" ? `Lost: ${where}` : `Extra: ${where}, at ${Math.round(row.peak)}%`;
  return `${name}, seen in ${row.n_showing} of ${row.n_embryos} embryos of ${row.condition} and in ` +
    `${row.n_control_showing} of ${row.n_control} controls (p = ${formatted(row.p)}).`;
}

const stripeChanges = ({ stripes }) =>
  html("ul", {}, stripes.filter(({ change }) => change).map((row) => html("li", {}, stripeChange(row))));

// Many rows share a note, so notes stand below the table, by number.
function shiftTable({ shifts }) {
  const rows = [...shifts].sort((a, b) => (a.p ?? 2) - (b.p ?? 2));
  const notes = [...new Set(rows.map(({ note }) => note).filter(Boolean))];
  const columns = [
    { title: "Boundary", value: (row) => (row.stripe ? `${row.axis} ${measureName(row)}` : "") },
    column("Control", "control"),
    column("Shift", "shift", (row) => html(row.found ? "strong" : "span", {}, formatted(row.shift))),
    column("95% CI from", "low"),
    column("to", "high"),
    rows.some((row) => row.shift_um !== null) && column("Shift in µm", "shift_um"),
    column("FDR", "fdr"),
    { title: "Embryos", value: (row) => (row.stripe ? `${row.n_embryos} against ${row.n_control}` : "") },
    notes.length > 0 && column("Note", "note", ({ note }) => note && `[${notes.indexOf(note) + 1}]`),
  ];
  return [
    dataTable("shifts", columns.filter(Boolean), rows, 15),
    notes.map((note, n) => quiet(`[${n + 1}] ${note}`)),
  ];
}

function stripeTable({ stripes, dots }) {
  const mean = (measure) => (row) => {
    const own = dots.filter((each) => ["condition", "axis", "stripe"].every((key) => each[key] === row[key]));
    const values = own.map((each) => each[measure]).filter((value) => value !== null);
    return values.length ? Number(meanOf(values).toFixed(1)) : null;
  };
  return dataTable("stripes", [
    content.control && column("Condition", "condition"),
    { title: "Stripe", value: (row) => `${row.axis} ${row.stripe}` },
    { title: "Embryos", value: (row) => `${row.n_showing} of ${row.n_embryos}` },
    ...["start", "peak", "end"].map((measure) => ({ title: `Mean ${measure} (%)`, value: mean(measure) })),
  ].filter(Boolean), stripes, 8);
}

GENE_SECTIONS.push((dataset, gene) => {
  if (!dataset.placed) return null;
  const [id, symbol] = [dataset.genes[gene], dataset.symbols[gene]];
  const found = boundariesOf(dataset, id);
  const compared = records(dataset.conditions?.rows).filter((row) => row.gene === id).map(({ condition }) =>
    link({ view: "conditions", dataset: dataset.name, gene: symbol, condition }, `${condition} against the control`));
  return [
    html("h3", {}, "Boundaries"),
    compared.length > 0 && controls(compared),
    stripeChanges(found),
    boundaryPlates(dataset, symbol, found),
    found.dots.length > 0 && stripeTable(found),
  ];
});
