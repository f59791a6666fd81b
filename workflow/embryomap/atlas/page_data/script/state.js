// The atlas keeps all of its state in the address, such as #domains?dataset=4-6_lateral&k=10&domain=3.
// So Back, a reload and a mailed link all lead to the same place.
//
// `place` holds that state as an object of strings. `go` changes it and draws the page again. `remember` changes it
// without drawing, for a widget that has already updated itself. In both, a null value removes its key.

import { largestDataset } from "./data.js";
import { html } from "./dom.js";

// Only `dataset` outlives a change of view. These keys outlive a change of dataset, since they mean the same in all.
// The others, such as k, a domain, a module or a term, name a result of one dataset.
const PORTABLE_KEY = /^(view|gene|node|paint|brush|erase|search|show|order|shade|scroll|zoom\..*|.*\.(sort|filter|rows))$/;
const ADDRESS_INTERVAL_MS = 200; // Browsers limit how often the address may change.
const RESET = Symbol("reset");

export let place = placeInAddress();
// This is true while Back or a reload is drawing a place whose scroll position is known.
export let isRestoringScroll = false;

let drawPage;
let addressTimer;
let addressWrittenAt = -Infinity;

// Draw the place that the address names, now and whenever it changes.
export function followAddress(draw) {
  drawPage = draw;
  history.scrollRestoration = "manual";
  addEventListener("scroll", () => remember({ scroll: Math.round(scrollY) || null }));
  addEventListener("popstate", restorePlace);
  restorePlace();
}

function restorePlace() {
  clearTimeout(addressTimer);
  document.querySelector("dialog[open]")?.close();
  place = placeInAddress();
  isRestoringScroll = "scroll" in place;
  drawPage();
  isRestoringScroll = false;
}

export function redraw() {
  drawPage();
}

export function go(changes) {
  writeAddress();
  history.pushState(null, "", addressAfter(changes));
  place = placeInAddress();
  drawPage();
}

export function remember(changes) {
  place = placeAfter(changes);
  clearTimeout(addressTimer);
  const wait = addressWrittenAt + ADDRESS_INTERVAL_MS - performance.now();
  if (wait > 0) addressTimer = setTimeout(writeAddress, wait);
  else writeAddress();
}

function writeAddress() {
  clearTimeout(addressTimer);
  addressWrittenAt = performance.now();
  history.replaceState(null, "", addressAfter({}));
}

export function placeInAddress(hash = location.hash) {
  const [, view, query] = hash.match(/^#?([^?]*)\??(.*)/s);
  return { ...Object.fromEntries(new URLSearchParams(query)), view: view || "findings" };
}

// Return what still holds of a place in another dataset.
export function carriedTo(dataset, from) {
  const isSame = (dataset ?? largestDataset.name) === (from.dataset ?? largestDataset.name);
  return { ...Object.fromEntries(Object.entries(from).filter(([key]) => isSame || PORTABLE_KEY.test(key))), dataset };
}

function placeAfter(changes) {
  const { view = place.view, dataset = place.dataset } = changes;
  const keepsViewState = !changes[RESET] && view === place.view;
  const merged = { ...(keepsViewState ? carriedTo(dataset, place) : { view, dataset }), ...changes };
  const entries = Object.entries(merged).filter(([, value]) => (value ?? "") !== "");
  return Object.fromEntries(entries.map(([key, value]) => [key, String(value)]));
}

function addressAfter(changes) {
  const { view, ...keys } = placeAfter(changes);
  const query = String(new URLSearchParams(keys));
  return query ? `#${view}?${query}` : `#${view}`;
}

// Mark changes so that they drop the view's own keys, even if the view stays the same.
export const withReset = (changes) => ({ ...changes, [RESET]: true });

// Widgets go on changing the state after a link is drawn, so its address is renewed just before it can be used.
export function linkAttributes(changes) {
  const renew = ({ currentTarget }) => currentTarget.setAttribute("href", addressAfter(changes));
  const onclick = (event) => {
    const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
    if (opensElsewhere) return;
    event.preventDefault();
    go(changes);
  };
  return { href: addressAfter(changes), onclick, onpointerenter: renew, onfocus: renew };
}

export const link = (changes, ...children) => html("a", linkAttributes(changes), children);
