// The network's genes, modules and hubs. `shown` is the network at the chosen lambda; modules, hubs,
// partial correlations and places exist for the selected one alone, and say so.

const atSelected = (dataset) => `at lambda ${dataset.network.lambda}`;

const modulePlace = (dataset, module) => ({
  view: "network", dataset: dataset.name, module, node: null, ...noTerm("module-terms"), ...firstPages("module-genes"),
});

const moduleLink = (dataset, module) => link(modulePlace(dataset, module), `Module ${module}`);

const modulePattern = (dataset, members) =>
  patternPicture(dataset, meanOfGenes(dataset, members.map((node) => node.gene)));

function nodeTable(dataset, shown, name, genes) {
  const { lambda } = dataset.network;
  const selected = new Map(records(dataset.network.genes).map((node) => [node.gene, node]));
  const wholeGraph = { [zoomKey(dataset)]: null, scroll: null };
  const rows = genes.map((gene) => ({ gene, degree: 0, ...selected.get(gene), now: shown.neighbours(gene).length }));
  return dataTable(name, present([
    geneColumns(dataset),
    column(`Degree at ${shown.lambda}`, "now"),
    shown.lambda !== lambda && column(`Degree at ${lambda}`, "degree"),
    { title: `Module at ${lambda}`, value: (row) => row.module || null },
    { title: "Graph", show: (row) => link({ ...nodePlace(dataset, row.gene), ...wholeGraph }, "Show") },
  ]), rows.sort((a, b) => b.now - a.now), 6);
}

function nodeStanding(dataset, gene, extra = {}) {
  const { hub, module } = records(dataset.network.genes).find((node) => node.gene === gene) ?? {};
  const where = module ? link({ ...modulePlace(dataset, module), ...extra }, `module ${module}`) : "no module";
  return [hub ? "A hub, in " : "In ", where, ` ${atSelected(dataset)}.`];
}

const nodeDegree = (dataset, shown, gene) =>
  [geneLink(dataset, gene), ` has ${counted(shown.neighbours(gene).length, "edge")} at lambda ${shown.lambda}.`];

function nodeCard(dataset, shown, gene) {
  const neighbours = shown.neighbours(gene);
  return card(
    html("h2", {}, dataset.symbols[gene]),
    html("div", { class: "gallery large" }, captioned(patternPicture(dataset, dataset.mean(gene)), "Mean pattern")),
    html("p", {}, nodeDegree(dataset, shown, gene), " ", nodeStanding(dataset, gene)),
    neighbours.length > 0 && nodeTable(dataset, shown, "node-neighbours", neighbours));
}

const moduleCard = (dataset, shown, module, members) => card(
  html("h2", {}, `Module ${module} ${atSelected(dataset)}`),
  html("div", { class: "gallery large" }, captioned(modulePattern(dataset, members), "Mean pattern")),
  termTable(dataset, "module-terms", dataset.network.terms, module),
  html("h3", {}, "Genes"),
  nodeTable(dataset, shown, "module-genes", members.map((node) => node.gene)));

function modulesCard(dataset, modules) {
  const best = groupBy(records(dataset.network.terms).filter((term) => term.significant), (term) => term.cluster);
  const tile = ([module, members]) => captioned(
    modulePattern(dataset, members),
    html("span", { style: `color: ${moduleColour(module)}` }, "● "),
    moduleLink(dataset, module),
    ` (${members.length} genes)`,
    quiet(best.get(module)?.[0].name));
  return card(
    html("h3", {}, `Modules ${atSelected(dataset)}`),
    modules.size ? html("div", { class: "gallery" }, [...modules].map(tile)) : quiet("There are none."));
}

function hubsCard(dataset, shown) {
  const { genes, hubTerms } = dataset.network;
  return card(
    html("h3", {}, `Hubs ${atSelected(dataset)}`),
    nodeTable(dataset, shown, "hubs", records(genes).filter((node) => node.hub).map((node) => node.gene)),
    hubTerms && termTable(dataset, "hub-terms", hubTerms, "hubs"));
}

function placesCard(dataset) {
  const rows = records(dataset.network.places);
  const top = highest(rows.flatMap(Object.values));
  const shade = (share) => stainColour(Math.sqrt(share / top));
  const figure = (title, key) => {
    const map = unnumberedMap(dataset, rows.map(() => 1), (cell) => shade(rows[cell][key]));
    return captioned(map, title, " ", svgButton(key, map));
  };
  return top > 0 && card(
    html("h3", {}, `Where the edges lie ${atSelected(dataset)}`),
    html("div", { class: "map-pair", id: "edge-places" },
      figure("Positive edges", "share_of_edges"), figure("All genes' patterns", "share_of_genes")),
    quiet(
      "An edge lies where both of its genes are expressed. Both maps give each location's share, ",
      `on a square-root scale from 0 (white) to ${formatted(100 * top)}% (darkest). `, orientationNote(dataset)));
}

function geneNeighbours(dataset, gene) {
  if (dataset.network.reason) return null;
  const edges = records(dataset.network.edges).filter(({ a, b }) => a === gene || b === gene)
    .map((edge) => ({ ...edge, gene: edge.a + edge.b - gene }))
    .sort((a, b) => b.partial_correlation - a.partial_correlation);
  const columns = [column("Partial correlation", "partial_correlation"), column("Support", "support")];
  return [
    html("h3", {}, `Network: ${dataset.title}`),
    edges.length === 0 ? quiet(`It has no edge ${atSelected(dataset)}.`) : [
      html("p", {}, nodeStanding(dataset, gene, { scroll: null }), " ",
        link({ ...nodePlace(dataset, gene), scroll: null }, "Show it in the network"), ". Its neighbours:"),
      dataTable("neighbours", [...geneColumns(dataset), ...columns], edges, 5),
    ],
  ];
}

GENE_SECTIONS.push(geneNeighbours);
