// Find a gene by any of its names.

const MOST_SUGGESTIONS = 30;
const IDENTIFIER = /^(CG|CR|FBgn)\d+$/i;

const geneIndex = once(() =>
  [...groupBy(records(content.names), (row) => row.gene)].map(([gene, rows]) => ({
    gene,
    symbol: rows[0].symbol,
    names: [...new Set(rows.flatMap((row) => [row.symbol, row.given, row.annotation_id, row.gene]))].filter(Boolean),
  })));

// The one gene of exactly this name, if any. Case matters, since dl and Dl are different genes, except in ids.
function geneNamed(query) {
  const isSame = (name) => (IDENTIFIER.test(query) ? name.toLowerCase() === query.toLowerCase() : name === query);
  const bySymbol = geneIndex().filter(({ symbol }) => symbol === query);
  const found = bySymbol.length ? bySymbol : geneIndex().filter(({ names }) => names.some(isSame));
  return found.length === 1 ? found[0] : null;
}

// Its symbol, unless another gene shares that.
const nameInAddress = (entry) => (geneNamed(entry.symbol) === entry ? entry.symbol : entry.gene);
const genePlace = (gene) => afresh({ view: "genes", gene });

// The closest first.
function similarNames(query) {
  const lower = query.toLowerCase();
  const tests = [
    (name) => name === query,
    (name) => name.toLowerCase() === lower,
    (name) => name.toLowerCase().startsWith(lower),
    (name) => name.toLowerCase().includes(lower),
  ];
  return [...new Set(tests.flatMap((test) => geneIndex().filter(({ names }) => names.some(test))))];
}

function suggestions(query) {
  const found = similarNames(query);
  const names = found.slice(0, MOST_SUGGESTIONS).map(nameInAddress);
  const rest = found.length - names.length;
  if (!found.length) return quiet("No name here contains that.");
  return [names.map((name) => link(genePlace(name), name)), rest > 0 && quiet(`and ${rest} more`)];
}

function unknownGene(query) {
  const found = similarNames(query);
  const isShared = found[0]?.names.includes(query);
  const differsInCase = found[0]?.names.some((name) => name.toLowerCase() === query.toLowerCase());
  const absent = `Not in this atlas: "${query}".${differsInCase ? " Case matters in a gene's name." : ""}`;
  return notFound(isShared ? `Several genes are called "${query}".` : absent,
    controls(found.length > 0 && "Similar names:", suggestions(query)));
}

function geneSearch() {
  const matches = html("div", { class: "controls", id: "matches" });
  const suggest = () => replace(matches, place.search?.trim() && suggestions(place.search.trim()));
  const oninput = ({ target }) => {
    remember({ search: target.value });
    suggest();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const query = input.value.trim();
    go(genePlace(geneNamed(query) ? nameInAddress(geneNamed(query)) : query));
  };
  const placeholder = "Symbol, CG number or FBgn";
  const input = html("input", {
    type: "search", class: "search", placeholder, "aria-label": placeholder, value: place.search, oninput,
    autocapitalize: "none", autocomplete: "off", spellcheck: "false",
  });
  suggest();
  return card(html("form", { role: "search", onsubmit }, input), matches);
}
