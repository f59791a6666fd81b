// Pieces that several views show.

// Each is (dataset, gene) => nodes, and becomes a card on a gene's page. `gene` counts in `dataset.genes`.
const GENE_SECTIONS = [];

// Shows `node` as large as the window allows. Escape or a click outside closes it.
function enlarge(node, title) {
  const onclick = ({ target }) => target === dialog && dialog.close();
  const heading = html("div", { class: "heading" }, html("h3", {}, title), button("Close", () => dialog.close()));
  const dialog = html("dialog", { class: "enlarged", "aria-label": title, onclick, onclose: () => dialog.remove() },
    html("div", {}, heading, node));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// Scrolls to the result of a choice if it is off screen. A view may call it while it draws: Back and a reload
// still return to where you were.
function reveal(node) {
  if (restoring) return node;
  queueMicrotask(() => {
    const { top, height } = node.getBoundingClientRect();
    const hidden = top < 0 || top + Math.min(height, innerHeight / 3) > innerHeight;
    if (hidden) node.scrollIntoView({ block: height < innerHeight / 2 ? "nearest" : "start" });
  });
  return node;
}

const geneLink = (dataset, gene) =>
  link(afresh({ view: "genes", dataset: dataset.name, gene: dataset.symbols[gene] }), dataset.symbols[gene]);

const geneColumns = (dataset) => [
  { title: "Gene", value: (row) => dataset.symbols[row.gene], show: (row) => geneLink(dataset, row.gene) },
  { title: "Pattern", show: (row) => patternPicture(dataset, dataset.mean(row.gene)) },
];

const captioned = (picture, ...caption) => html("figure", {}, picture, html("figcaption", {}, ...caption));

// A pattern, large and as SVG.
function enlargePattern(dataset, values, title, top) {
  const figure = patternFigure(dataset, values, title, top);
  const { low, high } = patternScale(values, top);
  const scale = quiet(`From ${formatted(low)} (light) to ${formatted(high)} (dark).`);
  return enlarge([figure, controls(svgButton("pattern", figure), scale)], title);
}

function orientationNote(dataset, unsure = dataset.unsure) {
  if (!dataset.placed) return "No positions were given, so locations lie in the matrix's order.";
  const doubt = unsure ? `, but unsure in ${unsure} image${unsure > 1 ? "s" : ""}` : "";
  return `Anterior is left and dorsal up${doubt}.`;
}

function meanOfGenes(dataset, genes) {
  const patterns = genes.map((gene) => dataset.mean(gene)).filter(Boolean);
  return patterns.length ? average(patterns) : null;
}
