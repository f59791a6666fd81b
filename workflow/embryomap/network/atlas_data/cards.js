// Cards about the network's genes, modules and hubs. `shown` is the network at the slider's lambda.
// Modules, hubs and partial correlations exist only at the lambda that the run selected, so their cards name it.

import { meanPattern, records } from "../../atlas/page_data/script/data.js";
import { captioned, card, html, quiet } from "../../atlas/page_data/script/dom.js";
import { figureName, svgButton } from "../../atlas/page_data/script/download.js";
import { cellShapes, embryoSvg, patternPicture, stainColour } from "../../atlas/page_data/script/embryo.js";
import { link } from "../../atlas/page_data/script/state.js";
import { column, dataTable } from "../../atlas/page_data/script/table.js";
import { counted, formatted, groupBy, highest, present } from "../../atlas/page_data/script/util.js";
import { geneColumns, geneLink, orientationNote } from "../../atlas/page_data/script/widgets.js";
import { resetTerms, termTable } from "../../enrichment/atlas_data/terms.js";
import { moduleColour } from "./drawing.js";
import { frameKey } from "./layout.js";
import { nodePlace } from "./search.js";

export const atSelectedLambda = (dataset) => `at lambda ${dataset.network.lambda}`;

// The zoom is dropped, since the module may lie outside it.
const modulePlace = (dataset, module) => ({
  view: "network", dataset: dataset.name, module, node: null, [frameKey(dataset)]: null, ...resetTerms("module-terms"),
});

function modulePattern(dataset, members) {
  const patterns = present(members.map((node) => dataset.meanOf(node.gene)));
  return patternPicture(dataset, patterns.length ? meanPattern(patterns) : null);
}

const largePattern = (picture) => html("div", { class: "gallery large" }, captioned(picture, "Mean pattern"));

function nodeTable(dataset, shown, name, genes) {
  const { lambda } = dataset.network;
  const selectedNodes = new Map(records(dataset.network.genes).map((node) => [node.gene, node]));
  const rows = genes
    .map((gene) => ({ gene, degree: 0, ...selectedNodes.get(gene), shownDegree: shown.neighbours(gene).length }))
    .sort((a, b) => b.shownDegree - a.shownDegree);
  const inWholeGraph = (gene) => ({ ...nodePlace(dataset, gene), [frameKey(dataset)]: null, scroll: null });
  const columns = [
    geneColumns(dataset),
    column(`Degree at ${shown.lambda}`, "shownDegree"),
    shown.lambda !== lambda && column(`Degree at ${lambda}`, "degree"),
    { title: `Module at ${lambda}`, value: (row) => row.module || null },
    { title: "Graph", show: (row) => link(inWholeGraph(row.gene), "Show") },
  ];
  return dataTable(name, columns, rows, 6);
}

// Say which module a gene is in, and whether it is a hub. `changes` are added to the link to the module.
function moduleSentence(dataset, gene, changes = {}) {
  const { hub, module } = records(dataset.network.genes).find((node) => node.gene === gene) ?? {};
  const where = module ? link({ ...modulePlace(dataset, module), ...changes }, `module ${module}`) : "no module";
  return [hub ? "A hub, in " : "In ", where, ` ${atSelectedLambda(dataset)}.`];
}

export function degreeSentence(dataset, shown, gene) {
  const edges = counted(shown.neighbours(gene).length, "edge");
  return [geneLink(dataset, gene), ` has ${edges} at lambda ${shown.lambda}.`];
}

export function nodeCard(dataset, shown, gene) {
  const neighbours = shown.neighbours(gene);
  return card(
    html("h2", {}, dataset.symbols[gene]),
    largePattern(patternPicture(dataset, dataset.meanOf(gene))),
    html("p", {}, degreeSentence(dataset, shown, gene), " ", moduleSentence(dataset, gene)),
    neighbours.length > 0 && nodeTable(dataset, shown, "node-neighbours", neighbours));
}

export function moduleCard(dataset, shown, module, members) {
  const { terms } = dataset.network;
  return card(
    html("h2", {}, `Module ${module} ${atSelectedLambda(dataset)}`),
    largePattern(modulePattern(dataset, members)),
    terms && termTable(dataset, "module-terms", terms, module),
    html("h3", {}, "Genes"),
    nodeTable(dataset, shown, "module-genes", members.map((node) => node.gene)));
}

// `modules` is a Map from each module's number to its nodes.
export function moduleGallery(dataset, modules) {
  const significant = records(dataset.network.terms).filter((term) => term.significant);
  const termsOfModule = groupBy(significant, (term) => term.cluster);
  const figure = ([module, members]) => captioned(
    modulePattern(dataset, members),
    html("span", { style: `color: ${moduleColour(dataset, module)}` }, "● "),
    link(modulePlace(dataset, module), `Module ${module}`),
    ` (${members.length} genes)`,
    quiet(termsOfModule.get(module)?.[0].name));
  return card(
    html("h3", {}, `Modules ${atSelectedLambda(dataset)}`),
    modules.size ? html("div", { class: "gallery" }, [...modules].map(figure)) : quiet("There are none."));
}

export function hubsCard(dataset, shown) {
  const { genes, hubTerms } = dataset.network;
  const hubs = records(genes).filter((node) => node.hub).map((node) => node.gene);
  return card(
    html("h3", {}, `Hubs ${atSelectedLambda(dataset)}`),
    nodeTable(dataset, shown, "hubs", hubs),
    hubTerms && termTable(dataset, "hub-terms", hubTerms, "hubs"));
}

// Return the card that shows where on the embryo the edges lie, or null if the locations have no positions.
export function edgePlacesCard(dataset) {
  const locations = records(dataset.network.places);
  const top = highest(locations.flatMap(Object.values));
  if (top === 0) return null;
  const scale = `on a square-root scale from 0 (white) to ${formatted(100 * top)}% (darkest). `;
  function figure(title, key) {
    const map = embryoSvg(dataset, cellShapes(dataset, (cell) => stainColour(Math.sqrt(locations[cell][key] / top))));
    const caption = `${title} ${atSelectedLambda(dataset)}, ${dataset.title}`;
    return captioned(map, title, " ", svgButton(figureName(dataset, key), map, caption, `Each location's share, ${scale}`));
  }
  return card(
    html("h3", {}, `Where the edges lie ${atSelectedLambda(dataset)}`),
    html("div", { class: "map-pair", id: "edge-places" },
      figure("Positive edges", "share_of_edges"),
      figure("All genes' patterns", "share_of_genes")),
    quiet(
      "An edge lies where both of its genes are expressed. Both maps give each location's share, ",
      scale, orientationNote(dataset)));
}

// List a gene's neighbours in the selected network, for the gene's page.
export function geneCard(dataset, gene) {
  if (!dataset.network || dataset.network.reason) return null;
  const heading = html("h3", {}, `Network: ${dataset.title}`);
  const neighbours = records(dataset.network.edges)
    .filter(({ a, b }) => a === gene || b === gene)
    .map((edge) => ({ ...edge, gene: edge.a === gene ? edge.b : edge.a }))
    .sort((a, b) => b.partial_correlation - a.partial_correlation);
  if (!neighbours.length) return card(heading, quiet(`It has no edge ${atSelectedLambda(dataset)}.`));
  const columns = [geneColumns(dataset), column("Partial correlation", "partial_correlation"), column("Support", "support")];
  return card(
    heading,
    html("p", {}, moduleSentence(dataset, gene, { scroll: null }), " ",
      link({ ...nodePlace(dataset, gene), scroll: null }, "Show it in the network"), ". Its neighbours:"),
    dataTable("neighbours", columns, neighbours, 5));
}
