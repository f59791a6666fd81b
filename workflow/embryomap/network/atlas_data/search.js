// Find a gene in the network.

import { html, setChildren } from "../../atlas/page_data/script/dom.js";
import { geneInDataset, genesLike } from "../../atlas/page_data/script/search.js";
import { go, link } from "../../atlas/page_data/script/state.js";
import { present } from "../../atlas/page_data/script/util.js";
import { frameAround, frameKey, frameText } from "./layout.js";

const MAX_SUGGESTIONS = 8;
const FRAME_MARGIN = 8; // A found gene is shown with its neighbours, and with this much of the layout around them.

export const nodePlace = (dataset, gene) => ({ view: "network", dataset: dataset.name, node: dataset.symbols[gene], module: null });

// Return the search box, and the element that lists its matches.
export function nodeSearch(dataset, graph) {
  const { symbols } = dataset;
  const matches = html("div", { class: "controls", id: "node-matches", role: "status", hidden: "" });

  function zoomedTo(gene) {
    const nodes = present([gene, ...graph.shown.neighbours(gene)].map((each) => graph.shown.nodes.get(each)));
    const frame = nodes.length ? frameText(frameAround(nodes, FRAME_MARGIN)) : null;
    return { ...nodePlace(dataset, gene), [frameKey(dataset)]: frame };
  }

  function suggest(query, message) {
    const found = query ? present(genesLike(query).map(({ id }) => dataset.indexOfGene.get(id))) : [];
    matches.hidden = !query;
    setChildren(matches,
      message ?? (found.length ? null : "No name here contains that."),
      found.slice(0, MAX_SUGGESTIONS).map((gene) => link(zoomedTo(gene), symbols[gene])),
      found.length > MAX_SUGGESTIONS && `and ${found.length - MAX_SUGGESTIONS} more`);
  }

  // Enter opens only an exact name, because dl and Dl are different genes.
  function onkeydown({ key, target }) {
    const query = target.value.trim();
    if (key !== "Enter" || !query) return;
    const gene = geneInDataset(dataset, query);
    if (gene === undefined) suggest(query, `"${query}" is not in ${dataset.title}.`);
    else go(zoomedTo(gene));
  }

  const label = "Find a gene";
  const oninput = ({ target }) => suggest(target.value.trim());
  const box = html("input", { type: "search", size: 12, placeholder: label, "aria-label": label, oninput, onkeydown });
  return { box, matches };
}
