// The Genes tab: a list of all genes, and a page for the one that the address names as `gene`.

import { content, datasets, dot, patternsAboveTissue, records } from "./data.js";
import { button, captioned, card, controls, html, quiet, sideBySide, withAttributes } from "./dom.js";
import { patternPicture } from "./embryo.js";
import { geneNamed, geneSearch, unknownGene } from "./search.js";
import { specimens } from "./specimen.js";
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
  const otherNames = entry.names.filter((name) => name !== entry.symbol);
  const heading = [html("h2", {}, entry.symbol), quiet(otherNames.join(", "))];
  const unmapped = unmappedStains(dataset, entry);
  if (gene === undefined) {
    const stages = datasets.filter((other) => other.indexOfGene.has(entry.id));
    const absence = unmapped ? "No map" : "No stain";
    return [
      card(heading,
        html("p", { role: "alert" }, `${absence} at this stage (${dataset.title}).`),
        unmapped,
        stages.length > 0 && controls("It has maps in:", stages.map(datasetLink))),
      sections.map((section) => section.unmappedGeneCard?.(dataset, entry.id)),
    ];
  }
  return [
    card(heading, stagesSideBySide(dataset, entry)),
    sideBySide(
      [card(html("h3", {}, dataset.title), stainGallery(dataset, entry), unmapped), correlatedGeneCards(dataset, gene)],
      [curatedTermsCard(dataset, gene), sections.map((section) => section.geneCard?.(dataset, gene))]),
  ];
}

// Show the gene's mean pattern in each dataset that has it, from the youngest stage on.
function stagesSideBySide(current, { id }) {
  const stages = datasets.filter((dataset) => dataset.indexOfGene.has(id));
  if (stages.length < 2) return null;
  function figure(dataset) {
    const picture = patternPicture(dataset, dataset.meanOf(dataset.indexOfGene.get(id)));
    return captioned(picture, dataset === current ? html("strong", {}, dataset.title) : datasetLink(dataset));
  }
  return [
    html("div", { class: "gallery", id: "stages" }, stages.map(figure)),
    quiet("Its mean pattern ", content.control && `in ${content.control} `, "at each stage, each on its own scale."),
  ];
}

// List the gene's stains that gave no map, each with the reason, or return null if there are none.
function unmappedStains(dataset, { id }) {
  const hasMap = (row) => row.status === "ok" && (row.used_for ?? "everything") === "everything";
  const rows = specimens().flatMap((specimen) => specimen.rows)
    .filter((row) => row.gene === id && row.dataset === dataset.name && !hasMap(row));
  if (!rows.length) return null;
  const columns = [
    column("Embryo", "embryo_id", (row) => embryoLink(row.embryo_id)),
    { title: "Used for", value: (row) => (row.status === "ok" ? row.used_for : "nothing") },
    column("Why", "reason"),
  ];
  return [html("h4", {}, `${counted(rows.length, "stain")} without a map`), dataTable("unmapped", columns, rows, 4)];
}

function curatedTermsCard({ curated }, gene) {
  if (!curated.length) return null;
  function item({ source, names, genes }) {
    const { terms = [], more } = records(genes).find((row) => row.gene === gene) ?? {};
    const text = present([terms.map((term) => names[term]), more > 0 && `and ${counted(more, "commoner term")}`]);
    return html("li", {}, html("strong", {}, `${source}: `), text.join("; ") || "none");
  }
  return card(html("h3", {}, "Curated terms"), html("ul", { id: "curated" }, curated.map(item)));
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
  const unsure = stains.some((stain) => stain.unsure_of) ? "where marked" : "";
  return [
    html("div", { class: "gallery replicates" }, stains.map((stain) => stainFigure(dataset, symbol, stain, top))),
    quiet(orientationNote(dataset, unsure), " Darker is more. Choose a pattern to enlarge or download it."),
    mean && controls(button("Mean pattern", () => enlargePattern(dataset, mean, [symbol, content.control, "mean"]))),
  ];
}

// A large study shows means of stains, which belong to no one embryo.
function stainFigure(dataset, symbol, stain, top) {
  const isMean = !stain.embryo_id;
  const source = isMean ? `mean of ${counted(stain.n_images, "stain")}` : stain.embryo_id;
  const label = present([source, stain.channel, stain.condition]).join(", ");
  const axes = isMean ? "some" : stain.unsure_of.replace("_", " and ");
  const doubt = stain.unsure_of && `${axes} orientation unsure`;
  const onclick = () => enlargePattern(dataset, stain.values, [symbol, label, doubt], top);
  const figure = captioned(
    html("button", { class: "picture", "aria-label": `Enlarge ${label}`, onclick },
      patternPicture(dataset, stain.values, top)),
    isMean ? label : embryoLink(stain.embryo_id, label),
    doubt && [" ", html("span", { class: "flag" }, doubt)]);
  return withAttributes(figure, { class: doubt ? "unsure" : null });
}
