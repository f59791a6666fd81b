// For views that list rows of a gene and a condition, and show the row that the address names.

import { content, records } from "./data.js";
import { html, notFound } from "./dom.js";
import { firstPages, link, place } from "./state.js";
import { column } from "./table.js";
import { present } from "./util.js";
import { geneLink, reveal } from "./widgets.js";

// The address may name the gene by its symbol, its id or another name. They are tried in that order.
function rowsOfChosenGene(rows) {
  const bySymbol = rows.filter((row) => row.symbol === place.gene);
  if (bySymbol.length) return bySymbol;
  const byId = rows.filter((row) => row.gene === place.gene);
  if (byId.length) return byId;
  const named = records(content.names).filter((name) => [name.given, name.annotation_id].includes(place.gene));
  return rows.filter((row) => named.some(({ gene }) => gene === row.gene));
}

// Return `show(row)` for the chosen row, or for the first if the address names none. `noun` is what a row is.
export function showChosenRow(rows, noun, show) {
  const ofGene = place.gene ? rowsOfChosenGene(rows) : rows;
  const row = ofGene.find(({ condition }) => !place.condition || condition === place.condition);
  const wanted = present([place.gene && `of "${place.gene}"`, place.condition && `in "${place.condition}"`]);
  const shown = row ? show(row) : notFound(`This dataset has no ${[noun, ...wanted].join(" ")}.`);
  return wanted.length ? reveal(shown) : shown;
}

// A column of genes whose links choose their row, and turn these tables back to their first page.
export function choiceColumn(...tables) {
  const choose = (row) => ({ gene: row.symbol, condition: row.condition ?? null, ...firstPages(...tables) });
  return column("Gene", "symbol", (row) => link(choose(row), row.symbol));
}

export function chosenRowHeading(dataset, row, ...more) {
  const gene = dataset.indexOfGene.get(row.gene);
  const name = gene === undefined ? row.symbol : geneLink(dataset, gene);
  return html("h2", {}, name, row.condition && ` in ${row.condition}`, more);
}
