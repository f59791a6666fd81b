// Pieces that several views show.

import { button, controls, html, quiet, svg, withAttributes } from "./dom.js";
import { figureName, svgButton } from "./download.js";
import { cellShapes, embryoSvg, patternPicture, patternScale } from "./embryo.js";
import { isRestoringScroll, link, withReset } from "./state.js";
import { counted, formatted, present } from "./util.js";

// Show `node` as large as the window allows. Escape, or a click outside it, closes it.
export function enlarge(node, title) {
  const heading = html("div", { class: "heading" }, html("h3", {}, title), button("Close", () => dialog.close()));
  const onclick = ({ target }) => {
    if (target === dialog) dialog.close();
  };
  const dialog = html("dialog", { class: "enlarged", "aria-label": title, onclick, onclose: () => dialog.remove() },
    html("div", {}, heading, node));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// Show a pattern large, with a button that saves it as SVG. `names` are its gene, and its embryo or condition.
export function enlargePattern(dataset, values, names, sharedTop) {
  const title = present([names, dataset.title]).join(", ");
  const { low, high, colourOf } = patternScale(values, sharedTop);
  const figure = embryoSvg(dataset, svg("title", {}, title), cellShapes(dataset, colourOf));
  const scale = `From ${formatted(low)} (light) to ${formatted(high)} (dark).`;
  const save = svgButton(figureName(dataset, names), figure, title, scale);
  enlarge([withAttributes(figure, { role: "img" }), controls(save, quiet(scale))], title);
}

// Scroll to the result of a choice if it is off screen, and return it. A view may call this while it draws,
// because the scrolling waits until the drawing is done. Back and a reload keep their own scroll position.
export function reveal(node) {
  if (isRestoringScroll) return node;
  queueMicrotask(() => {
    const { top, height } = node.getBoundingClientRect();
    const isOffScreen = top < 0 || top + Math.min(height, innerHeight / 3) > innerHeight;
    if (isOffScreen) node.scrollIntoView({ block: height < innerHeight / 2 ? "nearest" : "start" });
  });
  return node;
}

export const datasetLink = (dataset) => link({ dataset: dataset.name, scroll: null }, dataset.title);

export function geneLink(dataset, gene) {
  const symbol = dataset.symbols[gene];
  return link(withReset({ view: "genes", dataset: dataset.name, gene: symbol }), symbol);
}

// An embryo's card is under Quality.
export const embryoPlace = (embryo) => withReset({ view: "quality", embryo });

export function embryoLink(embryoId, text = embryoId) {
  return withAttributes(link(embryoPlace(embryoId), text), { title: "Open this embryo" });
}

// The columns of a gene's name and mean pattern, for rows that have a `gene`.
export const geneColumns = (dataset) => [
  { title: "Gene", value: (row) => dataset.symbols[row.gene], show: (row) => geneLink(dataset, row.gene) },
  { title: "Pattern", show: (row) => patternPicture(dataset, dataset.meanOf(row.gene)) },
];

// Say which way the embryos lie. `unsure` says where that is in doubt, and is by default of the whole dataset.
export function orientationNote(dataset, unsure = unsureEmbryos(dataset.unsureEmbryos)) {
  if (!dataset.hasPositions) return "No positions were given, so locations lie in the matrix's order.";
  const sides = ["dorsal", "ventral"].includes(dataset.view) ? "Anterior is left" : "Anterior is left and dorsal up";
  return unsure ? `${sides}, but unsure ${unsure}.` : `${sides}.`;
}

export const unsureEmbryos = (count) => (count ? `in ${counted(count, "embryo")}` : "");
