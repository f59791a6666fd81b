// The tabs, and the view that the address names. Findings and methods are in the page already.

Object.assign(VIEWS, { genes: genesView, paint: paintView, quality: qualityView, methods: null });
const byId = (id) => document.getElementById(id);
const largest = datasets.reduce((best, each) => (each.genes.length > best.genes.length ? each : best));
const lastPlaces = new Map();
const PAGE_TITLE = document.title;

function viewOf(dataset) {
  if (!Object.hasOwn(VIEWS, place.view)) return notFound(`This atlas has no view "${place.view}".`);
  return dataset ? VIEWS[place.view]?.(dataset) : notFound(`This atlas has no dataset "${place.dataset}".`);
}

const titleOf = (view) => view[0].toUpperCase() + view.slice(1);

// A tab leads back to where you left it, and the open tab to its start.
function tab(view) {
  const isOpen = view === place.view;
  const carried = Object.fromEntries(CARRIED.map((key) => [key, place[key]]));
  const anchor = link(afresh({ ...(!isOpen && lastPlaces.get(view)), ...carried, view }), titleOf(view));
  return fill(anchor, { "aria-current": isOpen ? "page" : null }, []);
}

function showTabs() {
  const tabs = byId("tabs");
  replace(tabs, Object.keys(VIEWS).map(tab));
  const open = tabs.querySelector("[aria-current]");
  if (open) tabs.scrollLeft = open.offsetLeft - (tabs.clientWidth - open.offsetWidth) / 2;
}

function showPlace() {
  const dataset = place.dataset ? datasets.find(({ name }) => name === place.dataset) : largest;
  const [restoreFocus, scroll] = [focusKeeper(byId("main")), Number(place.scroll) || 0];
  const view = viewOf(dataset);
  replace(byId("view"), view);
  byId("dataset").value = dataset?.name;
  byId("view").hidden = !view;
  byId("dataset-choice").hidden = !view || (Boolean(dataset) && datasets.length === 1);
  for (const name of ["findings", "methods"]) byId(name).hidden = Boolean(view) || place.view !== name;
  showTabs();
  document.title = [place.gene, titleOf(place.view), PAGE_TITLE].filter(Boolean).join(" – ");
  restoreFocus();
  scrollTo(0, scroll);
}

function enlivenFindings() {
  byId("findings").querySelectorAll("a").forEach((a) => fill(a, linking({ k: null, ...placeInAddress(a.hash) }), []));
  byId("findings").querySelectorAll("li").forEach((item) =>
    replace(item, [...item.childNodes].map((node) => (node instanceof Text ? node.data : node))));
  byId("findings").querySelectorAll(".preview").forEach((preview, index) => {
    const dataset = datasets[index];
    if (dataset.usualFit) preview.append(domainMap(dataset, dataset.usualFit));
    else preview.remove();
  });
}

function restorePlace() {
  clearTimeout(noting);
  document.querySelector("dialog[open]")?.close();
  place = placeInAddress();
  restoring = "scroll" in place;
  showPlace();
  restoring = false;
}

fill(byId("dataset"), { onchange: ({ target }) => go({ dataset: target.value }) },
  datasets.map(({ name, title }) => html("option", { value: name }, title)));
enlivenFindings();
history.scrollRestoration = "manual";
addEventListener("scroll", () => remember({ scroll: Math.round(scrollY) || null }));
addEventListener("click", () => lastPlaces.set(place.view, place), true);
addEventListener("popstate", () => restorePlace());
restorePlace();
