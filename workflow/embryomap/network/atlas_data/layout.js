// The network at one lambda: its edges, and where its genes lie.

const GOLDEN_ANGLE = 2.39996;

function networkAt(network, step) {
  const edges = step.a.map((a, n) => ({ a, b: Math.max(step.b[n], -1 - step.b[n]), negative: step.b[n] < 0 }));
  const links = groupBy(edges.flatMap(({ a, b }) => [[a, b], [b, a]]), ([gene]) => gene);
  const neighbours = (gene) => links.get(gene)?.map(([, other]) => other) ?? [];
  const selected = records(network.genes);
  const nodes = placeNodes(selected, links);
  return { lambda: step.lambda, edges, neighbours, nodes, everywhere: [...selected, ...nodes.values()] };
}

// Genes keep their places in the selected network. One that is linked only at a lower lambda
// goes beside a neighbour or, with none placed, on a spiral outside.
function placeNodes(selected, links) {
  const nodes = new Map(selected.filter(({ gene }) => links.has(gene)).map((node) => [node.gene, node]));
  const rim = highest(selected.map(({ x, y }) => Math.hypot(x, y))) + 3;
  const put = (gene, from, distance) => {
    const angle = nodes.size * GOLDEN_ANGLE;
    const [x, y] = [from.x + distance * Math.cos(angle), from.y + distance * Math.sin(angle)];
    nodes.set(gene, { gene, module: 0, x, y });
  };
  const spread = (queue) => {
    for (const gene of queue) {
      for (const [, other] of links.get(gene)) {
        if (nodes.has(other)) continue;
        put(other, nodes.get(gene), 0.8 + (nodes.size % 5) / 4);
        queue.push(other);
      }
    }
  };
  spread([...nodes.keys()]);
  for (const gene of links.keys()) {
    if (nodes.has(gene)) continue;
    put(gene, { x: 0, y: 0 }, rim + (gene % 4));
    spread([gene]);
  }
  return nodes;
}

// A frame is the centre and the width of what is shown, in the layout's units.
function frameAround(nodes, aspect, margin = 4) {
  if (!nodes.length) return { x: 0, y: 0, span: margin };
  const [xs, ys] = ["x", "y"].map((axis) => nodes.map((node) => node[axis]).sort((a, b) => a - b));
  const span = Math.max(xs.at(-1) - xs[0] + margin, aspect * (ys.at(-1) - ys[0] + margin));
  return { x: (xs[0] + xs.at(-1)) / 2, y: (ys[0] + ys.at(-1)) / 2, span };
}

const frameText = ({ x, y, span }) => [x, y, span].map((value) => Number(value.toFixed(2))).join("_");

function parseFrame(text = "") {
  const [x, y, span] = text.split("_").map(Number);
  return [x, y, span].every(Number.isFinite) && span > 0 ? { x, y, span } : null;
}
