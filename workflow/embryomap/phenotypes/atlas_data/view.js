// The Conditions tab: a list of the comparisons with the control, and all about the chosen one.
// A comparison is a row of conditions/summary.tsv. The address chooses it by `gene` and `condition`.

import { plate } from "../../atlas/page_data/script/chart.js";
import { choiceColumn, chosenRowHeading, showChosenRow } from "../../atlas/page_data/script/choice.js";
import { content, records } from "../../atlas/page_data/script/data.js";
import { captioned, card, factList, html, quiet, sideBySide } from "../../atlas/page_data/script/dom.js";
import { column, dataTable } from "../../atlas/page_data/script/table.js";
import { asPercent, counted, distinct, formatted, groupBy, highest, shortened } from "../../atlas/page_data/script/util.js";
import { embryoLink, orientationNote, unsureEmbryos } from "../../atlas/page_data/script/widgets.js";
import { boundariesOf, boundaryPlates, byPValue, geneCard, shiftTable, stripeChanges } from "./boundaries.js";
import { conditionColour, profileChart, scoreChart } from "./charts.js";
import { differenceScale, hasPixels, stainMap, stainScale } from "./maps.js";

export default { tab: "conditions", hasResults: (dataset) => Boolean(dataset.conditions), view, geneCard };

function view(dataset) {
  const { significant, percent, pictures } = dataset.conditions;
  const rows = records(dataset.conditions.rows)
    .map((row, n) => ({ ...row, significant: significant[n], percent: percent[n], pictures: pictures[n] }))
    .sort(byPValue);
  if (!rows.length) return card("This dataset has no condition but the control.");
  const untested = rows.filter(({ tested }) => !tested);
  const reasonColumns = [choiceColumn("shifts"), column("Condition", "condition"), column("Why", "note")];
  return [
    card(html("h2", {}, `Against the control (${content.control})`), comparisonTable(dataset, rows)),
    untested.length > 0 && card(html("h3", {}, "Could not be tested"), dataTable("untested", reasonColumns, untested, 4)),
    showChosenRow(rows, "comparison", (row) => comparisonCards(dataset, row)),
  ];
}

function comparisonTable(dataset, rows) {
  const keyOf = ({ gene, condition }) => JSON.stringify([gene, condition]);
  const shifts = groupBy(records(dataset.boundaries.shifts), keyOf);
  const stripes = groupBy(records(dataset.boundaries.stripes), keyOf);

  function shiftCount(row) {
    if (dataset.boundaries.leftOut.includes(row.gene)) return "see shifts.tsv";
    const tested = (shifts.get(keyOf(row)) ?? []).filter(({ fdr }) => fdr !== null);
    return tested.length ? `${tested.filter(({ found }) => found).length} of ${tested.length}` : "not tested";
  }

  function changedStripeCounts(row) {
    const changed = (stripes.get(keyOf(row)) ?? []).filter(({ change }) => change);
    return [...groupBy(changed, ({ change }) => change)].map(([change, some]) => `${some.length} ${change}`).join(", ");
  }

  const columns = [
    choiceColumn("shifts"),
    column("Condition", "condition"),
    { title: "Pattern", value: patternVerdict },
    column("p", "p"),
    { title: "Measures shifted", value: shiftCount },
    { title: "Stripes", value: changedStripeCounts },
    column("Extent (area)", "extent_ratio"),
    column("Level (brightness)", "level_ratio"),
    { title: "Level differs", value: (row) => (row.level_p === null ? "not tested" : formatted(row.level_differs)) },
    column("Abnormal embryos", "n_abnormal"),
    column("Embryos", "n_embryos"),
    column("Control embryos", "n_control"),
  ];
  return dataTable("conditions", columns, rows, 8);
}

// In a large study, a comparison may have no `pictures`.
function comparisonCards(dataset, row) {
  const boundaries = boundariesOf(dataset, row.gene, [content.control, row.condition]);
  const lostItsPictures = !row.pictures && row.n_embryos + row.n_control > 0;
  return html("div", { id: "comparison" },
    card(
      chosenRowHeading(dataset, row, `, against ${content.control}`),
      verdictList(row),
      stripeChanges(boundaries),
      html("div", { class: "plates" },
        meanMaps(dataset, row), differenceMaps(dataset, row), row.pictures && profilePlates(dataset, row)),
      quiet(orientationNote(dataset, unsureEmbryos(row.pictures?.unsure)),
        " The difference and p are of the pattern, with gain and background matched."),
      lostItsPictures && quiet("Its maps from the pixels, profiles and embryos did not fit in the atlas. "
        + "See conditions/differences.pdf and conditions/abnormal.pdf.")),
    dataset.hasPositions && card(
      html("h3", {}, "Boundaries and their shifts"),
      sideBySide(boundaryPlates(dataset, row.symbol, boundaries), !boundaries.isLeftOut && shiftTable(boundaries))),
    row.pictures && row.n_abnormal !== null && abnormalEmbryosCard(dataset, row));
}

function verdictList(row) {
  const test = row.tested ? ` (p = ${formatted(row.p)}, FDR ${formatted(row.fdr)})` : "";
  const leftOut = row.n_left_out ? `; ${row.n_left_out} left out` : "";
  return factList({
    Pattern: `${patternVerdict(row)}${test}.`,
    Level: `${levelVerdict(row)} The level is the brightness above background, where the gene is expressed.`,
    Extent: `${extentVerdict(row)} The extent is the area that is at least half as bright as the level.`,
    Penetrance: penetranceVerdict(row),
    Embryos: `${row.n_embryos} against ${row.n_control}${leftOut}.`,
    Note: row.note,
  }, { class: "verdicts" });
}

function patternVerdict(row) {
  if (!row.tested) return "Not tested";
  const verdict = row.differs ? `Differs: ${row.change}` : "No difference found";
  return row.batch_confounded ? `${verdict}, batch confounded` : verdict;
}

function levelVerdict(row) {
  if (row.level_ratio === null) return "Not compared.";
  const interval = `95% CI ${formatted(row.level_low)} to ${formatted(row.level_high)}`;
  const relative = row.level_relative ? ", relative to the reference gene" : "";
  const ratio = `×${formatted(row.level_ratio)} (${interval}) of the control's${relative}.`;
  if (row.level_p === null) return `${ratio} Not tested, because no batch holds both.`;
  const verdict = row.level_differs ? "It differs within batches" : "No difference found";
  return `${ratio} ${verdict} (p = ${formatted(row.level_p)}).`;
}

function extentVerdict(row) {
  if (row.extent_ratio === null) return "Not compared.";
  const interval = `95% CI ${formatted(row.extent_low)} to ${formatted(row.extent_high)}`;
  return `×${formatted(row.extent_ratio)} (${interval}) of the control's.`;
}

function penetranceVerdict(row) {
  if (row.n_abnormal === null) return "No embryo could be scored.";
  const interval = `95% CI ${asPercent(row.penetrance_low)} to ${asPercent(row.penetrance_high)}`;
  return `${row.n_abnormal} of ${row.n_scored} embryos are abnormal: ${asPercent(row.penetrance)} (${interval}). `
    + `Among the controls: ${counted(row.n_control_abnormal, "embryo")}.`;
}

// A comparison without pictures shows the means at the locations instead.
function meanMaps(dataset, row) {
  const conditions = [content.control, row.condition];
  const gene = dataset.indexOfGene.get(row.gene);
  const means = row.pictures?.means ?? conditions.map((condition) => dataset.meanOf(gene, condition));
  const scale = stainScale(highest(means.filter(Boolean).map((mean) => mean.high ?? highest(mean))));
  return conditions.map((condition, index) => {
    if (!means[index]) return quiet(`No map of ${condition}.`);
    const count = row.pictures ? ` (${counted(row.pictures.counts[index], "embryo")})` : "";
    const heading = { title: shortened(condition, 30) + count, titleColour: conditionColour(dataset, condition) };
    return plate(`${row.symbol} in ${condition}`, () => stainMap(dataset, means[index], scale, heading), "Mean stain");
  });
}

// Show the difference by pixels, if the run kept them, and by locations, which are what is tested.
function differenceMaps(dataset, row) {
  const { difference, reach } = row.pictures ?? {};
  const name = `${row.symbol} in ${row.condition}`;
  const plates = [];
  if (hasPixels(difference)) {
    const draw = () => stainMap(dataset, difference, differenceScale(reach), { title: "Difference" });
    plates.push(plate(`${name}, difference`, draw, "Red is more, blue less"));
  }
  if (row.percent) {
    const values = row.percent.map((percent) => percent / 100);
    const scale = differenceScale(reach ?? Math.max(1, highest(values.map(Math.abs))));
    const significant = new Set(row.significant);
    const title = plates.length ? "Difference, by location" : "Difference";
    const draw = () => stainMap(dataset, values, scale, { title, labelOf: (cell) => significant.has(cell) });
    const result = significant.size ? "Significant regions are outlined" : "No location is significant alone";
    plates.push(plate(`${name}, locations`, draw, row.tested ? result : "Not tested"));
  }
  return plates;
}

function profilePlates(dataset, { symbol, condition, pictures: { profiles } }) {
  const top = highest(profiles.flatMap(({ points }) => records(points).map(({ mean, sd }) => mean + sd))) || 1;
  return distinct(profiles.map(({ axis }) => axis)).map((axis) => plate(
    `${symbol} in ${condition}, ${axis} profile`,
    () => profileChart(dataset, axis, profiles, top),
    `${axis} profile: mean and standard deviation`));
}

function abnormalEmbryosCard(dataset, row) {
  const { scores, typical, abnormal } = row.pictures;
  const conditions = [content.control, row.condition];
  const scale = stainScale(highest([...typical, ...abnormal].map(({ picture }) => picture?.high ?? 0)));
  const gallery = (condition, title, embryos) => html("div",
    { "data-embryos": condition, style: `border-color: ${conditionColour(dataset, condition)}` },
    html("h4", {}, `${condition}: ${title}`),
    html("div", { class: "plates small" }, embryos.map((embryo) => embryoPlate(dataset, embryo, scale))));
  const abnormalTitle = abnormal.length ? `${counted(abnormal.length, "abnormal embryo")}, the highest score first` : "none";
  return card(
    html("h3", {}, "Abnormal embryos"),
    html("div", { class: "plates" },
      plate(`${row.symbol} in ${row.condition}, scores`, () => scoreChart(dataset, conditions, scores))),
    quiet("All have one scale of stain.", dataset.hasPictures && " A name opens the photograph under Quality."),
    sideBySide(
      gallery(content.control, `${typical.length} typical of ${counted(scores[0].length, "embryo")}`, typical),
      gallery(row.condition, abnormalTitle, abnormal)));
}

function embryoPlate(dataset, embryo, scale) {
  const caption = [
    embryoLink(embryo.embryo_id),
    `, score ${embryo.score.toFixed(2)} `,
    embryo.unsure_of && html("span", { class: "flag" }, `${embryo.unsure_of} unsure`),
  ];
  if (!embryo.picture) return captioned(quiet("It has no map, and was scored by its AP profile."), caption);
  return plate(embryo.embryo_id, () => stainMap(dataset, embryo.picture, scale), caption);
}
