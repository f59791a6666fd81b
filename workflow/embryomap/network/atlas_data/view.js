// The network at each lambda. The address holds `lambda`, the zoom, and the chosen `node` or `module`.

function networkView(dataset) {
  const { network } = dataset;
  if (network.reason) return card(network.reason);
  const step = network.sweep.findIndex(({ lambda }) => lambda === Number(place.lambda ?? network.lambda));
  if (step < 0) {
    return notFound(`This atlas has no network of ${dataset.title} at lambda ${place.lambda}.`,
      link({ lambda: null }, `Show the selected one, ${atSelected(dataset)}`));
  }
  const zoom = place[zoomKey(dataset)];
  if (zoom && !parseFrame(zoom)) {
    return notFound(`"${zoom}" is not a zoom.`, link({ [zoomKey(dataset)]: null }, "Show the whole network"));
  }
  const inModules = records(network.genes).filter((node) => node.module).sort((a, b) => a.module - b.module);
  const modules = groupBy(inModules, (node) => node.module);
  const gene = place.node && nodeNamed(dataset, place.node);
  const module = modules.has(Number(place.module)) ? Number(place.module) : undefined;
  const [details, hubs] = [html("div"), html("div")];

  function describe(shown) {
    replace(details,
      place.node && (gene === undefined
        ? notFound(`"${place.node}" is not in ${dataset.title}.`)
        : nodeCard(dataset, shown, gene)),
      place.module && (module
        ? moduleCard(dataset, shown, module, modules.get(module))
        : notFound(`This network has no module "${place.module}".`)));
    replace(hubs, hubsCard(dataset, shown));
  }

  // A chosen gene is named under the graph, which must stay where it is for a second click.
  if (gene === undefined && (place.module || place.node)) reveal(details);
  return [
    split(graphCard(dataset, step, { gene, module }, describe), [details, modulesCard(dataset, modules)]),
    split([placesCard(dataset), chanceCard(network.chance, `modules ${atSelected(dataset)}`)], hubs),
  ];
}

function graphCard(dataset, step, { gene, module }, onShow) {
  const { sweep, lambda, tooDense } = dataset.network;
  const onPick = (picked) => go(picked === gene
    ? { view: "genes", dataset: dataset.name, gene: dataset.symbols[gene], scroll: null }
    : nodePlace(dataset, picked));
  const graph = new Graph(dataset, { gene, module, onPick });
  const [status, chosen] = [html("span", { id: "lambda-status" }), html("p", { id: "node-status" })];
  const search = nodeSearch(dataset, graph);

  function show(index) {
    const shown = networkAt(dataset.network, sweep[index]);
    graph.show(shown);
    slider.ariaValueText = shown.lambda;
    status.textContent = `${shown.lambda}${shown.lambda === lambda ? " (selected)" : ""}: ` +
      `${counted(shown.edges.length, "edge")}, ${counted(shown.nodes.size, "gene")}`;
    replace(chosen, gene === undefined
      ? "Click a gene for its neighbours, and again to open it."
      : [nodeDegree(dataset, shown, gene), " ", link({ node: null }, "Clear")]);
    onShow(shown);
  }

  const oninput = ({ target }) => {
    remember({ lambda: sweep[target.value].lambda });
    show(target.value);
  };
  const slider = html("input", { type: "range", max: sweep.length - 1, value: step, "aria-label": "Lambda", oninput });
  show(step);
  return card(
    controls(search.box, html("label", {}, "Lambda ", slider), status),
    search.matches, graph.figure, chosen, graphControls(graph),
    quiet(
      `A higher lambda keeps fewer edges. Colours and numbers are the modules ${atSelected(dataset)}, and rings `,
      "its hubs; grey is no module. Negative edges are dashed orange. Zoom in for names, also by Ctrl and the wheel. ",
      "On the graph, the arrows, +, − and 0 work too. ",
      tooDense !== null && `The dense networks at lambda ${tooDense} and below are left out of this page.`));
}

VIEWS.network = networkView;
