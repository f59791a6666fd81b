// Build elements. A string always becomes a text node, so a user's text is never read as markup.

import { present } from "./util.js";

const P_VALUE = /(\b(?:p|FDR) [=<≤] [\d.]*\d(?:e-\d+)?|\b\d(?:\.\d+)?e-\d+)/;

// Set a node's attributes and return it. A name such as "onclick" adds a listener, and a null value is skipped.
export function withAttributes(node, attributes = {}) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  return node;
}

// Replace a node's children and return it. Children may be nested lists, and absent ones are skipped.
export function setChildren(node, ...children) {
  const isRunningText = node.matches("p, li, td, dd, figcaption");
  const prepared = present(children).map((child) =>
    (isRunningText && typeof child === "string" ? withUnbrokenPValues(child) : child));
  node.replaceChildren(...present(prepared));
  return node;
}

// A line must not break inside a p-value. Splitting at a captured pattern puts the matches at the odd indices.
function withUnbrokenPValues(text) {
  return text.split(P_VALUE).map((part, index) => (index % 2 ? html("span", { class: "nowrap" }, part) : part));
}

export function html(tag, attributes, ...children) {
  return setChildren(withAttributes(document.createElement(tag), attributes), children);
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return setChildren(withAttributes(node, attributes), children);
}

export const card = (...children) => html("div", { class: "card" }, children);
export const quiet = (...children) => html("p", { class: "quiet" }, children);
export const controls = (...children) => html("div", { class: "controls" }, children);
export const sideBySide = (left, right) => html("div", { class: "split" }, html("div", {}, left), html("div", {}, right));
export const button = (text, onclick, isPressed) => html("button", { onclick, "aria-pressed": isPressed }, text);
export const captioned = (picture, ...caption) => html("figure", {}, picture, html("figcaption", {}, caption));
export const notFound = (text, ...more) => card(html("p", { role: "alert" }, text), more);

// A list of those names in `facts` that have a text, each beside its text.
export function factList(facts, attributes = {}) {
  const entries = Object.entries(facts).filter(([, text]) => text);
  return html("dl", attributes, entries.map(([name, text]) => [html("dt", {}, name), html("dd", {}, text)]));
}

// Call this before redrawing, and call its result afterwards. The focus then moves to the new element that has the
// same tag and label as the one that had it or, if there is none, to `fallback`.
export function saveFocus(fallback) {
  const focused = document.activeElement;
  if (focused === document.body || focused === fallback) return () => {};
  const labelOf = (node) => node.getAttribute("aria-label") ?? node.textContent;
  const lookalikes = () => [...document.querySelectorAll(focused.tagName)]
    .filter((node) => labelOf(node) === labelOf(focused) && node.getClientRects().length);
  const index = lookalikes().indexOf(focused);
  return () => {
    const candidates = lookalikes();
    (candidates.at(Math.min(index, candidates.length - 1)) ?? fallback)?.focus({ preventScroll: true });
  };
}
