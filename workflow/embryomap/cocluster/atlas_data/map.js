// Draw maps of domains. A map's `labels` give each cell's domain, or 0 for a cell in none.

import { records } from "../../atlas/page_data/script/data.js";
import { captioned, card, html, quiet, svg, withAttributes } from "../../atlas/page_data/script/dom.js";
import { figureName, svgButton } from "../../atlas/page_data/script/download.js";
import {
  borderPath, cellShapes, embryoSvg, labelPositions, mixColours, regionColours, stainColour,
} from "../../atlas/page_data/script/embryo.js";
import { orientationNote } from "../../atlas/page_data/script/widgets.js";

const ARROW_STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

// Without `colourOf`, each domain has a colour of its own.
function domainShapes(dataset, labels, colourOf) {
  const colours = regionColours(dataset, labels);
  const labelOf = (cell) => labels[cell];
  return cellShapes(dataset, colourOf ?? ((cell) => colours.get(labels[cell])), { labelOf, borderWidth: 0.8 });
}

// Return [domain, text element] for each domain, in the order of their numbers.
function domainNumbers(dataset, labels, fontSize) {
  return [...labelPositions(dataset, labels)]
    .sort(([a], [b]) => a - b)
    .map(([domain, [x, y]]) => [domain, svg("text", { x, y, "font-size": fontSize }, domain)]);
}

// The other domains get the label null, like the outside, so that only this one is outlined.
function domainOutline(dataset, labels, domain) {
  const thisOnly = (cell) => (labels[cell] === domain ? domain : null);
  return svg("path", { d: borderPath(dataset, thisOnly), "stroke-width": 4 });
}

// Return the map of where the genes of a domain's term stand out, with the domain drawn on it.
export function territoryMap(dataset, fit, { term, cluster }) {
  const effects = records(fit.territories).map((location) => location[term]);
  const shapes = cellShapes(dataset, (cell) => stainColour(Math.max(0, effects[cell])));
  const outline = withAttributes(domainOutline(dataset, fit.labels, cluster), { style: "stroke: #EE7733" });
  return withAttributes(embryoSvg(dataset, shapes, outline), { role: "img", "aria-label": `Territory of ${term}` });
}

export function numberedMap(dataset, labels) {
  return embryoSvg(dataset, domainShapes(dataset, labels), domainNumbers(dataset, labels, 18).map(([, text]) => text));
}

// Return the map on which a domain is chosen. For the keyboard, the domains' numbers are its buttons.
// They share one tab stop, and the arrows move between them.
export function clickableMap(dataset, fit, { chosen, onChoose, showsStability }) {
  const { labels } = fit;
  const titles = new Map(records(fit.clusters).map(({ cluster, name }) =>
    [cluster, name ? `Domain ${cluster}: ${name}` : `Domain ${cluster}`]));
  const stabilityColour = (cell) => mixColours([217, 95, 2], [255, 250, 240], fit.stability[cell]);
  const shapes = domainShapes(dataset, labels, showsStability ? stabilityColour : null);
  labels.forEach((domain, cell) => {
    withAttributes(shapes[cell], { "data-domain": domain }).append(svg("title", {}, titles.get(domain) ?? "In no domain"));
    if (domain) shapes[cell].addEventListener("click", () => onChoose(domain));
  });

  const numbers = domainNumbers(dataset, labels, 12);
  const buttons = numbers.map(([domain, text], index) => {
    function onkeydown(event) {
      if (event.altKey || event.metaKey) return;
      if (event.key in ARROW_STEPS) buttons.at((index + ARROW_STEPS[event.key]) % numbers.length).focus();
      else if (["Enter", " "].includes(event.key)) onChoose(domain);
      else return;
      event.preventDefault();
    }
    const isTabStop = chosen ? domain === chosen : index === 0;
    const tabindex = isTabStop ? 0 : -1;
    return withAttributes(text, { role: "button", tabindex, "aria-label": titles.get(domain), onkeydown });
  });

  const map = embryoSvg(dataset, shapes, chosen && domainOutline(dataset, labels, chosen), buttons);
  return withAttributes(map, { id: "domain-map", role: "group", "aria-label": "Domains" });
}

// Return the card that sets a map beside tiles, which are drawn from positions alone.
export function tilesCard(dataset, fit) {
  function scoredMap(title, labels, explained) {
    const map = embryoSvg(dataset, domainShapes(dataset, labels));
    const score = explained !== undefined && `: ${(100 * explained).toFixed(1)}% explained`;
    const name = figureName(dataset, title.toLowerCase(), `k${fit.k}`);
    const caption = `${dataset.title}: ${title.toLowerCase()} at k = ${fit.k}. ${orientationNote(dataset)}`;
    return captioned(map, html("strong", {}, title), score, " ", svgButton(name, map, caption));
  }
  const hasTiles = fit.tiles.some(Boolean);
  return card(
    html("h3", {}, "How far to trust this map"),
    hasTiles && html("div", { class: "map-pair", id: "tiles" },
      scoredMap("Domains", fit.labels, fit.explained),
      scoredMap("Tiles", fit.tiles, fit.tiles_explained)),
    quiet(fit.verdict));
}
