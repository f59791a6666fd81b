// Anatomy terms that are predicted from patterns. Only the offered ones are findings.

// Where the reference lends its terms, a conflict's term may not be among them.
function predictionLink(dataset, term) {
  const isOffered = records(dataset.predicted.terms).some((row) => row.term === term && row.offered);
  return isOffered ? link({ view: "predictions", dataset: dataset.name, term, ...firstPages("likely") }, term) : term;
}

const curatedText = ({ curated }) => (curated === null ? "not annotated" : formatted(Boolean(curated)));

// Terms that were learnt in this run are predicted for its control alone.
const predictsFor = ({ predicted }, condition) =>
  predicted.likely.columns.includes("condition") || !content.control || condition === content.control;

// The most probable first.
function likelyTerms({ predicted }) {
  const terms = records(predicted.terms);
  return (predicted.unpacked ??= records(predicted.likely).map((row) => ({ ...row, ...terms[row.term] })));
}

const likelyColumns = ({ predicted: { likely } }) => [
  likely.columns.includes("condition") && column("Condition", "condition"),
  column("Probability", "probability"),
  likely.columns.includes("curated") && { title: "Curated", value: curatedText },
].filter(Boolean);

function genesOfPrediction(dataset, term) {
  if (!term) return notFound(`This dataset has no predicted term "${place.term}".`);
  if (!term.offered) return notFound(`"${term.term}" is not offered, so it names no gene.`);
  const pattern = { title: "Pattern", show: (row) => patternPicture(dataset, dataset.mean(row.gene, row.condition)) };
  return card(
    html("h3", {}, term.term),
    quiet(`The genes with a probability of ${dataset.predicted.leastProbability} or more.`),
    dataTable("likely", [geneColumns(dataset)[0], pattern, ...likelyColumns(dataset)],
      likelyTerms(dataset).filter((row) => row.term === term.term), 8));
}

function accuracyCard(dataset, terms) {
  const columns = [
    column("Term", "term", (row) => predictionLink(dataset, row.term)),
    column("AUC", "auc"),
    column("Curated genes", "n_genes"),
  ];
  const [offered, others] = [true, false].map((wanted) => terms.filter((row) => Boolean(row.offered) === wanted));
  const isInUse = Object.keys(place).some((key) => key.startsWith("withheld."));
  return card(
    html("h2", {}, "Terms that can be predicted"),
    quiet(`${offered.length} of ${terms.length} terms, learnt from ${terms[0].learnt_from}. AUC is the chance that a ` +
      "gene with the term scores above one without, for genes that the model has not seen: 0.5 is guessing."),
    dataTable("accuracy", columns, offered),
    others.length > 0 && html("details", { open: isInUse ? "" : null },
      html("summary", {}, `${others.length} terms are not offered`),
      quiet(`A term must be a body part, with an AUC of ${dataset.predicted.leastAuc} or more, well over chance.`),
      dataTable("withheld", columns, others)));
}

function conflictCards(dataset) {
  const conflicts = records(dataset.predicted.conflicts);
  const term = column("Term", "term", (row) => predictionLink(dataset, row.term));
  const listing = (name, title, kind) => card(
    html("h3", {}, title),
    quiet("Worth a second look: the picture, the curation or the model may be wrong."),
    dataTable(name, [...geneColumns(dataset), term, column("Probability", "probability")],
      conflicts.filter(({ conflict }) => conflict === kind), 6));
  return conflicts.length > 0 && split(
    listing("unsupported", "Curated, but not seen in the pictures", "curated, not seen"),
    listing("uncurated", "Seen in the pictures, but not curated", "seen, not curated"));
}

function predictionsView(dataset) {
  if (!dataset.predicted) return card("No anatomy terms are predicted for this dataset.");
  const terms = records(dataset.predicted.terms).sort((a, b) => b.auc - a.auc);
  const chosen = terms.find(({ term, offered }) => (place.term ? term === place.term : offered));
  const genes = place.term ? reveal(genesOfPrediction(dataset, chosen)) : chosen && genesOfPrediction(dataset, chosen);
  return [split(accuracyCard(dataset, terms), genes), conflictCards(dataset)];
}

GENE_SECTIONS.push((dataset, gene) => {
  if (!dataset.predicted) return null;
  const rows = likelyTerms(dataset).filter((row) => row.gene === gene);
  const conflicts = records(dataset.predicted.conflicts).filter((row) => row.gene === gene);
  const term = column("Term", "term", (row) => predictionLink(dataset, row.term));
  return [
    html("h3", {}, "Predicted anatomy terms"),
    rows.length
      ? dataTable("predicted", [term, ...likelyColumns(dataset), column("The term's AUC", "auc")], rows, 6)
      : quiet(`None is predicted with a probability of ${dataset.predicted.leastProbability} or more.`),
    html("ul", {}, conflicts.map((row) =>
      html("li", {}, predictionLink(dataset, row.term), `: ${row.conflict} (${formatted(row.probability)})`))),
  ];
});

if (datasets.some(({ predicted }) => predicted)) VIEWS.predictions = predictionsView;
