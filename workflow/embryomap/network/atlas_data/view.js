// The Network tab. The address holds `lambda`, the zoom, and the chosen `node` or `module`.

import { records } from "../../atlas/page_data/script/data.js";
import { card, controls, html, notFound, quiet, setChildren, sideBySide } from "../../atlas/page_data/script/dom.js";
import { geneInDataset } from "../../atlas/page_data/script/search.js";
import { go, link, place, remember } from "../../atlas/page_data/script/state.js";
import { counted, groupBy } from "../../atlas/page_data/script/util.js";
import { reveal } from "../../atlas/page_data/script/widgets.js";
import { chanceCard } from "../../enrichment/atlas_data/terms.js";
import {
  atSelectedLambda, degreeSentence, edgePlacesCard, geneCard, hubsCard, moduleCard, moduleGallery, nodeCard,
} from "./cards.js";
import { Graph, networkKey } from "./graph.js";
import { frameKey, networkAt, parseFrame } from "./layout.js";
import { nodePlace, nodeSearch } from "./search.js";

export default { tab: "network", hasResults: (dataset) => Boolean(dataset.network), view, geneCard };

function view(dataset) {
  const { network } = dataset;
  if (network.reason) return card(network.reason);
  const step = network.sweep.findIndex(({ lambda }) => lambda === Number(place.lambda ?? network.lambda));
  if (step < 0) {
    return notFound(`This atlas has no network of ${dataset.title} at lambda ${place.lambda}.`,
      link({ lambda: null }, `Show the selected one, ${atSelectedLambda(dataset)}`));
  }
  const zoom = place[frameKey(dataset)];
  if (zoom && !parseFrame(zoom)) {
    return notFound(`"${zoom}" is not a zoom.`, link({ [frameKey(dataset)]: null }, "Show the whole network"));
  }
  const inModules = records(network.genes).filter((node) => node.module).sort((a, b) => a.module - b.module);
  const modules = groupBy(inModules, (node) => node.module);
  const gene = place.node ? geneInDataset(dataset, place.node) : undefined;
  const module = modules.has(Number(place.module)) ? Number(place.module) : undefined;
  const details = html("div");
  const hubs = html("div");

  function drawCards(shown) {
    setChildren(details,
      gene !== undefined && nodeCard(dataset, shown, gene),
      gene === undefined && place.node && notFound(`"${place.node}" is not in ${dataset.title}.`),
      module && moduleCard(dataset, shown, module, modules.get(module)),
      !module && place.module && notFound(`This network has no module "${place.module}".`));
    setChildren(hubs, hubsCard(dataset, shown));
  }

  // Choosing a gene does not scroll, because the graph must stay where it is for a second click.
  if (gene === undefined && (place.module || place.node)) reveal(details);
  return [
    sideBySide(graphCard(dataset, step, { gene, module }, drawCards), [details, moduleGallery(dataset, modules)]),
    sideBySide([edgePlacesCard(dataset), chanceCard(network.chance, `modules ${atSelectedLambda(dataset)}`)], hubs),
  ];
}

// `onShow` is called with the network that is shown, at first and whenever the slider moves.
function graphCard(dataset, firstStep, { gene, module }, onShow) {
  const { sweep, lambda, tooDense } = dataset.network;
  const graph = new Graph(dataset, { gene, module, onChoose });
  const search = nodeSearch(dataset, graph);
  const lambdaStatus = html("span", { id: "lambda-status" });
  const nodeStatus = html("p", { id: "node-status" });
  const slider = html("input", { type: "range", max: sweep.length - 1, value: firstStep, "aria-label": "Lambda" });

  // A second click on the chosen gene opens its page.
  function onChoose(clicked) {
    if (clicked === gene) go({ view: "genes", dataset: dataset.name, gene: dataset.symbols[gene], scroll: null });
    else go(nodePlace(dataset, clicked));
  }

  function show(step) {
    const shown = networkAt(dataset.network, sweep[step]);
    graph.show(shown);
    slider.ariaValueText = shown.lambda;
    const title = shown.lambda === lambda ? `${lambda} (selected)` : shown.lambda;
    lambdaStatus.textContent = `${title}: ${counted(shown.edges.length, "edge")}, ${counted(shown.nodes.size, "gene")}`;
    setChildren(nodeStatus, gene === undefined
      ? "Click a gene for its neighbours, and again to open it."
      : [degreeSentence(dataset, shown, gene), " ", link({ node: null }, "Clear")]);
    onShow(shown);
  }

  slider.addEventListener("input", () => {
    remember({ lambda: sweep[slider.value].lambda });
    show(slider.value);
  });
  show(firstStep);
  return card(
    controls(search.box, html("label", {}, "Lambda ", slider), lambdaStatus),
    search.matches, graph.figure, nodeStatus, graph.buttons(),
    quiet(
      `A higher lambda keeps fewer edges. ${networkKey(dataset)} Zoom in for names. `,
      "Ctrl with the wheel zooms too, and on the graph so do +, − and 0, while the arrows move it. ",
      tooDense !== null && `The dense networks at lambda ${tooDense} and below are left out of this page.`));
}
