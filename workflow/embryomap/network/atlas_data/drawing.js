// Draw the network as SVG. `pointOf` gives a node's point in the picture, and `scale` is in pixels per layout unit.

import { svg } from "../../atlas/page_data/script/dom.js";
import { clamp, groupBy, mean } from "../../atlas/page_data/script/util.js";

const DENSE_EDGE_COUNT = 4000; // With more edges than this, they are drawn thinner.
const NAME_SIZE = 11;
const LETTER_WIDTH = 6.5; // This is about the mean width of a name's letters.

// The colours are those of network.pdf. Module 0 is no module.
export const moduleColour = ({ network }, module) => network.colours.modules[module];

const dotRadius = (node, scale) => clamp(scale / 3.6, 2, 6) * (node.hub ? 1.4 : 1);

// The chosen gene's edges are drawn again, in black, over the others.
export function drawEdges({ edges, nodes }, colours, pointOf, chosenGene) {
  function path(some, style) {
    const lines = some.map(({ a, b }) => `M${pointOf(nodes.get(a))}L${pointOf(nodes.get(b))}`);
    return svg("path", { d: lines.join(""), fill: "none", ...style });
  }
  const bySign = (some, positiveColour, style) => [
    path(some.filter((edge) => !edge.isNegative), { stroke: positiveColour, ...style }),
    path(some.filter((edge) => edge.isNegative), { stroke: colours.negative, "stroke-dasharray": "4 2", ...style }),
  ];
  const chosen = edges.filter(({ a, b }) => a === chosenGene || b === chosenGene);
  const width = edges.length > DENSE_EDGE_COUNT ? 0.4 : 0.9;
  return [
    bySign(edges, colours.positive, { "stroke-width": width, "stroke-opacity": chosen.length ? 0.3 : 0.7 }),
    bySign(chosen, "#000000", { "stroke-width": 1.5 }),
  ];
}

export function drawDot(node, [cx, cy], scale, { symbol, fill, isChosen, isHighlighted }) {
  return svg("circle", {
    cx, cy, r: dotRadius(node, scale) + (isChosen ? 2 : 0), "data-gene": node.gene,
    fill, opacity: isHighlighted ? 1 : 0.35,
    stroke: node.hub || isChosen ? "black" : "white", "stroke-width": node.hub ? 1.5 : 0.5,
  }, svg("title", {}, symbol));
}

// Name the nodes in the order given, and skip any name that would cover an earlier one.
export function drawNames(dataset, nodes, pointOf, scale) {
  const boxes = [];
  return nodes.map((node) => {
    const [x, y] = pointOf(node);
    const name = dataset.symbols[node.gene];
    const left = x + dotRadius(node, scale) + 3;
    const right = left + LETTER_WIDTH * name.length;
    if (boxes.some((box) => Math.abs(box.y - y) < NAME_SIZE && box.left < right && left < box.right)) return null;
    boxes.push({ left, right, y });
    return textWithHalo(name, [left, y + 4], { "font-size": NAME_SIZE, "font-style": "italic" });
  });
}

// Each module's number stands above its highest node.
export function drawModuleNumbers(nodes, pointOf) {
  const modules = groupBy(nodes.filter((node) => node.module), (node) => node.module);
  return [...modules].map(([module, members]) => {
    const [x, y] = pointOf({ x: mean(members.map((node) => node.x)), y: Math.min(...members.map((node) => node.y)) });
    return textWithHalo(module, [x, y - 6], { "font-size": 15, "font-weight": 700, "text-anchor": "middle" });
  });
}

// The halo is a text element of its own, because not every SVG editor knows paint-order.
function textWithHalo(text, [x, y], style) {
  return [
    svg("text", { x, y, ...style, stroke: "white", "stroke-width": 3, "stroke-linejoin": "round" }, text),
    svg("text", { x, y, ...style }, text),
  ];
}
