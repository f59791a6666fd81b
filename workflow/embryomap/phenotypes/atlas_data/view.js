// The Conditions tab: a list of the comparisons, and all about the chosen one.
// A comparison is a row of conditions/summary.tsv. The address chooses it by `gene`, `condition` and `versus`.

import { chosenRowHeading, showChosenRow } from "../../atlas/page_data/script/choice.js";
import { content, records } from "../../atlas/page_data/script/data.js";
import { card, factList, html, quiet, sideBySide } from "../../atlas/page_data/script/dom.js";
import { link, place } from "../../atlas/page_data/script/state.js";
import { column, dataTable } from "../../atlas/page_data/script/table.js";
import { asPercent, formatted, groupBy, present } from "../../atlas/page_data/script/util.js";
import {
  absenceOfBoundaries, boundariesCard, boundariesOf, chartRow, interactionTable, intervalText, precisionTable,
  shiftTable, stripeChanges,
} from "./boundaries.js";
import { embryoDetails } from "./embryo.js";
import { abnormalEmbryosCard, differenceStrip, mapsCard } from "./maps.js";
import { boundaryChanges, overview } from "./overview.js";
import { rankedEmbryos } from "./ranking.js";

export default {
  tab: "conditions",
  hasResults: (dataset) => Boolean(dataset.conditions),
  view,
  geneCard: (dataset, gene) => boundariesCard(dataset, dataset.genes[gene]),
  unmappedGeneCard: boundariesCard,
  embryoDetails,
  overview,
  evidence,
};

const comparisonsOf = ({ conditions }) =>
  records(conditions.rows).map((row, index) => ({ ...row, ...conditions.details[index] }));

// Show the profiles behind the finding that links to this place or, for a finding without a link, the surest.
function evidence(dataset, { gene, condition, versus = content.control }) {
  const isNamed = (row) => !gene || (row.symbol === gene && row.condition === condition && row.versus === versus);
  return dataset.conditions && chartRow(dataset, comparisonsOf(dataset).find(isNamed)?.charts?.profiles);
}

const comparisonLink = ({ symbol, condition, versus }, text = symbol) =>
  link({ gene: symbol, condition, versus, axis: null, stripe: null, measure: null }, text);
const geneColumn = column("Gene", "symbol", (row) => comparisonLink(row));

// The rows come with the surest difference first.
function view(dataset) {
  const rows = comparisonsOf(dataset);
  if (!rows.length) return card("This dataset has no condition but the control.");
  const untested = rows.filter(({ tested }) => !tested);
  const reasonColumns = [geneColumn, column("Condition", "condition"), column("Why", "note")];
  // Where the address names no `versus`, a comparison with the control is preferred.
  const against = (name) => rows.filter(({ versus }) => versus === name);
  const choices = place.versus ? against(place.versus) : [...against(content.control), ...rows];
  return [
    screenCard(dataset, rows),
    card(html("h2", {}, "Comparisons"), comparisonTable(dataset, rows)),
    untested.length > 0 && card(html("h3", {}, "Could not be tested"), dataTable("untested", reasonColumns, untested, 4)),
    showChosenRow(choices, "comparison", (row) => comparisonCards(dataset, row)),
  ];
}

// A screen has a row for each condition, ranked, with each gene's difference along the egg.
function screenCard({ conditions: { screen } }, comparisons) {
  if (!screen) return null;
  const rows = records(screen.ranking);
  const byCondition = groupBy(comparisons.filter(({ versus }) => versus === content.control), (row) => row.condition);
  function stripColumn(strips) {
    function show({ condition }) {
      const own = byCondition.get(condition).find(({ symbol }) => symbol === strips.symbol);
      return own && comparisonLink(own, differenceStrip(strips, condition));
    }
    return { title: `${strips.symbol} (±${formatted(strips.limit)})`, show };
  }
  const name = ({ condition, hit }) => comparisonLink(byCondition.get(condition)[0], html(hit ? "strong" : "span", {}, condition));
  const columns = [
    column("Condition", "condition", name), column("Hit", "hit"), column("FDR", "fdr"), column("Embryos", "n_embryos"),
    screen.genes.map(stripColumn),
  ];
  return card(
    html("h2", {}, `${rows.filter(({ hit }) => hit).length} of ${rows.length} conditions differ from ${content.control}`),
    quiet("The surest come first, and the false discovery rate (FDR) is across conditions. A strip runs from anterior to ",
      `posterior. Red is more stain than in ${content.control} and blue less, in heights of the pattern.`),
    dataTable("screen", columns, rows, 15));
}

function comparisonTable(dataset, rows) {
  const changesOf = boundaryChanges(dataset);

  function shiftCount(row) {
    if (dataset.boundaries.leftOut.includes(row.gene)) return "see shifts.tsv";
    const { tested, shifted } = changesOf(row);
    return tested ? `${shifted} of ${tested}` : "not tested";
  }

  const columns = [
    geneColumn,
    column("Condition", "condition"),
    column("Against", "versus"),
    { title: "Pattern", value: patternVerdict },
    column("p", "p"),
    { title: "Measures shifted", value: shiftCount },
    { title: "Domains", value: (row) => changesOf(row).domains },
    column("Extent ratio", "extent_ratio"),
    column("Level ratio", "level_ratio", (row) => html(row.level_differs ? "strong" : "span", {}, formatted(row.level_ratio))),
    column("Abnormal", "n_abnormal"),
    { title: "Embryos", value: (row) => row.n_embryos, show: (row) => `${row.n_embryos}\u00a0against\u00a0${row.n_control}` },
  ];
  return [
    dataTable("conditions", columns, rows, 8),
    quiet(`${DEFINITIONS.extent} ${DEFINITIONS.level} A ratio of levels is in bold if it is a finding.`),
  ];
}

const DEFINITIONS = {
  level: "The level is the brightness above background, where the gene is expressed.",
  extent: "The extent is the area that is at least half as bright as the level.",
};

// In a large study, a comparison may have no `charts`, and no `pictures`.
function comparisonCards(dataset, row) {
  const boundaries = boundariesOf(dataset, row.gene, row);
  const charts = row.charts ?? {};
  const lostItsCharts = !row.charts && row.n_embryos + row.n_control > 0;
  return html("div", { id: "comparison" },
    card(
      chosenRowHeading(dataset, row, `, against ${row.versus}`),
      sideBySide(
        [
          verdictList(row),
          stripeChanges(boundaries),
          chartRow(dataset, charts.profiles),
          lostItsCharts && quiet("Its charts did not fit in the atlas, which has those of the findings and the surest differences."),
        ],
        rankedEmbryos(dataset, row, boundaries))),
    dataset.hasPositions && card(
      html("h3", {}, "Boundaries"),
      absenceOfBoundaries(boundaries) ?? [
        chartRow(dataset, charts.boundaries),
        shiftTable(dataset, boundaries),
        chartRow(dataset, charts.ages),
        interactionTable(boundaries),
        precisionTable(boundaries),
      ]),
    mapsCard(dataset, row),
    row.pictures && row.n_abnormal !== null && abnormalEmbryosCard(dataset, row, chartRow(dataset, charts.scores)));
}

function verdictList(row) {
  const test = row.tested ? ` (p = ${formatted(row.p)}, FDR ${formatted(row.fdr)})` : "";
  const embryos = present([
    `${row.n_embryos} against ${row.n_control}`,
    row.n_left_out > 0 && `${row.n_left_out} left out`,
    row.adjusted_for && `adjusted for ${row.adjusted_for}`,
  ]);
  return factList({
    Pattern: `${patternVerdict(row)}${test}.`,
    Level: [ratioText(row, "level"), levelVerdict(row), quiet(DEFINITIONS.level)],
    Extent: [ratioText(row, "extent"), quiet(DEFINITIONS.extent)],
    Penetrance: penetranceVerdict(row),
    Embryos: `${embryos.join("; ")}.`,
    Note: row.note,
  }, { class: "verdicts" });
}

function patternVerdict(row) {
  if (!row.tested) return "Not tested";
  const verdict = row.differs ? `Differs: ${row.change}` : "No difference found";
  return row.batch_confounded ? `${verdict}, batch confounded` : verdict;
}

function ratioText(row, name) {
  const [ratio, low, high] = ["ratio", "low", "high"].map((part) => row[`${name}_${part}`]);
  return ratio === null ? "Not compared." : `×${formatted(ratio)} of ${row.versus}'s (95% CI ${intervalText(low, high)}).`;
}

function levelVerdict(row) {
  if (row.level_ratio === null) return null;
  const relative = row.level_relative ? " It is relative to the reference gene." : "";
  if (row.level_p === null) return `${relative} Not tested, because no batch holds both.`;
  return `${relative} ${row.level_differs ? "It differs" : "No finding"} (p = ${formatted(row.level_p)}).`;
}

function penetranceVerdict(row) {
  if (row.n_abnormal === null) {
    return row.versus === content.control ? "No embryo could be scored." : "Embryos are scored only against the control.";
  }
  const interval = `95% CI ${asPercent(row.penetrance_low)} to ${asPercent(row.penetrance_high)}`;
  return `${row.n_abnormal} of ${row.n_scored} embryos are abnormal: ${asPercent(row.penetrance)} (${interval}). `
    + `In ${row.versus}: ${row.n_control_abnormal} of ${row.n_control_scored}.`;
}
