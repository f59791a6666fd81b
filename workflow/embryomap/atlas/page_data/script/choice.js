// For views that list rows of a gene and a condition, and show the row that the address names.

import { html, notFound } from "./dom.js";
import { geneNamed } from "./search.js";
import { link, place } from "./state.js";
import { column } from "./table.js";
import { present } from "./util.js";
import { geneLink, reveal } from "./widgets.js";

// Return `show(row)` for the chosen row, or for the first if the address names none. `noun` is what a row is.
export function showChosenRow(rows, noun, show) {
  const id = place.gene && geneNamed(place.gene)?.id;
  const ofGene = rows.filter(({ gene, symbol }) => !place.gene || gene === id || symbol === place.gene);
  const row = ofGene.find(({ condition }) => !place.condition || condition === place.condition);
  const wanted = present([place.gene && `of "${place.gene}"`, place.condition && `in "${place.condition}"`]);
  const shown = row ? show(row) : notFound(`This dataset has no ${[noun, ...wanted].join(" ")}.`);
  return wanted.length ? reveal(shown) : shown;
}

// A column of genes whose links choose their row.
export function choiceColumn() {
  const choose = (row) => ({ gene: row.symbol, condition: row.condition });
  return column("Gene", "symbol", (row) => link(choose(row), row.symbol));
}

export function chosenRowHeading(dataset, row, ...more) {
  const gene = dataset.indexOfGene.get(row.gene);
  const name = gene === undefined ? row.symbol : geneLink(dataset, gene);
  return html("h2", {}, name, row.condition && ` in ${row.condition}`, more);
}
