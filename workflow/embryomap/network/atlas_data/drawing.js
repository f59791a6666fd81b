// The network as SVG. `at` gives a node's point in the picture, and `scale` the pixels between neighbours.

const MODULE_COLOURS = [
  "#332288", "#E69F00", "#117733", "#CC3311", "#56B4E9", "#AA4499", "#999933", "#44CCAA",
  "#FF99BB", "#774411", "#0066DD", "#EEDD22", "#770033", "#99DD55", "#AA88EE", "#005566",
];
const moduleColour = (module) => (module ? MODULE_COLOURS[(module - 1) % MODULE_COLOURS.length] : "#B5B5B5");
const NAMED_FROM_SCALE = 26;

const dotRadius = (node, scale) => Math.min(Math.max(scale / 3.6, 2), 6) * (node.hub ? 1.4 : 1);

function drawEdges({ edges, nodes }, at, gene) {
  const lines = (some, style) => svg("path", {
    d: some.map(({ a, b }) => `M${at(nodes.get(a))}L${at(nodes.get(b))}`).join(""), fill: "none", ...style,
  });
  const bySign = (some, stroke, style) => [
    lines(some.filter((edge) => !edge.negative), { stroke, ...style }),
    lines(some.filter((edge) => edge.negative), { stroke: "#D55E00", "stroke-dasharray": "4 2", ...style }),
  ];
  const own = edges.filter(({ a, b }) => a === gene || b === gene);
  const width = edges.length > 4000 ? 0.4 : 0.9;
  return [
    bySign(edges, "#55556a", { "stroke-width": width, "stroke-opacity": own.length ? 0.3 : 0.7 }),
    bySign(own, "#000000", { "stroke-width": 1.5 }),
  ];
}

const drawDots = (dataset, nodes, at, scale, isLit, gene) => nodes.map((node) => {
  const [[cx, cy], chosen] = [at(node), node.gene === gene];
  return svg("circle", {
    cx, cy, r: dotRadius(node, scale) + 2 * chosen, fill: moduleColour(node.module), opacity: isLit(node) ? 1 : 0.35,
    stroke: node.hub || chosen ? "black" : "white", "stroke-width": node.hub ? 1.5 : 0.5, "data-gene": node.gene,
  }, svg("title", {}, dataset.symbols[node.gene]));
});

// The halo is a text of its own, since not every editor of SVG knows paint-order.
const haloed = (text, [x, y], style) => [
  svg("text", { x, y, ...style, stroke: "white", "stroke-width": 3, "stroke-linejoin": "round" }, text),
  svg("text", { x, y, ...style }, text),
];

// In the order given, and without those that would cover an earlier one.
function drawNames(dataset, nodes, at, scale) {
  const taken = [];
  return nodes.map((node) => {
    const [[x, y], name] = [at(node), dataset.symbols[node.gene]];
    const left = x + dotRadius(node, scale) + 3;
    const right = left + 6.5 * name.length;
    if (taken.some((box) => Math.abs(box.y - y) < 11 && box.left < right && left < box.right)) return null;
    taken.push({ left, right, y });
    return haloed(name, [left, y + 4], { "font-size": 11, "font-style": "italic" });
  });
}

const drawModuleNumbers = (nodes, at) => [...groupBy(nodes, (node) => node.module)].map(([module, members]) => {
  const x = members.reduce((sum, node) => sum + node.x, 0) / members.length;
  const [left, top] = at({ x, y: Math.min(...members.map((node) => node.y)) });
  const style = { "font-size": 15, "font-weight": 700, "text-anchor": "middle" };
  return module > 0 && haloed(module, [left, top - 6], style);
});
