// The domain map for each k, and the markers, terms and genes of the chosen domain.

const MARKER_KINDS = { All: null, "Transcription factors": "transcription_factor", "Unnamed (CG)": "unnamed" };
const LEADING_MARKERS = 10;

const domainPlace = (dataset, fit, domain) => ({
  view: "domains", dataset: dataset.name, k: fit.k, domain,
  ...noTerm("domain-terms"), ...firstPages("domain-markers", "domain-genes"),
});

const fitChoices = (dataset, current) => ["k", dataset.fitted.map((fit) => button(
  `${fit.k}${fit.suggested ? " (suggested)" : ""}`,
  () => go({ ...domainPlace(dataset, fit, null), ...firstPages("domains") }),
  fit === current))];

function domainsView(dataset) {
  if (!dataset.usualFit) return card(dataset.fits[0].reason);
  const fit = place.k ? dataset.fits.find(({ k }) => k === Number(place.k)) : dataset.usualFit;
  if (!fit || fit.reason) {
    const message = `${dataset.title} has no map with k = ${place.k}. ${fit?.reason ?? ""}`;
    return notFound(message, controls(fitChoices(dataset)));
  }
  const chosen = records(fit.clusters).find((row) => row.cluster === Number(place.domain));
  const details = chosen ? domainCard(dataset, fit, chosen) : notFound(`This map has no domain "${place.domain}".`);
  const map = mapCard(dataset, fit, chosen?.cluster);
  const [tiles, chance] = [tilesCard(dataset, fit), chanceCard(fit.chance, "domains with genes")];
  return place.domain
    ? [split([map, tiles, chance], reveal(details)), domainList(dataset, fit)]
    : [split(map, tiles), domainList(dataset, fit), chance];
}

const extent = (row, axis) =>
  (row[`${axis}_start`] === null ? null : `${row[`${axis}_start`]}–${row[`${axis}_end`]}%`);

function domainList(dataset, fit) {
  return card(html("h3", {}, "All domains"), dataTable("domains", [
    column("Domain", "cluster", (row) => link(domainPlace(dataset, fit, row.cluster), `Domain\u00a0${row.cluster}`)),
    column("Name", "name"),
    { title: "Along", value: (row) => extent(row, "ap") },
    { title: "Across", value: (row) => extent(row, "dv") },
    column("First markers", "markers"),
    column("Genes", "n_genes"),
    column("Stability", "stability"),
  ], records(fit.clusters)));
}

function domainCard(dataset, fit, domain) {
  const here = (table) => records(table).filter((row) => row.cluster === domain.cluster);
  const members = here(fit.members).sort((a, b) => b.weight - a.weight);
  const listed = (title, symbols) => symbols && quiet(`${title}: ${symbols}.`);
  return card(
    html("h2", {}, `Domain ${domain.cluster} of ${fit.k}`),
    html("p", {}, html("strong", {}, domain.name), domain.term && domain.position && `, ${domain.position}`),
    quiet(domainFacts(domain)),
    listed("First transcription factors", domain.transcription_factors),
    listed("First unnamed genes", domain.unnamed_genes),
    html("h3", {}, "Markers"),
    markerTable(dataset, here(fit.markers), members),
    html("h3", {}, "Terms of the genes assigned here"),
    termTable(dataset, "domain-terms", fit.terms, domain.cluster),
    html("h3", {}, "Genes assigned here"),
    dataTable("domain-genes",
      [...geneColumns(dataset), column("Weight", "weight"), column("Images here", "images")], members, 6));
}

const domainFacts = (domain) => [
  extent(domain, "ap") && `${extent(domain, "ap")} along the embryo, ${extent(domain, "dv")} across it. `,
  `${counted(domain.n_locations, "location")}, ${counted(domain.n_genes, "gene")}. `,
  domain.term && `Named for "${domain.term}" (overlap ${formatted(domain.term_overlap)}). `,
  domain.stability !== null &&
    `Stability ${formatted(domain.stability)}: its mean overlap with its counterpart in each restart.`,
];

function markerTable(dataset, markers, members) {
  const assigned = new Map(members.map((row) => [row.gene, row.images]));
  const knowsFactors = markers.some((row) => row.transcription_factor !== null);
  const columns = present([
    column("Rank", "rank"),
    geneColumns(dataset),
    column("Score", "score"),
    knowsFactors && { title: "TF", value: (row) => (row.transcription_factor ? "yes" : null) },
    { title: "Images here", value: (row) => `${assigned.get(row.gene) ?? 0} of ${row.n_images}` },
  ]);
  const kinds = Object.entries(MARKER_KINDS).filter(([, key]) => knowsFactors || key !== "transcription_factor");
  const table = html("div");

  function draw() {
    const restoreFocus = focusKeeper();
    const [, shown] = kinds.find(([, key]) => key === place.markers) ?? kinds[0];
    const choose = (key) => {
      remember({ markers: key, ...firstPages("domain-markers") });
      draw();
    };
    replace(table,
      controls(kinds.map(([title, key]) => button(title, () => choose(key), key === shown))),
      dataTable("domain-markers", columns, markers.filter((row) => !shown || row[shown]), 6));
    restoreFocus();
  }

  draw();
  return [
    quiet(
      markers.length === dataset.markersListed ? `The ${markers.length} best genes` : "Genes",
      " by the correlation of their mean pattern with the domain, wherever their images were assigned."),
    table,
  ];
}

function geneDomains(dataset, gene) {
  const item = (fit) => {
    const own = (table) => records(table).filter((row) => row.gene === gene);
    const names = new Map(records(fit.clusters).map((row) => [row.cluster, row.name]));
    const named = ({ cluster }) =>
      link({ ...domainPlace(dataset, fit, cluster), scroll: null }, `domain ${cluster}, ${names.get(cluster)}`);
    const joined = (rows, show) => rows.map((row, n) => [n > 0 && "; ", show(row)]);
    const members = own(fit.members);
    const marked = own(fit.markers).filter((row) => row.rank <= LEADING_MARKERS).sort((a, b) => b.score - a.score);
    return html("li", {}, `k = ${fit.k}: in `, members.length ? joined(members, named) : "no domain",
      marked.length > 0 && quiet(`Among the first ${LEADING_MARKERS} markers of `, joined(marked, named), "."));
  };
  return dataset.usualFit && [html("h3", {}, `Domains: ${dataset.title}`), html("ul", {}, dataset.fitted.map(item))];
}

VIEWS.domains = domainsView;
GENE_SECTIONS.push(geneDomains);
