// The Domains tab: the map at each k, and the markers, terms and genes of the chosen domain.
// The address holds `k`, `domain`, the map's `shade`, and the kind of `markers`. A fit is the result of one k.

import { records } from "../../atlas/page_data/script/data.js";
import {
  button, captioned, card, controls, html, notFound, quiet, saveFocus, setChildren, sideBySide, withAttributes,
} from "../../atlas/page_data/script/dom.js";
import { figureName, svgButton } from "../../atlas/page_data/script/download.js";
import { patternPicture } from "../../atlas/page_data/script/embryo.js";
import { go, link, place, remember } from "../../atlas/page_data/script/state.js";
import { column, dataTable } from "../../atlas/page_data/script/table.js";
import { asPercent, counted, formatted, groupBy, present } from "../../atlas/page_data/script/util.js";
import { geneColumns, geneLink, orientationNote, reveal } from "../../atlas/page_data/script/widgets.js";
import { chanceCard, resetTerms, termTable } from "../../enrichment/atlas_data/terms.js";
import { clickableMap, numberedMap, territoryMap, tilesCard } from "./map.js";

const TOP_MARKERS = 10; // A gene's page names the domains in which it ranks this high as a marker.

export default { tab: "domains", hasResults: (dataset) => Boolean(dataset.fits), view, geneCard, preview };

// A k that could not be fitted has a reason in place of a map.
const fitsWithMaps = (dataset) => (dataset.fits ?? []).filter((fit) => !fit.reason);
const defaultFit = (dataset) => fitsWithMaps(dataset).find((fit) => fit.suggested) ?? fitsWithMaps(dataset).at(-1);

const domainPlace = (dataset, fit, domain) =>
  ({ view: "domains", dataset: dataset.name, k: fit.k, domain, markers: null, ...resetTerms("domain-terms") });

function view(dataset) {
  if (!defaultFit(dataset)) return card(dataset.fits[0].reason);
  const fit = place.k ? dataset.fits.find(({ k }) => k === Number(place.k)) : defaultFit(dataset);
  if (!fit || fit.reason) {
    const message = `${dataset.title} has no map with k = ${place.k}. ${fit?.reason ?? ""}`;
    return notFound(message, controls(choicesOfK(dataset)));
  }
  const chosen = records(fit.clusters).find((row) => row.cluster === Number(place.domain));
  const map = mapCard(dataset, fit, chosen?.cluster);
  const tiles = tilesCard(dataset, fit);
  const chance = chanceCard(fit.chance, "domains with genes");
  if (!place.domain) return [sideBySide(map, tiles), domainList(dataset, fit), chance];
  const details = chosen ? domainCard(dataset, fit, chosen) : notFound(`This map has no domain "${place.domain}".`);
  return [sideBySide([map, tiles, chance], reveal(details)), domainList(dataset, fit)];
}

function choicesOfK(dataset, currentFit) {
  const choose = (fit) => go(domainPlace(dataset, fit, null));
  const title = (fit) => (fit.suggested ? `${fit.k} (suggested)` : String(fit.k));
  return ["k", fitsWithMaps(dataset).map((fit) => button(title(fit), () => choose(fit), fit === currentFit))];
}

function mapCard(dataset, fit, chosen) {
  const figure = html("div");
  const onChoose = (domain) => go(domainPlace(dataset, fit, domain));
  const stabilityButton = button("Stability", () => {
    remember({ shade: place.shade === "stability" ? null : "stability" });
    draw();
  });

  function draw() {
    const showsStability = place.shade === "stability";
    const map = clickableMap(dataset, fit, { chosen, onChoose, showsStability });
    const stabilityNote = showsStability ? " Orange marks where restarts disagree." : "";
    const help = html("span", { class: "quiet" },
      orientationNote(dataset), " Click a domain, or use the arrows and Enter.", stabilityNote);
    stabilityButton.setAttribute("aria-pressed", showsStability);
    const name = figureName(dataset, "domains", `k${fit.k}`, showsStability && "stability");
    const key = records(fit.clusters).map((domain) => `${domain.cluster}: ${domain.name}`).join("; ");
    const save = svgButton(name, map, `${dataset.title}: domains at k = ${fit.k}. ${orientationNote(dataset)}${stabilityNote}`, key);
    setChildren(figure, map, controls(save, help));
  }

  draw();
  const hasStability = records(fit.clusters)[0].stability !== null;
  return card(controls(choicesOfK(dataset, fit), hasStability && stabilityButton), figure);
}

// Return a domain's range along the axis "ap" or "dv", or null if the locations have no positions.
function extent(domain, axis) {
  const [start, end] = [domain[`${axis}_start`], domain[`${axis}_end`]];
  return start === null ? null : `${start}–${end}%`;
}

function domainList(dataset, fit) {
  const columns = [
    column("Domain", "cluster", (row) => link(domainPlace(dataset, fit, row.cluster), `Domain\u00a0${row.cluster}`)),
    column("Name", "name"),
    { title: "Along", value: (row) => extent(row, "ap") },
    { title: "Across", value: (row) => extent(row, "dv") },
    column("First markers", "markers"),
    column("Genes", "n_genes"),
    column("Stability", "stability"),
  ];
  return card(html("h3", {}, "All domains"), dataTable("domains", columns, records(fit.clusters)));
}

function domainCard(dataset, fit, domain) {
  const rowsOfDomain = (table) => records(table).filter((row) => row.cluster === domain.cluster);
  const members = rowsOfDomain(fit.members).sort((a, b) => b.weight - a.weight);
  const memberColumns = [geneColumns(dataset), column("Weight", "weight"), column("Stains here", "stains")];
  return card(
    html("h2", {}, `Domain ${domain.cluster} of ${fit.k}`),
    html("p", {}, html("strong", {}, domain.name), domain.term && domain.position && `, ${domain.position}`),
    quiet(domainFacts(domain)),
    domain.transcription_factors && quiet(`First transcription factors: ${domain.transcription_factors}.`),
    domain.unnamed_genes && quiet(`First unnamed genes: ${domain.unnamed_genes}.`),
    Boolean(domain.term_z) && nameEvidence(dataset, fit, domain),
    html("h3", {}, "Markers"),
    markerTable(dataset, rowsOfDomain(fit.markers), members),
    fit.terms && [
      html("h3", {}, "Terms of the genes assigned here"),
      termTable(dataset, "domain-terms", fit.terms, domain.cluster),
    ],
    html("h3", {}, "Genes assigned here"),
    dataTable("domain-genes", memberColumns, members, 6));
}

function domainFacts(domain) {
  return [
    extent(domain, "ap") && `${extent(domain, "ap")} along the embryo, ${extent(domain, "dv")} across it. `,
    `${counted(domain.n_locations, "location")}, ${counted(domain.n_genes, "gene")}. `,
    domain.stability !== null
      && `Stability ${formatted(domain.stability)}: its mean overlap with its counterpart in each restart.`,
  ];
}

function nameEvidence(dataset, fit, domain) {
  const genes = domain.term_markers.split(", ").map((symbol) => dataset.symbols.indexOf(symbol));
  const picture = (gene) => captioned(patternPicture(dataset, dataset.meanOf(gene)), geneLink(dataset, gene));
  return html("div", { id: "name-evidence" },
    html("h3", {}, "Why this name"),
    html("p", {},
      `The ${counted(domain.term_genes, "gene")} that curators gave the term "${domain.term}" mark this domain more `
        + `than their other terms explain: z = ${formatted(domain.term_z)}, where a name needs ${domain.z_needed}. `,
      domain.next_term && `The next term is "${domain.next_term}", with z = ${formatted(domain.next_z)}. `,
      `${asPercent(domain.term_inside)} of the domain lies in the term's territory.`),
    captioned(territoryMap(dataset, fit, domain),
      `Darker is where the term's genes stand out. Above ${asPercent(dataset.territoryLevel)} of the peak is its `
        + "territory. The domain is outlined."),
    quiet("The term's genes that mark the domain best:"),
    html("div", { class: "term-genes" }, genes.filter((gene) => gene >= 0).map(picture)));
}

function markerTable(dataset, markers, members) {
  const stainsHere = new Map(members.map((row) => [row.gene, row.stains]));
  const knowsFactors = markers.some((row) => row.transcription_factor !== null);
  const columns = [
    column("Rank", "rank"),
    geneColumns(dataset),
    column("Score", "score"),
    knowsFactors && { title: "TF", value: (row) => (row.transcription_factor ? "yes" : null) },
    { title: "Stains here", value: (row) => `${stainsHere.get(row.gene) ?? 0} of ${row.n_images}` },
  ];
  // Each kind of marker is chosen by a flag in the markers' rows.
  const kinds = present([
    { title: "All", flag: null },
    knowsFactors && { title: "Transcription factors", flag: "transcription_factor" },
    { title: "Unnamed (CG)", flag: "unnamed" },
  ]);
  const table = html("div");

  function choose(kind) {
    remember({ markers: kind.flag });
    draw();
  }

  function draw() {
    const restoreFocus = saveFocus();
    const shown = kinds.find(({ flag }) => flag === place.markers) ?? kinds[0];
    const rows = shown.flag ? markers.filter((row) => row[shown.flag]) : markers;
    setChildren(table,
      controls(kinds.map((kind) => button(kind.title, () => choose(kind), kind === shown))),
      dataTable("domain-markers", columns, rows, 6));
    restoreFocus();
  }

  draw();
  const which = markers.length === dataset.markersListed ? `The ${markers.length} best genes` : "Genes";
  const how = "by the correlation of their mean pattern with the domain, wherever their stains were assigned";
  return [quiet(`${which} ${how}.`), table];
}

// List, for each k, the domains that the gene's stains were assigned to and the domains that it marks.
function geneCard(dataset, gene) {
  if (!defaultFit(dataset)) return null;
  const rowsOfGene = (table) => records(table).filter((row) => row.gene === gene);

  function item(fit) {
    const names = new Map(records(fit.clusters).map((row) => [row.cluster, row.name]));
    const links = (rows) => rows.map(({ cluster, weight }, index) => [
      index > 0 && "; ",
      link({ ...domainPlace(dataset, fit, cluster), scroll: null }, `domain ${cluster}, ${names.get(cluster)}`),
      weight > 0 && ` (${asPercent(weight)} of a stain's pattern)`,
    ]);
    const assigned = rowsOfGene(fit.members);
    const marked = rowsOfGene(fit.markers).filter((row) => row.rank <= TOP_MARKERS).sort((a, b) => b.score - a.score);
    return html("li", {}, `k = ${fit.k}: in `, assigned.length ? links(assigned) : "no domain",
      marked.length > 0 && quiet(`Among the first ${TOP_MARKERS} markers of `, links(marked), "."));
  }

  return card(html("h3", {}, `Domains: ${dataset.title}`), html("ul", {}, fitsWithMaps(dataset).map(item)));
}

// Show the map, with the numbers of the domains that each anatomy term names.
function preview(dataset) {
  const fit = defaultFit(dataset);
  if (!fit) return null;
  const anchor = link({ view: "domains", dataset: dataset.name, k: null }, numberedMap(dataset, fit.labels));
  const numbers = (domains) => domains.map(({ cluster }, index) =>
    [index > 0 && ", ", link(domainPlace(dataset, fit, cluster), String(cluster))]);
  const named = groupBy(records(fit.clusters).filter(({ term }) => term), ({ name }) => name.split(" (")[0]);
  return [
    withAttributes(anchor, { "aria-label": "Explore the domains" }),
    quiet(`The ${fit.k} domains. ${orientationNote(dataset)}`),
    html("ul", { class: "quiet" }, [...named].map(([name, domains]) => html("li", {}, `${name}: `, numbers(domains)))),
  ];
}
