// The Quality tab, where outlines and orientations are checked by eye and corrected.
// The address holds the `search`, the filter `show`, the `order` and the `page`, and the id of an open `embryo`.

import { correctionsBar } from "./corrections.js";
import { datasetNamed, datasets } from "./data.js";
import {
  button, card, controls, html, notFound, quiet, saveFocus, setChildren, sideBySide, withAttributes,
} from "./dom.js";
import { geneNamed } from "./search.js";
import { slideFigure, slideOf } from "./slide.js";
import { corrections, specimenCard, specimens } from "./specimen.js";
import { link, place, redraw, remember } from "./state.js";
import { clamp, compareValues, counted, distinct, groupBy, present } from "./util.js";
import { enlarge, reveal } from "./widgets.js";

const EMBRYOS_PER_PAGE = 48;
const SLIDES_PER_PAGE = 4;
const MIN_DOUBT_TO_LIST = 0.7; // From this doubt on, an embryo is listed as doubtful.

const FILTERS = {
  all: { title: "All", passes: () => true },
  rejected: { title: "Rejected", passes: (specimen) => specimen.hasRejection },
  doubtful: { title: "Doubtful", passes: ({ doubt }) => doubt >= MIN_DOUBT_TO_LIST },
  unsure: { title: "Unsure", passes: ({ facts }) => facts.orientation === "unsure" },
  contradicted: { title: "Contradicted", passes: ({ rows }) => rows.some((row) => row.is_contradicted) },
  stage: { title: "Stage looks wrong", passes: ({ rows }) => rows.some((row) => row.is_misstaged) },
  view: { title: "View looks wrong", passes: ({ rows }) => rows.some((row) => row.is_other_view) },
  corrected: { title: "Corrected", passes: (specimen) => specimen.isCorrected },
  unsaved: { title: "Not downloaded", passes: (specimen) => specimen.needsDownload },
};

const ORDERS = {
  doubt: { title: "Rejected and doubtful first", compare: (a, b) => urgency(b) - urgency(a) },
  orientation: { title: "Least sure orientation first", compare: (a, b) => a.confidence - b.confidence },
  gene: { title: "By gene", compare: (a, b) => compareValues(a.facts.symbol, b.facts.symbol) },
};

const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };
const CORRECTION_KEYS = {
  A: { title: "flip AP", change: (specimen) => specimen.flipAlong("AP") },
  D: { title: "flip DV", change: (specimen) => specimen.flipAlong("DV") },
  C: { title: "confirm", change: (specimen) => specimen.confirm() },
  X: { title: "exclude or keep", change: (specimen) => specimen.toggleExcluded() },
  U: { title: "undo", change: (specimen) => specimen.undo() },
};

let screen = null;

// Follow the corrections that are made in another tab.
addEventListener("storage", () => {
  if (screen?.list.isConnected) screen.refresh();
});

// Each of the `sections` may add to the card of an open embryo.
export function qualityView(dataset, sections) {
  const toList = link({ show: null, order: null, embryo: null }, "List the embryos");
  for (const [key, choices] of [["show", FILTERS], ["order", ORDERS]]) {
    if (place[key] && !Object.hasOwn(choices, place[key])) return notFound(`Quality has no ${key} "${place[key]}".`, toList);
  }
  const opened = specimens().find(({ id }) => id === place.embryo);
  if (place.embryo && !opened) return notFound(`This atlas has no embryo "${place.embryo}".`, toList);
  if (opened && !isListedIn(dataset, opened)) {
    remember({ dataset: opened.facts.dataset, embryo: opened.id });
    queueMicrotask(redraw);
    return [];
  }
  corrections()?.load();
  screen = new QualityScreen(dataset, sections);
  if (opened) queueMicrotask(() => screen.open(opened));
  return screen.toCard();
}

// Rejected embryos come first, then those with a remark, and then the rest, both by their doubt from 0 to 1.
// What the user has excluded needs no second look, and comes last.
function urgency({ correctableRows, doubt }) {
  const rows = correctableRows.filter((row) => row.status !== "counterstain" && !row.corrected?.includes("exclude"));
  if (!rows.length) return -1;
  if (rows.some((row) => row.status === "rejected")) return 4;
  return rows.some((row) => row.reason) ? 2 + doubt : doubt;
}

// A dataset without results cannot be chosen, so its embryos are listed in every other.
function isListedIn(dataset, { facts }) {
  return facts.dataset === dataset.name || !datasetNamed(facts.dataset);
}

// Return the test that an embryo has each word of the search, as a part of a text or as any name of a gene.
function searchTest() {
  const words = (place.search ?? "").split(/\s+/).map((word) => [word.toLowerCase(), geneNamed(word)?.id]);
  return ({ id, rows }) => {
    const texts = [id, ...rows.flatMap((row) => [row.image, row.symbol, row.gene, row.condition, row.reason])];
    return words.every(([word, gene]) => texts.some((text) => text === gene || text.toLowerCase().includes(word)));
  };
}

function keyHelp(introduction) {
  const keys = [["← →", { title: "move" }], ...(corrections() ? Object.entries(CORRECTION_KEYS) : [])];
  const entries = keys.map(([key, { title }]) => [html("kbd", {}, key), ` ${title} `]);
  return html("p", { class: "quiet keys" }, introduction, entries);
}

class QualityScreen {
  constructor(dataset, sections) {
    this.dataset = dataset;
    this.sections = sections;
    this.embryos = specimens().filter((specimen) => isListedIn(dataset, specimen));
    this.bar = html("div");
    this.filters = controls();
    this.list = html("div");
    this.slides = html("div", { class: "slides" });
    this.viewer = null; // While an embryo is open, this is {specimen, body}.
    this.select();
  }

  toCard() {
    const label = "Gene, file, condition or reason";
    const search = html("input", {
      type: "search", class: "search", placeholder: label, "aria-label": label, value: place.search,
      oninput: ({ target }) => this.changeSelection({ search: target.value }),
    });
    const options = Object.entries(ORDERS).map(([value, { title }]) =>
      html("option", { value, selected: value === place.order ? "" : null }, title));
    const onchange = ({ target }) => this.changeSelection({ order: target.value });
    const order = html("select", { "aria-label": "Order", onchange }, options);
    return card(this.bar, controls(search, order), this.filters, this.list);
  }

  // A correction does not select again, so that no embryo disappears from the list while it is being corrected.
  select() {
    const { passes } = FILTERS[place.show ?? "all"];
    const { compare } = ORDERS[place.order ?? "doubt"];
    const matchesSearch = searchTest();
    const found = specimens().filter((specimen) => passes(specimen) && matchesSearch(specimen));
    const isHere = (specimen) => isListedIn(this.dataset, specimen);
    this.selected = found.filter(isHere).sort(compare);
    this.foundElsewhere = groupBy(found.filter((specimen) => !isHere(specimen)), ({ facts }) => facts.dataset);
    this.pageCount = Math.max(Math.ceil(this.selected.length / EMBRYOS_PER_PAGE), 1);
    this.page = clamp(Math.floor(place.page) || 1, 1, this.pageCount);
    this.drawList();
    this.drawCounts();
  }

  refresh() {
    const restoreFocus = saveFocus();
    corrections()?.load();
    this.drawList();
    this.drawCounts();
    if (this.viewer) this.drawViewer();
    restoreFocus();
  }

  changeSelection(changes) {
    const restoreFocus = saveFocus();
    remember({ page: null, ...changes });
    this.select();
    restoreFocus();
  }

  drawCounts() {
    const restoreFocus = saveFocus();
    setChildren(this.bar, corrections() && correctionsBar(corrections(), () => this.changeSelection({ page: place.page })));
    const buttons = Object.entries(FILTERS).map(([show, { title, passes }]) => {
      const count = this.embryos.filter(passes).length;
      const isOn = show === (place.show ?? "all");
      // Most filters can never match a row of a matrix.
      if (count === 0 && !isOn && !corrections()) return null;
      return button(`${title} ${count}`, () => this.changeSelection({ show }), isOn);
    });
    setChildren(this.filters, "Embryos:", buttons);
    restoreFocus();
  }

  drawList() {
    const first = (this.page - 1) * EMBRYOS_PER_PAGE;
    const onPage = this.selected.slice(first, first + EMBRYOS_PER_PAGE);
    this.cards = new Map(onPage.map((specimen) => [specimen, this.listedCard(specimen)]));
    const total = counted(this.selected.length, "embryo");
    const range = onPage.length ? `${first + 1}–${first + onPage.length} of ${total}` : "No embryos";
    const withoutPicture = corrections() ? this.selected.filter(({ picture }) => !picture).length : 0;
    setChildren(this.list,
      controls(
        this.pageButtons(), html("span", { id: "embryos-shown" }, range), this.linksElsewhere(), keyHelp("On an embryo:")),
      withoutPicture > 0 && quiet(
        `There is no picture of ${withoutPicture} of these embryos. The page holds as many pictures as fit, the most `,
        "doubtful first, and none of unreadable files or of embryos that the sheet excludes."),
      this.slides,
      html("div", { class: "specimens" }, [...this.cards.values()]),
      controls(this.pageButtons()));
    this.drawSlides();
  }

  // Show the whole pictures of this page's first embryos. An open embryo's card always has its own.
  drawSlides() {
    const slides = distinct(present([...this.cards.keys()].map(slideOf))).slice(0, SLIDES_PER_PAGE);
    setChildren(this.slides, slides.map((slide) => slideFigure(slide, (specimen) => this.open(specimen))));
  }

  // Link to the other datasets in which a search or a filter finds embryos.
  linksElsewhere() {
    if (!place.search && (place.show ?? "all") === "all") return null;
    return datasets.filter(({ name }) => this.foundElsewhere.has(name)).map(({ name, title }) =>
      link({ dataset: name, page: null }, `${counted(this.foundElsewhere.get(name).length, "embryo")} in ${title}`));
  }

  pageButtons() {
    if (this.pageCount === 1) return null;
    const turn = (step) => {
      this.changeSelection({ page: clamp(this.page + step, 1, this.pageCount) });
      reveal(this.list);
    };
    return [button("Previous page", () => turn(-1)), button("Next page", () => turn(1))];
  }

  listedCard(specimen) {
    const node = specimenCard(specimen, (change) => this.correct(specimen, change), () => this.open(specimen));
    return withAttributes(node, { onkeydown: (event) => this.onKey(event, specimen) });
  }

  // Apply a change and draw the embryo again. The focus stays on the button at the same position.
  correct(specimen, change) {
    const buttons = () => [...(this.viewer?.body ?? this.cards.get(specimen)).querySelectorAll("button")];
    const position = buttons().indexOf(document.activeElement);
    change(specimen);
    if (this.cards.has(specimen)) {
      const redrawn = this.listedCard(specimen);
      this.cards.get(specimen).replaceWith(redrawn);
      this.cards.set(specimen, redrawn);
    }
    if (this.viewer) this.drawViewer();
    this.drawSlides();
    this.drawCounts();
    const focused = buttons()[Math.min(position, buttons().length - 1)] ?? this.viewer?.body ?? buttons()[0];
    focused.focus({ preventScroll: true });
  }

  onKey(event, specimen) {
    const step = ARROW_STEPS[event.key];
    const correction = CORRECTION_KEYS[event.key.toUpperCase()];
    if (event.ctrlKey || event.metaKey || event.altKey || !(step || correction)) return;
    event.preventDefault();
    if (correction) this.correct(specimen, correction.change);
    else this.moveFrom(specimen, step);
  }

  moveFrom(specimen, step) {
    const next = this.selected[this.selected.indexOf(specimen) + step];
    if (!next) return;
    if (this.viewer) this.open(next);
    else this.focusOn(next);
  }

  focusOn(specimen) {
    const index = this.selected.indexOf(specimen);
    if (index < 0) return;
    const page = Math.floor(index / EMBRYOS_PER_PAGE) + 1;
    if (page !== this.page) {
      this.page = page;
      remember({ page });
      this.drawList();
    }
    this.cards.get(specimen).querySelector("button").focus({ preventScroll: true });
    this.cards.get(specimen).scrollIntoView({ block: "nearest" });
  }

  open(specimen) {
    remember({ embryo: specimen.id });
    this.viewer = { specimen, body: this.viewer?.body ?? this.openDialog() };
    this.drawViewer();
    this.viewer.body.focus({ preventScroll: true });
  }

  // Open the dialog that shows one embryo large, and return its body.
  openDialog() {
    const body = html("div", { class: "specimen-viewer", tabindex: -1 });
    const dialog = enlarge(body, this.dataset.title);
    withAttributes(dialog, {
      onkeydown: (event) => this.onKey(event, this.viewer.specimen),
      onclick: ({ target }) => {
        if (target.closest("a")) dialog.close();
      },
      onclose: () => {
        const { specimen } = this.viewer;
        this.viewer = null;
        if (!this.list.isConnected) return; // Back, or a link, has led to another view.
        remember({ embryo: null });
        this.focusOn(specimen);
      },
    });
    return body;
  }

  drawViewer() {
    const { specimen, body } = this.viewer;
    const index = this.selected.indexOf(specimen);
    setChildren(body,
      controls(
        button("Previous", () => this.moveFrom(specimen, -1)),
        button("Next", () => this.moveFrom(specimen, 1)),
        index < 0 ? "Not among those listed" : `Embryo ${index + 1} of ${this.selected.length}`,
        keyHelp()),
      sideBySide(
        specimenCard(specimen, (change) => this.correct(specimen, change)),
        [
          slideOf(specimen) && slideFigure(slideOf(specimen), (other) => this.open(other), specimen),
          this.sections.map((section) => section.embryoDetails?.(this.dataset, specimen)),
        ]));
  }
}
