// A gene's stripes: where each embryo has them, how they shift, and which are lost or gained.

import { plate } from "../../atlas/page_data/script/chart.js";
import { content, records } from "../../atlas/page_data/script/data.js";
import { card, controls, html, quiet } from "../../atlas/page_data/script/dom.js";
import { link } from "../../atlas/page_data/script/state.js";
import { column, dataTable } from "../../atlas/page_data/script/table.js";
import { distinct, formatted, mean } from "../../atlas/page_data/script/util.js";
import { boundaryChart, measureName } from "./charts.js";

// Rows without a p-value come last.
export const byPValue = (a, b) => (a.p ?? 2) - (b.p ?? 2);

// Return the rows of the gene with this id, in these `conditions` or in all. A dot is one stripe of one embryo.
export function boundariesOf(dataset, id, conditions) {
  // The tables can be long, so only the gene's own rows are unpacked.
  function rowsOfGene(table) {
    const geneColumn = table.columns.indexOf("gene");
    const rows = records({ ...table, rows: table.rows.filter((row) => row[geneColumn] === id) });
    return conditions ? rows.filter((row) => conditions.includes(row.condition)) : rows;
  }
  const { dots, stripes, shifts, leftOut } = dataset.boundaries;
  return {
    dots: rowsOfGene(dots), stripes: rowsOfGene(stripes), shifts: rowsOfGene(shifts), isLeftOut: leftOut.includes(id),
  };
}

export function boundaryPlates(dataset, symbol, boundaries) {
  if (boundaries.isLeftOut) return quiet("Its boundaries did not fit in the atlas. They are in boundaries.tsv.");
  if (!boundaries.dots.length) return quiet("No stripe was found.");
  const isTested = boundaries.shifts.some(({ p }) => p !== null);
  const axes = distinct(boundaries.dots.map(({ axis }) => axis)).sort();
  return [
    axes.map((axis) =>
      plate(`${symbol} ${axis} boundaries`, () => boundaryChart(dataset, axis, boundaries), `${axis} stripes`)),
    quiet("A dot is an embryo, and a bar is their mean.", isTested
      && ` A filled shift has an FDR of at most ${dataset.boundaries.fdr}. A negative one is towards anterior or dorsal.`),
  ];
}

// List the stripes that a condition has lost or gained.
export function stripeChanges({ stripes }) {
  function item(row) {
    const stripe = `${row.axis} stripe ${row.stripe}`;
    const change = row.change === "lost" ? `Lost: ${stripe}` : `Extra: ${stripe}, at ${Math.round(row.peak)}%`;
    return html("li", {}, `${change}, seen in ${row.n_showing} of ${row.n_embryos} embryos of ${row.condition} and `
      + `in ${row.n_control_showing} of ${row.n_control} control embryos (p = ${formatted(row.p)}).`);
  }
  return html("ul", {}, stripes.filter(({ change }) => change).map(item));
}

// Many rows share a note, so the notes are numbered and stand below the table.
export function shiftTable({ shifts }) {
  const rows = [...shifts].sort(byPValue);
  const notes = distinct(rows.map(({ note }) => note).filter(Boolean));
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
  return [dataTable("shifts", columns, rows, 15), notes.map((note, index) => quiet(`[${index + 1}] ${note}`))];
}

function stripeTable({ stripes, dots }) {
  function meanPosition(stripe, measure) {
    const own = dots.filter((dot) => ["condition", "axis", "stripe"].every((key) => dot[key] === stripe[key]));
    const values = own.map((dot) => dot[measure]).filter((value) => value !== null);
    return values.length ? Number(mean(values).toFixed(1)) : null;
  }
  const meanColumn = (measure) => ({ title: `Mean ${measure} (%)`, value: (row) => meanPosition(row, measure) });
  const columns = [
    content.control && column("Condition", "condition"),
    { title: "Stripe", value: (row) => `${row.axis} ${row.stripe}` },
    { title: "Embryos", value: (row) => `${row.n_showing} of ${row.n_embryos}` },
    ["start", "peak", "end"].map(meanColumn),
  ];
  return dataTable("stripes", columns, stripes, 8);
}

export function geneCard(dataset, gene) {
  if (!dataset.boundaries || !dataset.hasPositions) return null;
  const [id, symbol] = [dataset.genes[gene], dataset.symbols[gene]];
  const boundaries = boundariesOf(dataset, id);
  const comparisons = records(dataset.conditions?.rows).filter((row) => row.gene === id).map(({ condition }) =>
    link({ view: "conditions", dataset: dataset.name, gene: symbol, condition }, `${condition} against the control`));
  return card(
    html("h3", {}, "Boundaries"),
    comparisons.length > 0 && controls(comparisons),
    stripeChanges(boundaries),
    boundaryPlates(dataset, symbol, boundaries),
    boundaries.dots.length > 0 && stripeTable(boundaries));
}
