// Start the atlas: draw its tabs, and the view that the address names.

import { followReruns } from "./corrections.js";
import { content, datasetNamed, datasets, largestDataset } from "./data.js";
import { card, controls, html, notFound, saveFocus, setChildren, withAttributes } from "./dom.js";
import { genesView } from "./genes.js";
import { paintView } from "./paint.js";
import { qualityView } from "./quality.js";
import { carriedTo, followAddress, go, link, linkAttributes, place, placeInAddress, withReset } from "./state.js";
import { present } from "./util.js";
import { datasetLink } from "./widgets.js";

const PAGE_TITLE = document.title;
const PROSE_TABS = ["findings", "methods"]; // Python has written these, so they are only shown or hidden.

const byId = (id) => document.getElementById(id);
const titleOf = (tab) => tab[0].toUpperCase() + tab.slice(1);
const lastPlaceInTab = new Map();

// Each section is the default export of an analysis's view.js:
//   tab                               its name in the address
//   hasResults(dataset)               whether the tab has anything to show for a dataset
//   view(dataset)                     the tab's nodes
// It may also have these, each of which may return null:
//   geneCard(dataset, gene)           a card for a gene's page
//   unmappedGeneCard(dataset, id)     the same, for a gene that has no map in the dataset
//   embryoDetails(dataset, specimen)  what it has measured in an embryo, for that embryo's card
//   preview(dataset)                  a picture beside the dataset's findings
//   overview(dataset)                 a table above the study's answers
//   evidence(dataset, place)          a chart beside the study's first answer, which links to that place
export function start(sections) {
  const views = new Map();
  for (const section of sections) {
    if (datasets.some(section.hasResults)) views.set(section.tab, (dataset) => sectionView(section, dataset));
  }
  views.set("genes", (dataset) => genesView(dataset, sections));
  views.set("paint", paintView);
  views.set("quality", (dataset) => qualityView(dataset, sections));

  setChildren(byId("dataset"), datasets.map(({ name, title }) => html("option", { value: name }, title)));
  byId("dataset").addEventListener("change", ({ target }) => go({ dataset: target.value }));
  if (content.quality.corrections) followReruns(content.quality.corrections);
  prepareFindings(sections);
  addEventListener("click", () => lastPlaceInTab.set(place.view, place), { capture: true });
  followAddress(() => drawPage(views));
}

function sectionView(section, dataset) {
  if (section.hasResults(dataset)) return section.view(dataset);
  return card(
    html("p", {}, `${dataset.title} has nothing under ${titleOf(section.tab)}. These datasets do:`),
    controls(datasets.filter(section.hasResults).map(datasetLink)));
}

// Make the findings' links work like the atlas's own, keep their p-values on one line, and add the previews.
function prepareFindings(sections) {
  const findings = byId("findings");
  for (const anchor of findings.querySelectorAll("a")) {
    withAttributes(anchor, linkAttributes(placeInAddress(anchor.hash)));
  }
  for (const item of findings.querySelectorAll("li")) {
    setChildren(item, [...item.childNodes].map((node) => (node instanceof Text ? node.data : node)));
  }
  for (const answers of findings.querySelectorAll(".answers")) {
    const [dataset, first] = [datasetNamed(answers.dataset.name), answers.querySelector("li a")];
    const figures = sections.map((section) => section.evidence?.(dataset, placeInAddress(first?.hash ?? "")));
    setChildren(answers.querySelector(".evidence"), figures);
    setChildren(answers.querySelector(".overview"), sections.map((section) => section.overview?.(dataset)));
  }
  for (const finding of findings.querySelectorAll(".finding")) {
    const dataset = datasetNamed(finding.dataset.name);
    setChildren(finding.querySelector(".preview"), sections.map((section) => section.preview?.(dataset)));
  }
}

function drawPage(views) {
  const dataset = place.dataset ? datasetNamed(place.dataset) : largestDataset;
  const restoreFocus = saveFocus(byId("main"));
  const scroll = Number(place.scroll) || 0;
  const nodes = currentView(views, dataset);
  setChildren(byId("view"), nodes);
  byId("view").hidden = !nodes;
  for (const name of PROSE_TABS) byId(name).hidden = Boolean(nodes) || place.view !== name;
  byId("dataset").value = dataset?.name;
  byId("dataset-choice").hidden = !nodes || (Boolean(dataset) && datasets.length === 1);
  drawTabs(["findings", ...views.keys(), "methods"]);
  document.title = present([place.gene, titleOf(place.view), PAGE_TITLE]).join(" – ");
  restoreFocus();
  scrollTo(0, scroll);
}

// Return the nodes of the view that the address names, or null for a tab of prose.
function currentView(views, dataset) {
  const isProse = PROSE_TABS.includes(place.view);
  if (!isProse && !views.has(place.view)) return notFound(`This atlas has no view "${place.view}".`);
  if (!dataset) return notFound(`This atlas has no dataset "${place.dataset}".`);
  return isProse ? null : views.get(place.view)(dataset);
}

function drawTabs(names) {
  const tabs = setChildren(byId("tabs"), names.map(tabLink));
  // On a narrow screen the tabs scroll, and the open one is brought to the middle.
  const open = tabs.querySelector("[aria-current]");
  if (open) tabs.scrollLeft = open.offsetLeft - (tabs.clientWidth - open.offsetWidth) / 2;
}

// A tab leads back to where the reader left it. The open tab leads to its own start.
function tabLink(view) {
  const isOpen = view === place.view;
  const resumed = isOpen ? {} : carriedTo(place.dataset, lastPlaceInTab.get(view) ?? {});
  const anchor = link(withReset({ ...resumed, view }), titleOf(view));
  return withAttributes(anchor, { "aria-current": isOpen ? "page" : null });
}
