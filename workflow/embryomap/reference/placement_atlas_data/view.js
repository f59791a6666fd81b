// The Placement tab: a study's genes beside the genes and domains of a reference. A row is one of placement.tsv.
// The reference's domains are numbered R1, R2 and so on, so that none is taken for one of the study's own.

import { chart, chartKey, chartText, KEY_LINE_HEIGHT, plate } from "../../atlas/page_data/script/chart.js";
import { choiceColumn, chosenRowHeading, showChosenRow } from "../../atlas/page_data/script/choice.js";
import { content, records, unpackPatterns } from "../../atlas/page_data/script/data.js";
import { captioned, card, html, quiet, sideBySide, svg, withAttributes } from "../../atlas/page_data/script/dom.js";
import { figureName } from "../../atlas/page_data/script/download.js";
import {
  cellShapes, geometry, labelPositions, MARGIN, patternPicture, regionColours, WIDTH,
} from "../../atlas/page_data/script/embryo.js";
import { link, withReset } from "../../atlas/page_data/script/state.js";
import { column, dataTable } from "../../atlas/page_data/script/table.js";
import { asPercent, cached, counted, present } from "../../atlas/page_data/script/util.js";
import { likelyTerms, termLink } from "../prediction_atlas_data/view.js";

const MIN_DOMAIN_SHARE = 0.1; // A domain with less of a gene's pattern is not named for it.
const MATCHES_IN_TABLE = 3;
const KEY_ZOOM = 1.3; // The map is shown smaller than other charts, so its key is drawn larger.

export default { tab: "placement", hasResults: (dataset) => Boolean(dataset.placement), view, geneCard };

const referencePatterns = cached((reference) => unpackPatterns(reference, reference.centres.length));
const allDomains = (reference) => reference.names.map((_, index) => index + 1);
const domainTitle = (reference, domain) => `R${domain} ${reference.names[domain - 1]}`.trim();
const ownPattern = (dataset, row) =>
  patternPicture(dataset, dataset.meanOf(dataset.indexOfGene.get(row.gene), row.condition));
const ownTerms = (dataset, row) =>
  (row.match ? likelyTerms(dataset, dataset.indexOfGene.get(row.gene), row.condition) : null);

function mainDomains(reference, row) {
  return allDomains(reference)
    .map((domain) => ({ domain, share: row[`domain${domain}`] }))
    .filter(({ share }) => share >= MIN_DOMAIN_SHARE)
    .sort((a, b) => b.share - a.share);
}

function view(dataset) {
  const { reference } = dataset.placement;
  const rows = records(dataset.placement.rows).map((row, index) => ({ ...row, matches: reference?.matches[index] }));
  if (!reference) return card(rows[0]?.reason ?? "This dataset has no gene to place.");
  // Where the address leaves a choice, a row of the control is preferred, and then one with a match.
  const isControl = ({ condition }) => Number(condition === content.control);
  const preferred = [...rows].sort((a, b) => isControl(b) - isControl(a) || Number(b.match) - Number(a.match));
  return [
    sideBySide(
      referenceCard(dataset, reference, rows[0].reference_genes),
      showChosenRow(preferred, "placement", (row) => placedGeneCard(dataset, reference, row))),
    card(
      html("h3", {}, "Placed in the reference"),
      quiet("Own rank is that of the same gene among the reference's genes."),
      placementTable(dataset, reference, rows)),
  ];
}

function referenceCard(dataset, reference, geneCount) {
  const draw = () => referenceMap(reference, allDomains(reference), `The reference's domains (${reference.title})`);
  const name = figureName(dataset, "reference domains", `k${reference.names.length}`);
  return card(
    html("h2", {}, `The reference: ${reference.title}`),
    quiet(`It has ${counted(geneCount, "gene")}. `, reference.credit,
      reference.bdgp && "The images are those of the Berkeley Drosophila Genome Project."),
    reference.labels && plate(name, draw, "Its domains, which are not this study's"));
}

// Only the `shown` domains are coloured and named.
function referenceMap(reference, shown, title, noteOf = () => "") {
  const { labels } = reference;
  const { height } = geometry(reference);
  const colours = regionColours(reference, labels);
  const colourOf = (domain) => (shown.includes(domain) ? colours.get(domain) : "#fff");
  const positions = labelPositions(reference, labels);
  const numbers = shown.filter((domain) => positions.has(domain)).map((domain) => {
    const [x, y] = positions.get(domain);
    return chartText(x, y + 5, `R${domain}`, { "font-size": 17 });
  });
  const key = shown.map((domain) => [colourOf(domain), domainTitle(reference, domain) + noteOf(domain)]);
  const lines = [
    svg("g", { "font-weight": "bold" }, chartText(MARGIN, 14, title, { "text-anchor": "start" })),
    svg("g", { transform: `translate(0 ${KEY_LINE_HEIGHT + 2})` }, chartKey(MARGIN, key)),
  ];
  return chart(title, WIDTH, height + 16 + KEY_LINE_HEIGHT * KEY_ZOOM * (key.length + 1),
    cellShapes(reference, (cell) => colourOf(labels[cell]), { labelOf: (cell) => labels[cell] }),
    numbers,
    svg("g", { transform: `translate(0 ${height + 8}) scale(${KEY_ZOOM})` }, lines));
}

// Show the first `count` of the reference's genes that match a row, or all of them.
function matchGallery(reference, row, count) {
  const likenesses = row.nearest_likeness.split(",");
  const figures = row.matches.slice(0, count).map((gene, rank) => {
    const pattern = referencePatterns(reference)[gene];
    const picture = pattern ? patternPicture(reference, pattern) : quiet("Its pattern did not fit in the atlas.");
    return captioned(picture, `${reference.symbols[gene]} (${Number(likenesses[rank]).toFixed(2)})`);
  });
  return html("div", { class: "nearest" }, figures);
}

function placedGeneCard(dataset, reference, row) {
  const domains = mainDomains(reference, row);
  const title = `${present([row.symbol, row.condition]).join(" in ")} on the reference (${reference.title})`;
  const shareOf = (domain) => `: ${asPercent(row[`domain${domain}`])} of its pattern`;
  const drawMap = () => referenceMap(reference, domains.map(({ domain }) => domain), title, shareOf);
  const name = figureName(dataset, row.symbol, row.condition, "placement", `k${reference.names.length}`);
  const shares = domains.map(({ domain, share }) => `R${domain}: ${asPercent(share)}`).join(", ");
  const terms = ownTerms(dataset, row);
  const termItem = ({ term, probability }) => html("li", {}, termLink(dataset, term), ` (${probability})`);
  const node = card(
    chosenRowHeading(dataset, row),
    html("div", { class: "placed" }, captioned(ownPattern(dataset, row), "In this study")),
    row.reason && html("p", {}, html("strong", {}, row.reason)),
    row.match && [
      html("h3", {}, "The reference's nearest genes"),
      matchGallery(reference, row),
      quiet(`${row.matches.length} of ${row.n_matches} matches, with their likeness. Chance gives ${row.chance}.`),
    ],
    row.own_rank && quiet(`The reference's own ${row.symbol} ranks ${row.own_rank} of ${row.reference_genes}.`),
    domains.length > 0 && [
      html("h3", {}, `The reference's domains with ${asPercent(MIN_DOMAIN_SHARE)} of its pattern or more`),
      plate(name, drawMap, shares),
    ],
    terms && [
      html("h3", {}, "Predicted anatomy terms"),
      terms.length ? html("ul", {}, terms.map(termItem)) : quiet("None is likely, or the stain is too uniform to tell."),
    ]);
  return withAttributes(node, { id: "placed" });
}

function geneCard(dataset, gene) {
  const rows = records(dataset.placement?.rows).filter((row) => row.gene === dataset.genes[gene]);
  if (!rows.length) return null;
  const item = ({ symbol, condition, reason, match, n_matches }) => html("li", {},
    link(withReset({ view: "placement", dataset: dataset.name, gene: symbol, condition }),
      present([symbol, condition]).join(" in ")),
    ": ", match ? `it matches ${counted(n_matches, "gene")} of the reference.` : reason);
  return card(html("h3", {}, "Placement in the reference"), html("ul", { id: "gene-placement" }, rows.map(item)));
}

function placementTable(dataset, reference, rows) {
  const shortReason = (row) => row.reason.split(/[:.]/)[0];
  const domainShares = (row) =>
    mainDomains(reference, row).map(({ domain, share }) => `${domainTitle(reference, domain)}: ${asPercent(share)}`);
  const termNames = (row) => ownTerms(dataset, row)?.map(({ term }) => term).join("; ") ?? "not predicted";
  const columns = [
    choiceColumn(),
    content.control && column("Condition", "condition"),
    { title: "Pattern", show: (row) => ownPattern(dataset, row) },
    {
      title: `Nearest in the reference (up to ${MATCHES_IN_TABLE})`,
      value: (row) => (row.match ? row.matches.map((gene) => reference.symbols[gene]).join(", ") : shortReason(row)),
      show: (row) => (row.match ? matchGallery(reference, row, MATCHES_IN_TABLE) : shortReason(row)),
    },
    reference.labels && { title: "Reference domains", value: (row) => domainShares(row).join("; ") },
    dataset.predicted && { title: "Predicted terms", value: termNames },
    column("Own rank", "own_rank"),
  ];
  return dataTable("placement", columns, rows, 12);
}
