// Find a gene by any of its names. Every search box and address goes through here.
// An entry of the index is {id, symbol, names}.

import { content, records } from "./data.js";
import { card, controls, html, notFound, quiet, setChildren } from "./dom.js";
import { go, link, place, remember, withReset } from "./state.js";
import { cached, distinct, groupBy } from "./util.js";

const MAX_SUGGESTIONS = 30;
const IDENTIFIER = /^(CG|CR|FBgn)\d+$/i;

const geneIndex = cached(() =>
  [...groupBy(records(content.names), (row) => row.gene)].map(([id, rows]) => ({
    id,
    symbol: rows[0].symbol,
    names: distinct(rows.flatMap((row) => [row.symbol, row.given, row.annotation_id, row.gene])).filter(Boolean),
  })));

// Return the one gene that has exactly this name, or null. Case matters, because dl and Dl are different genes.
// Only identifiers, such as CG2328, may be typed in any case.
export function geneNamed(query) {
  const isSame = (name) => (IDENTIFIER.test(query) ? name.toLowerCase() === query.toLowerCase() : name === query);
  const bySymbol = geneIndex().filter(({ symbol }) => symbol === query);
  const found = bySymbol.length ? bySymbol : geneIndex().filter(({ names }) => names.some(isSame));
  return found.length === 1 ? found[0] : null;
}

// Return the index in a dataset of the gene that has exactly this name, or undefined.
export function geneInDataset(dataset, name) {
  const gene = dataset.indexOfGene.get(geneNamed(name)?.id) ?? dataset.symbols.indexOf(name);
  return gene < 0 ? undefined : gene;
}

// A gene goes by its symbol, unless another gene has the same one.
const uniqueName = (entry) => (geneNamed(entry.symbol) === entry ? entry.symbol : entry.id);
const genePlace = (name) => withReset({ view: "genes", gene: name });

// Return the genes with a name that contains the query, the closest matches first.
export function genesLike(query) {
  const lowerCase = query.toLowerCase();
  const tests = [
    (name) => name === query,
    (name) => name.toLowerCase() === lowerCase,
    (name) => name.toLowerCase().startsWith(lowerCase),
    (name) => name.toLowerCase().includes(lowerCase),
  ];
  return distinct(tests.flatMap((test) => geneIndex().filter(({ names }) => names.some(test))));
}

function suggestions(query) {
  const found = genesLike(query);
  if (!found.length) return quiet("No name here contains that.");
  const names = found.slice(0, MAX_SUGGESTIONS).map(uniqueName);
  const more = found.length - names.length;
  return [names.map((name) => link(genePlace(name), name)), more > 0 && quiet(`and ${more} more`)];
}

// Say why a name opens no gene, and offer similar names.
export function unknownGene(query) {
  const [closest] = genesLike(query);
  let message = `Not in this atlas: "${query}".`;
  if (closest?.names.includes(query)) {
    message = `Several genes are called "${query}".`;
  } else if (closest?.names.some((name) => name.toLowerCase() === query.toLowerCase())) {
    message += " Case matters in a gene's name.";
  }
  return notFound(message, controls(closest && "Similar names:", suggestions(query)));
}

export function geneSearch() {
  const matches = html("div", { class: "controls", id: "matches" });
  const placeholder = "Symbol, CG number or FBgn";
  const input = html("input", {
    type: "search", class: "search", placeholder, "aria-label": placeholder, value: place.search, oninput,
    autocapitalize: "none", autocomplete: "off", spellcheck: "false",
  });

  function suggest() {
    const query = input.value.trim();
    setChildren(matches, query && suggestions(query));
  }

  function oninput() {
    remember({ search: input.value });
    suggest();
  }

  function onsubmit(event) {
    event.preventDefault();
    const query = input.value.trim();
    const entry = geneNamed(query);
    go(genePlace(entry ? uniqueName(entry) : query));
  }

  suggest();
  return card(html("form", { role: "search", onsubmit }, input), matches);
}
