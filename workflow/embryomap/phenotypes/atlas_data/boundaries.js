// A gene's domains: where each embryo has them, how they shift and vary, and which are lost or gained.

import { content, records } from "../../atlas/page_data/script/data.js";
import { card, controls, html, quiet } from "../../atlas/page_data/script/dom.js";
import { chartPlate } from "../../atlas/page_data/script/panels.js";
import { link } from "../../atlas/page_data/script/state.js";
import { column, dataTable } from "../../atlas/page_data/script/table.js";
import { distinct, formatted } from "../../atlas/page_data/script/util.js";

// Rows without a p-value come last.
export const byPValue = (a, b) => (a.p ?? 2) - (b.p ?? 2);

// The tables can be long, so only the rows that are wanted are unpacked.
export function rowsWhere(table, name, value) {
  const index = table.columns.indexOf(name);
  return records({ ...table, rows: table.rows.filter((row) => row[index] === value) });
}

// Return the rows of the gene with this id or, given a comparison, those about it. A dot is one domain of one embryo.
export function boundariesOf(dataset, id, pair) {
  const isInPair = ({ condition, versus }) => (versus
    ? condition === pair.condition && versus === pair.versus
    : [pair.condition, pair.versus].includes(condition));
  const own = (name) => rowsWhere(dataset.boundaries[name], "gene", id).filter((row) => !pair || isInPair(row));
  const tables = ["dots", "stripes", "shifts", "interactions", "precision"].map((name) => [name, own(name)]);
  return { ...Object.fromEntries(tables), isLeftOut: dataset.boundaries.leftOut.includes(id) };
}

export const chartRow = (dataset, charts = []) =>
  html("div", { class: "charts" }, charts.map((chart) => chartPlate(dataset, chart)));

export function absenceOfBoundaries({ isLeftOut, stripes }) {
  if (isLeftOut) return quiet("Its boundaries did not fit in the atlas. They are in boundaries.tsv.");
  return stripes.length ? null : quiet("No domain was found.");
}

// List the domains that a condition has lost or gained, against the control.
export function stripeChanges({ stripes }) {
  const item = (row) => html("li", {},
    `${row.change === "lost" ? "Lost" : "Extra"} along ${row.axis}: ${row.domain}, seen in ${row.n_showing} of `
    + `${row.n_embryos} embryos of ${row.condition} and in ${row.n_control_showing} of ${row.n_control} control `
    + `embryos (p = ${formatted(row.p)}).`);
  return html("ul", {}, stripes.filter(({ change }) => change).map(item));
}

export const intervalText = (low, high) => (low === null ? "" : `${formatted(low)} to ${formatted(high)}`);
const intervalColumn = (title, low = "low", high = "high") =>
  ({ title, value: (row) => intervalText(row[low], row[high]) });
const hasAny = (rows, key) => rows.some((row) => (row[key] ?? "") !== "");
const estimateColumn = (title, key) =>
  column(title, key, (row) => html(row.found ? "strong" : "span", {}, formatted(row[key])));

// Many rows share a note, so the notes are numbered and stand below the table.
function tableWithNotes(name, columns, unsorted) {
  const rows = [...unsorted].sort(byPValue);
  const notes = distinct(rows.map(({ note }) => note).filter(Boolean));
  const noteColumn = notes.length > 0 && column("Note", "note", ({ note }) => note && `[${notes.indexOf(note) + 1}]`);
  return [dataTable(name, [columns, noteColumn], rows, 8), notes.map((note, index) => quiet(`[${index + 1}] ${note}`))];
}

export function shiftTable({ boundaries: { fdr } }, { shifts }) {
  if (!shifts.length) return null;
  const listEmbryos = ({ axis, stripe, measure, name }) => name && link({ axis, stripe, measure, scroll: null }, name);
  const columns = [
    column("Measure", "name", listEmbryos),
    column(`In ${shifts[0].versus}`, "control"),
    estimateColumn("Shift", "shift"),
    intervalColumn("95% CI"),
    hasAny(shifts, "shift_um") && column("In µm", "shift_um"),
    hasAny(shifts, "rescued") && [column("Share rescued", "rescued"), intervalColumn("Its CI", "rescued_low", "rescued_high")],
    column("FDR", "fdr"),
    { title: "Embryos", value: (row) => (row.stripe ? `${row.n_embryos} against ${row.n_control}` : "") },
  ];
  return [
    html("h4", {}, "Shifts"),
    quiet(`In percent of the axis, and for an amplitude in percent of ${shifts[0].versus}'s. A negative shift is `,
      `towards 0%. Those in bold have an FDR of at most ${fdr}. Choose a measure to list the embryos by it.`),
    tableWithNotes("shifts", columns, shifts),
  ];
}

export function interactionTable({ interactions }) {
  if (!interactions.length) return null;
  const [{ factor, control_level: usual }] = interactions;
  const columns = [
    column("Measure", "name"),
    column(factor, "level"),
    column("Shift there", "shift_at_level"),
    column(`Shift at ${usual}`, "shift_at_control_level"),
    estimateColumn("Interaction", "interaction"),
    intervalColumn("95% CI"),
    column("FDR", "fdr"),
    column("Embryos", "n_embryos"),
  ];
  return [
    html("h4", {}, `Interactions with ${factor}`),
    quiet(`An interaction is how much larger the shift is at another ${factor} than at ${usual}.`),
    tableWithNotes("interactions", columns, interactions),
  ];
}

export function precisionTable({ precision }) {
  if (!precision.length) return null;
  const hasSlopes = hasAny(precision, "slope");
  const columns = [
    column("Measure", "name"),
    content.control && column("Condition", "condition"),
    column("Mean (%)", "mean"),
    column("SD (%)", "sd"),
    intervalColumn("95% CI"),
    hasAny(precision, "adjusted_for") && column("Freed of", "adjusted_for"),
    hasSlopes && [column("Slope", "slope"), intervalColumn("Its CI", "slope_low", "slope_high"), column("If fixed", "slope_if_fixed")],
    column("Embryos", "n_embryos"),
  ];
  return [
    html("h4", {}, "Precision"),
    quiet("The standard deviation between embryos, in percent of the axis, with the error of measurement. ",
      hasSlopes && 'The slope is the change for 100 µm more of egg: 0 if it scales, and "If fixed" if it stays put in µm.'),
    dataTable("precision", columns, precision, 6),
  ];
}

function stripeTable({ stripes }) {
  const columns = [
    content.control && column("Condition", "condition"),
    { title: "Domain", value: (row) => `${row.axis}: ${row.domain}` },
    { title: "Embryos", value: (row) => `${row.n_showing} of ${row.n_embryos}` },
    ["start", "peak", "end"].map((measure) => column(`${measure[0].toUpperCase()}${measure.slice(1)} (%)`, measure)),
  ];
  return dataTable("stripes", columns, stripes, 8);
}

export function boundariesCard(dataset, id) {
  if (!dataset.boundaries || !dataset.hasPositions) return null;
  const boundaries = boundariesOf(dataset, id);
  const charts = dataset.boundaries.charts[id];
  const comparisons = dataset.conditions ? rowsWhere(dataset.conditions.rows, "gene", id).sort(byPValue) : [];
  const links = comparisons.slice(0, 8).map(({ symbol: gene, condition, versus }) =>
    link({ view: "conditions", dataset: dataset.name, gene, condition, versus }, `${condition} against ${versus}`));
  return card(
    html("h3", {}, "Boundaries"),
    controls(links, comparisons.length > links.length && `and ${comparisons.length - links.length} more`),
    absenceOfBoundaries(boundaries)
      ?? [
        charts ? chartRow(dataset, charts) : quiet("Open an embryo to see these on its picture and its profile."),
        stripeTable(boundaries),
        precisionTable(boundaries),
      ]);
}
