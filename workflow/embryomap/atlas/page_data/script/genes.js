// The Genes tab: a list of all genes, and a page for the one that the address names as `gene`.

import { content, datasets, dot, patternsAboveTissue } from "./data.js";
import { button, captioned, card, controls, html, quiet, sideBySide, withAttributes } from "./dom.js";
import { patternPicture } from "./embryo.js";
import { geneNamed, geneSearch, unknownGene } from "./search.js";
import { place } from "./state.js";
import { column, dataTable } from "./table.js";
import { counted, highest, present } from "./util.js";
import { datasetLink, embryoLink, enlargePattern, geneColumns, orientationNote } from "./widgets.js";

// Each of the `sections` may add a card to a gene's page.
export function genesView(dataset, sections) {
  if (!place.gene) {
    const rows = [...dataset.genes.keys()].map((gene) => ({ gene }));
    return [geneSearch(), card(dataTable("genes", geneColumns(dataset), rows))];
  }
  const entry = geneNamed(place.gene);
  return [geneSearch(), entry ? genePage(dataset, entry, sections) : unknownGene(place.gene)];
}

function genePage(dataset, entry, sections) {
  const gene = dataset.indexOfGene.get(entry.id);
  const otherDatasets = datasets.filter((other) => other !== dataset && other.indexOfGene.has(entry.id));
  const otherNames = entry.names.filter((name) => name !== entry.symbol);
  const heading = [html("h2", {}, entry.symbol), quiet(otherNames.join(", "))];
  if (gene === undefined) {
    return card(heading,
      html("p", { role: "alert" }, `No stain at this stage (${dataset.title}).`),
      controls(otherDatasets.length ? ["It has stains in:", otherDatasets.map(datasetLink)] : "None was accepted."));
  }
  const elsewhere = otherDatasets.map((other) => [html("h3", {}, datasetLink(other)), stainGallery(other, entry)]);
  return sideBySide(
    [
      card(heading, html("h3", {}, dataset.title), stainGallery(dataset, entry)),
      elsewhere.length > 0 && card(quiet("At other stages, or in other views"), elsewhere),
      correlatedGeneCards(dataset, gene),
    ],
    sections.map((section) => section.geneCard?.(dataset, gene)));
}

function correlatedGeneCards(dataset, gene) {
  const patterns = patternsAboveTissue(dataset);
  const own = patterns.find((pattern) => pattern.gene === gene);
  if (!own) return card(quiet("It has no pattern ", content.control && `in ${content.control} `, "to compare."));
  const ranked = patterns.filter((other) => other !== own)
    .map((other) => ({ gene: other.gene, correlation: dot(other.standard, own.standard) }))
    .sort((a, b) => b.correlation - a.correlation);
  const listing = (title, name, rows) => card(
    html("h3", {}, `${title}: ${dataset.title}`),
    dataTable(name, [geneColumns(dataset), column("Correlation", "correlation")], rows, 6));
  return [
    listing("Most similar", "similar", ranked.filter(({ correlation }) => correlation > 0)),
    listing("Most complementary", "complementary", ranked.filter(({ correlation }) => correlation < 0).reverse()),
  ];
}

// Show all of a gene's stains on one scale.
function stainGallery(dataset, { id, symbol }) {
  const gene = dataset.indexOfGene.get(id);
  const stains = dataset.stainsOf(gene);
  if (!stains.length) return quiet("Its patterns did not fit in this page. They are in matrix.tsv.gz.");
  const top = highest(stains.map((stain) => highest(stain.values)));
  const mean = stains.length > 1 && dataset.meanOf(gene);
  const meanTitle = present([symbol, dataset.title, content.control, "mean"]).join(", ");
  const unsure = stains.some((stain) => stain.unsure_of) ? "where marked" : "";
  return [
    html("div", { class: "gallery replicates" }, stains.map((stain) => stainFigure(dataset, symbol, stain, top))),
    quiet(orientationNote(dataset, unsure), " Darker is more. Choose a pattern to enlarge or download it."),
    mean && controls(button("Mean pattern", () => enlargePattern(dataset, mean, meanTitle))),
  ];
}

// A large study shows means of stains, which belong to no one embryo.
function stainFigure(dataset, symbol, stain, top) {
  const isMean = !stain.embryo_id;
  const source = isMean ? `mean of ${counted(stain.n_images, "stain")}` : stain.embryo_id;
  const label = present([source, stain.channel, stain.condition]).join(", ");
  const axes = isMean ? "some" : stain.unsure_of.replace("_", " and ");
  const doubt = stain.unsure_of && `${axes} orientation unsure`;
  const onclick = () => enlargePattern(dataset, stain.values, present([symbol, label, doubt]).join(", "), top);
  const figure = captioned(
    html("button", { class: "picture", "aria-label": `Enlarge ${label}`, onclick },
      patternPicture(dataset, stain.values, top)),
    isMean ? label : embryoLink(dataset, stain.embryo_id, label),
    doubt && [" ", html("span", { class: "flag" }, doubt)]);
  return withAttributes(figure, { class: doubt ? "unsure" : null });
}
