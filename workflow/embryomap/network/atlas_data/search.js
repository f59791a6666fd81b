// Find a gene in the network.

const NODES_SUGGESTED = 8;

// Its place in the dataset, by its exact symbol, id or other name.
function nodeNamed(dataset, name) {
  return dataset.symbols.includes(name) ? dataset.symbols.indexOf(name) : dataset.position.get(geneNamed(name)?.gene);
}

const nodePlace = (dataset, gene) => ({
  view: "network", dataset: dataset.name, node: dataset.symbols[gene], module: null, ...firstPages("node-neighbours"),
});

// Only an exact name opens on Enter, since dl and Dl are different genes.
function nodeSearch(dataset, graph) {
  const matches = html("div", { class: "controls", id: "node-matches", role: "status", hidden: "" });
  const framed = (gene) => {
    const around = present([gene, ...graph.shown.neighbours(gene)].map((each) => graph.shown.nodes.get(each)));
    const zoom = around.length ? frameText(frameAround(around, GRAPH_ASPECT, 8)) : null;
    return { ...nodePlace(dataset, gene), [zoomKey(dataset)]: zoom };
  };
  const suggest = (query, verdict) => {
    const start = (gene) => dataset.symbols[gene].toLowerCase().indexOf(query.toLowerCase());
    const found = [...dataset.symbols.keys()].filter((gene) => query && start(gene) >= 0)
      .sort((a, b) => start(a) - start(b) || dataset.symbols[a].length - dataset.symbols[b].length);
    matches.hidden = !query;
    replace(matches, verdict ?? (!found.length && "No symbol matches."),
      found.slice(0, NODES_SUGGESTED).map((gene) => link(framed(gene), dataset.symbols[gene])),
      found.length > NODES_SUGGESTED && `and ${found.length - NODES_SUGGESTED} more`);
  };
  const onkeydown = ({ key, target }) => {
    const query = target.value.trim();
    if (key !== "Enter" || !query) return;
    const gene = nodeNamed(dataset, query);
    if (gene === undefined) suggest(query, `"${query}" is not in ${dataset.title}.`);
    else go(framed(gene));
  };
  const [label, oninput] = ["Find a gene", ({ target }) => suggest(target.value.trim())];
  const box = html("input", { type: "search", size: 12, placeholder: label, "aria-label": label, oninput, onkeydown });
  return { box, matches };
}
