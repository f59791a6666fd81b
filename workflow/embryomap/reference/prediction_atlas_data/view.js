// The Predictions tab: anatomy terms that are predicted from patterns. The address holds the chosen `term`.
// A term is `offered` if it is predicted well enough. Only offered terms are given for genes.

import { content, records } from "../../atlas/page_data/script/data.js";
import { card, html, notFound, quiet, sideBySide } from "../../atlas/page_data/script/dom.js";
import { patternPicture } from "../../atlas/page_data/script/embryo.js";
import { link, place } from "../../atlas/page_data/script/state.js";
import { column, dataTable } from "../../atlas/page_data/script/table.js";
import { cached, counted, formatted, groupBy } from "../../atlas/page_data/script/util.js";
import { geneColumns, reveal } from "../../atlas/page_data/script/widgets.js";

export default { tab: "predictions", hasResults: (dataset) => Boolean(dataset.predicted), view, geneCard };

// The likely predictions, the most probable first. Each also has the columns of its term.
const predictions = cached(({ predicted }) => {
  const terms = records(predicted.terms);
  return records(predicted.likely).map((row) => ({ ...row, ...terms[row.term] }));
});
const predictionsByGene = cached((dataset) => groupBy(predictions(dataset), ({ gene }) => gene));
const hasColumn = (dataset, name) => dataset.predicted.likely.columns.includes(name);

// Return a gene's likely terms in a condition, or null if no prediction was made for that condition.
// Terms that were learnt in this run are predicted only for its control, and have no column of conditions.
export function likelyTerms(dataset, gene, condition) {
  if (!dataset.predicted) return null;
  const own = predictionsByGene(dataset).get(gene) ?? [];
  if (hasColumn(dataset, "condition")) return own.filter((row) => !row.condition || row.condition === condition);
  return !content.control || condition === content.control ? own : null;
}

// A term that is not offered has no genes to show, and stays plain text.
export function termLink(dataset, term) {
  const isOffered = records(dataset.predicted.terms).some((row) => row.term === term && row.offered);
  return isOffered ? link({ view: "predictions", dataset: dataset.name, term }, term) : term;
}

const termColumn = (dataset) => column("Term", "term", (row) => termLink(dataset, row.term));

function predictionColumns(dataset) {
  const curatedText = ({ curated }) => (curated === null ? "not annotated" : formatted(Boolean(curated)));
  return [
    hasColumn(dataset, "condition") && column("Condition", "condition"),
    column("Probability", "probability"),
    hasColumn(dataset, "curated") && { title: "Curated", value: curatedText },
  ];
}

function view(dataset) {
  const terms = records(dataset.predicted.terms).sort((a, b) => b.auc - a.auc);
  return [sideBySide(accuracyCard(dataset, terms), chosenTermCard(dataset, terms)), conflictCards(dataset)];
}

function accuracyCard(dataset, terms) {
  const columns = [termColumn(dataset), column("AUC", "auc"), column("Curated genes", "n_genes")];
  const offered = terms.filter((row) => row.offered);
  const withheld = terms.filter((row) => !row.offered);
  const isWithheldInUse = Object.keys(place).some((key) => key.startsWith("withheld."));
  return card(
    html("h2", {}, "Terms that can be predicted"),
    quiet(`${offered.length} of ${terms.length} terms, learnt from ${terms[0].learnt_from}. AUC is the chance that a `
      + "gene with the term scores above one without, for genes that the model has not seen: 0.5 is guessing."),
    dataTable("accuracy", columns, offered),
    withheld.length > 0 && html("details", { open: isWithheldInUse ? "" : null },
      html("summary", {}, `${withheld.length} terms are not offered`),
      quiet(`A term must be a body part, with an AUC of ${dataset.predicted.minAuc} or more, well over chance.`),
      dataTable("withheld", columns, withheld)));
}

// If the address names no term, the best one is shown.
function chosenTermCard(dataset, terms) {
  if (!place.term) {
    const best = terms.find(({ offered }) => offered);
    return best && termCard(dataset, best.term);
  }
  const chosen = terms.find(({ term }) => term === place.term);
  if (!chosen) return reveal(notFound(`This dataset has no predicted term "${place.term}".`));
  if (!chosen.offered) return reveal(notFound(`"${chosen.term}" is not offered, so it names no gene.`));
  return reveal(termCard(dataset, chosen.term));
}

function termCard(dataset, term) {
  const [nameColumn] = geneColumns(dataset);
  const pattern = { title: "Pattern", show: (row) => patternPicture(dataset, dataset.meanOf(row.gene, row.condition)) };
  const { terms, nextBest, minProbability } = dataset.predicted;
  const likely = predictions(dataset).filter((row) => row.term === term);
  const index = records(terms).findIndex((row) => row.term === term);
  const others = records(nextBest).filter((row) => row.term === index);
  return card(
    html("h3", {}, term),
    quiet(`A probability of ${minProbability} is reached by ${likely.length ? counted(likely.length, "gene") : "no gene"}.`,
      others.length > 0 && ` The list ends with the next best ${others.length}, which are candidates and no more.`),
    dataTable("likely", [nameColumn, pattern, predictionColumns(dataset)], [...likely, ...others], 8));
}

function conflictCards(dataset) {
  const conflicts = records(dataset.predicted.conflicts);
  if (!conflicts.length) return null;
  const columns = [geneColumns(dataset), termColumn(dataset), column("Probability", "probability")];
  const listing = (name, title, kind) => card(
    html("h3", {}, title),
    quiet("Worth a second look: the picture, the curation or the model may be wrong."),
    dataTable(name, columns, conflicts.filter(({ conflict }) => conflict === kind), 6));
  return sideBySide(
    listing("unsupported", "Curated, but not seen in the pictures", "curated, not seen"),
    listing("uncurated", "Seen in the pictures, but not curated", "seen, not curated"));
}

function geneCard(dataset, gene) {
  if (!dataset.predicted) return null;
  const rows = predictionsByGene(dataset).get(gene);
  const columns = [termColumn(dataset), predictionColumns(dataset), column("The term's AUC", "auc")];
  const conflicts = records(dataset.predicted.conflicts).filter((row) => row.gene === gene);
  return card(
    html("h3", {}, "Predicted anatomy terms"),
    rows
      ? dataTable("predicted", columns, rows, 6)
      : quiet(`None is predicted with a probability of ${dataset.predicted.minProbability} or more.`),
    html("ul", {}, conflicts.map((row) =>
      html("li", {}, termLink(dataset, row.term), `: ${row.conflict} (${formatted(row.probability)})`))));
}
