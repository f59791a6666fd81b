// The network at one lambda: its edges, where its genes lie, and which part of it is in view.
// A node is {gene, module, hub, x, y}. In the layout's units, neighbours are about 1 apart.

import { records } from "../../atlas/page_data/script/data.js";
import { groupBy, highest } from "../../atlas/page_data/script/util.js";

export const GRAPH_ASPECT = 4 / 3;
const GOLDEN_ANGLE = 2.39996; // Turning by this angle each time spreads points evenly around a centre.

// Unpack one step of the sweep. It stores a negative edge's second gene as -1 - b.
export function networkAt(network, step) {
  const edges = step.a.map((a, index) => {
    const isNegative = step.b[index] < 0;
    return { a, b: isNegative ? -1 - step.b[index] : step.b[index], isNegative };
  });
  const links = groupBy(edges.flatMap(({ a, b }) => [[a, b], [b, a]]), ([gene]) => gene);
  const neighbours = (gene) => (links.get(gene) ?? []).map(([, other]) => other);
  const selectedNodes = records(network.genes);
  const nodes = placeNodes(selectedNodes, new Set(links.keys()), neighbours);
  // The selected network's nodes count too, so that the picture holds still while lambda rises.
  const wholeFrame = frameAround([...selectedNodes, ...nodes.values()]);
  return { lambda: step.lambda, edges, neighbours, nodes, wholeFrame };
}

// Return a Map from each linked gene to its node. Genes keep their positions in the selected network. A gene that is
// linked only at a lower lambda goes beside a neighbour or, if none has a position, on a ring around the rest.
function placeNodes(selectedNodes, linkedGenes, neighbours) {
  const nodes = new Map(selectedNodes.filter(({ gene }) => linkedGenes.has(gene)).map((node) => [node.gene, node]));

  function placeNear(gene, centre, distance) {
    const angle = nodes.size * GOLDEN_ANGLE;
    const [x, y] = [centre.x + distance * Math.cos(angle), centre.y + distance * Math.sin(angle)];
    nodes.set(gene, { gene, module: 0, x, y });
  }

  function placeAllReachedFrom(queue) {
    for (const gene of queue) {
      for (const other of neighbours(gene)) {
        if (nodes.has(other)) continue;
        placeNear(other, nodes.get(gene), 0.8 + (nodes.size % 5) / 4);
        queue.push(other);
      }
    }
  }

  placeAllReachedFrom([...nodes.keys()]);
  const ringRadius = highest(selectedNodes.map(({ x, y }) => Math.hypot(x, y))) + 3;
  for (const gene of linkedGenes) {
    if (nodes.has(gene)) continue;
    placeNear(gene, { x: 0, y: 0 }, ringRadius + (gene % 4));
    placeAllReachedFrom([gene]);
  }
  return nodes;
}

// A frame is the part of the layout that is in view: its centre (x, y) and its width, `span`.
export function frameAround(nodes, margin = 4) {
  if (!nodes.length) return { x: 0, y: 0, span: margin };
  const [xs, ys] = ["x", "y"].map((axis) => nodes.map((node) => node[axis]).sort((a, b) => a - b));
  const span = Math.max(xs.at(-1) - xs[0] + margin, GRAPH_ASPECT * (ys.at(-1) - ys[0] + margin));
  return { x: (xs[0] + xs.at(-1)) / 2, y: (ys[0] + ys.at(-1)) / 2, span };
}

// The address holds the frame under this key. Each dataset has its own, because each has its own layout.
export const frameKey = (dataset) => `zoom.${dataset.name}`;

export const frameText = ({ x, y, span }) => [x, y, span].map((value) => Number(value.toFixed(2))).join("_");

// Return the frame that `frameText` wrote, or null if the text is not one.
export function parseFrame(text = "") {
  const [x, y, span] = text.split("_").map(Number);
  return [x, y, span].every(Number.isFinite) && span > 0 ? { x, y, span } : null;
}
