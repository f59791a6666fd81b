// Check outlines and orientation by eye, and correct them.
// Its state is search, show, order and page, with image and scene for the embryo that is open.

const EMBRYOS_ON_A_PAGE = 48;
const DOUBTFUL_FROM = 0.7;

// A counterstain that the sheet excludes does not make its embryo a rejected one.
const QUALITY_FILTERS = {
  all: ["All", () => true],
  rejected: ["Rejected", ({ open }) => !open.length || open.some((row) => row.status !== "ok")],
  doubtful: ["Doubtful", ({ doubt }) => doubt >= DOUBTFUL_FROM],
  unsure: ["Unsure", ({ lead }) => lead.orientation === "unsure"],
  contradicted: ["Contradicted", ({ rows }) => rows.some((row) => row.is_contradicted)],
  stage: ["Stage looks wrong", ({ rows }) => rows.some((row) => row.is_misstaged)],
  corrected: ["Corrected", (each) => each.isCorrected],
  unsaved: ["Not downloaded", ({ targets }) => targets.some((each) => corrections().isUnsaved(each))],
};

// What the user has excluded needs no second look, and comes last.
function needOfLook({ open, doubt }) {
  const judged = open.filter((row) => !row.corrected?.includes("exclude"));
  if (!judged.length) return -1;
  return judged.some((row) => row.status !== "ok") ? 4 : doubt + 2 * judged.some((row) => row.reason);
}

const QUALITY_ORDERS = {
  doubt: ["Rejected and doubtful first", (a, b) => needOfLook(b) - needOfLook(a)],
  orientation: ["Least sure orientation first", (a, b) => a.sureness - b.sureness],
  gene: ["By gene", (a, b) => compareValues(a.lead.symbol, b.lead.symbol)],
};

const QUALITY_STEPS = { ArrowLeft: -1, ArrowRight: 1 };
const QUALITY_KEYS = {
  a: (specimen) => specimen.turn("AP"),
  d: (specimen) => specimen.turn("DV"),
  c: (specimen) => specimen.confirm(),
  x: (specimen) => specimen.toggle(),
  u: (specimen) => specimen.undo(),
};

function qualityKeyHelp(lead) {
  const keys = { "← →": "move", A: "flip AP", D: "flip DV", C: "confirm", X: "exclude or keep", U: "undo" };
  const shown = Object.entries(keys).slice(0, corrections() ? undefined : 1);
  return html("p", { class: "quiet keys" }, lead, shown.map(([key, what]) => [html("kbd", {}, key), ` ${what} `]));
}

// The embryos of a dataset that has no results are listed with every other.
const isListedIn = (dataset, { lead }) =>
  lead.dataset === dataset.name || !datasets.some(({ name }) => name === lead.dataset);

function matchesSearch({ name, rows }) {
  const texts = [name, ...rows.flatMap((row) => [row.symbol, row.gene, row.condition, row.reason])];
  const words = (place.search ?? "").toLowerCase().split(/\s+/);
  return words.every((word) => texts.some((text) => text.toLowerCase().includes(word)));
}

class QualityScreen {
  constructor(dataset) {
    Object.assign(this, { dataset, bar: html("div"), filters: controls(), list: html("div"), viewer: null });
    this.own = specimens().filter((each) => isListedIn(dataset, each));
    this.select();
  }

  // The choice stays as it is while you correct, so that no embryo slips from under the keys.
  select() {
    const [, passes] = QUALITY_FILTERS[place.show ?? "all"];
    const found = specimens().filter((each) => passes(each) && matchesSearch(each));
    const [, compare] = QUALITY_ORDERS[place.order ?? "doubt"];
    this.chosen = found.filter((each) => isListedIn(this.dataset, each)).sort(compare);
    this.elsewhere = groupBy(found.filter((each) => !isListedIn(this.dataset, each)), ({ lead }) => lead.dataset);
    this.pages = Math.max(Math.ceil(this.chosen.length / EMBRYOS_ON_A_PAGE), 1);
    this.page = Math.max(Math.min(Math.floor(place.page) || 1, this.pages), 1);
    this.drawList();
    this.drawCounts();
  }

  choose(changes) {
    const restoreFocus = focusKeeper();
    remember({ page: null, ...changes });
    this.select();
    restoreFocus();
  }

  drawCounts() {
    const restoreFocus = focusKeeper();
    replace(this.bar, corrections() && correctionsBar(() => this.choose({ page: place.page })));
    replace(this.filters, Object.entries(QUALITY_FILTERS).map(([show, [title, passes]]) => {
      const [count, isOn] = [this.own.filter(passes).length, show === (place.show ?? "all")];
      return (count > 0 || isOn || corrections()) && button(`${title} ${count}`, () => this.choose({ show }), isOn);
    }));
    restoreFocus();
  }

  drawList() {
    const first = (this.page - 1) * EMBRYOS_ON_A_PAGE;
    this.cards = new Map(this.chosen.slice(first, first + EMBRYOS_ON_A_PAGE).map((each) => [each, this.card(each)]));
    const total = this.chosen.length;
    const span = total ? `${first + 1}–${first + this.cards.size} of ${total}` : "No embryos";
    const unseen = corrections() && this.chosen.filter((each) => !each.picture).length;
    const others = (place.search || (place.show ?? "all") !== "all") && datasets
      .filter(({ name }) => this.elsewhere.has(name))
      .map(({ name, title }) => link({ dataset: name, page: null }, `${this.elsewhere.get(name).length} in ${title}`));
    replace(this.list,
      controls(this.pager(), html("span", { id: "embryos-shown" }, span), others,
        qualityKeyHelp("On an embryo:")),
      unseen > 0 && quiet(
        `${unseen} of these have no picture. The page holds as many as fit, the most doubtful first, `,
        "and none of unreadable files or of embryos that the sheet excludes."),
      html("div", { class: "specimens" }, [...this.cards.values()]),
      controls(this.pager()));
  }

  pager() {
    const turn = (step) => () => {
      this.choose({ page: Math.max(Math.min(this.page + step, this.pages), 1) });
      reveal(this.list);
    };
    return this.pages > 1 && [button("Previous page", turn(-1)), button("Next page", turn(1))];
  }

  card(specimen) {
    const node = specimenCard(specimen, (change) => () => this.correct(specimen, change), () => this.open(specimen));
    return fill(node, { onkeydown: (event) => this.press(event, specimen) }, []);
  }

  correct(specimen, change) {
    const holder = () => this.viewer?.body ?? this.cards.get(specimen);
    const position = [...holder().querySelectorAll("button")].indexOf(document.activeElement);
    change(specimen);
    if (this.cards.has(specimen)) {
      const fresh = this.card(specimen);
      this.cards.get(specimen).replaceWith(fresh);
      this.cards.set(specimen, fresh);
    }
    if (this.viewer) this.drawViewer();
    this.drawCounts();
    const buttons = holder().querySelectorAll("button");
    const focused = buttons[Math.min(position, buttons.length - 1)] ?? this.viewer?.body ?? buttons[0];
    focused.focus({ preventScroll: true });
  }

  press(event, specimen) {
    const [step, change] = [QUALITY_STEPS[event.key], QUALITY_KEYS[event.key.toLowerCase()]];
    if (event.ctrlKey || event.metaKey || event.altKey || !(step || change)) return;
    event.preventDefault();
    if (change) this.correct(specimen, change);
    else this.step(specimen, step);
  }

  step(specimen, step) {
    const next = this.chosen[this.chosen.indexOf(specimen) + step];
    if (next && this.viewer) this.open(next);
    else if (next) this.focusOn(next);
  }

  focusOn(specimen) {
    const page = Math.floor(this.chosen.indexOf(specimen) / EMBRYOS_ON_A_PAGE) + 1;
    if (!page) return;
    if (page !== this.page) {
      remember({ page: (this.page = page) });
      this.drawList();
    }
    this.cards.get(specimen).querySelector("button").focus({ preventScroll: true });
    this.cards.get(specimen).scrollIntoView({ block: "nearest" });
  }

  open(specimen) {
    remember({ image: specimen.lead.image, scene: specimen.lead.scene });
    this.viewer ??= this.newViewer();
    this.viewer.specimen = specimen;
    this.drawViewer();
    this.viewer.body.focus();
  }

  newViewer() {
    const body = html("div", { class: "specimen-viewer", tabindex: -1 });
    const dialog = enlarge(body, this.dataset.title);
    const onclose = () => {
      const { specimen } = this.viewer;
      this.viewer = null;
      if (!this.list.isConnected) return; // Back, or a link, has led elsewhere.
      remember({ image: null, scene: null });
      this.focusOn(specimen);
    };
    const onclick = ({ target }) => target.closest("a") && dialog.close();
    fill(dialog, { onclose, onclick, onkeydown: (event) => this.press(event, this.viewer.specimen) }, []);
    return { body };
  }

  drawViewer() {
    const { specimen, body } = this.viewer;
    const position = this.chosen.indexOf(specimen) + 1;
    replace(body,
      controls(
        button("Previous", () => this.step(specimen, -1)),
        button("Next", () => this.step(specimen, 1)),
        position ? `${position} of ${this.chosen.length}` : "Not among those listed",
        qualityKeyHelp()),
      specimenCard(specimen, (change) => () => this.correct(specimen, change)));
  }

  nodes() {
    const label = "Gene, file, condition or reason";
    const search = { type: "search", class: "search", placeholder: label, "aria-label": label };
    const oninput = ({ target }) => this.choose({ search: target.value });
    const onchange = ({ target }) => this.choose({ order: target.value });
    const option = ([value, [title]]) => html("option", { value, selected: value === place.order ? "" : null }, title);
    return card(
      this.bar,
      controls(
        html("input", { ...search, value: place.search, oninput }),
        html("select", { "aria-label": "Order", onchange }, Object.entries(QUALITY_ORDERS).map(option))),
      this.filters,
      this.list);
  }
}

function qualityView(dataset) {
  const toList = link({ show: null, order: null, image: null, scene: null }, "List the embryos");
  for (const [key, known] of [["show", QUALITY_FILTERS], ["order", QUALITY_ORDERS]]) {
    const isKnown = !place[key] || Object.hasOwn(known, place[key]);
    if (!isKnown) return notFound(`Quality has no ${key} "${place[key]}".`, toList);
  }
  const named = specimens().filter(({ lead }) => lead.image === place.image);
  const specimen = named.find(({ lead }) => lead.scene === (place.scene ?? ""));
  if (place.image && !specimen) {
    if (!named.length) return notFound(`This atlas has no image "${place.image}".`, toList);
    const scenes = named.map(({ lead, name }) => link({ scene: lead.scene }, name));
    return notFound(`The image "${place.image}" has no scene "${place.scene ?? ""}".`, controls(scenes, toList));
  }
  if (specimen && !isListedIn(dataset, specimen)) {
    remember({ dataset: specimen.lead.dataset });
    queueMicrotask(showPlace);
    return [];
  }
  corrections()?.change();
  const screen = new QualityScreen(dataset);
  if (specimen) queueMicrotask(() => screen.open(specimen));
  return screen.nodes();
}
