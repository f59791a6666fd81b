// Build elements. Strings always become text nodes, so a user's text is never read as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...contents(node, children));
  return node;
}

const P_VALUE = /(\b(?:p|FDR) [=<≤] [\d.]*\d(?:e-\d+)?|\b\d(?:\.\d+)?e-\d+)/;

// In running text and in tables, a p-value stays on one line.
function contents(node, children) {
  const whole = (text) => text.split(P_VALUE).map((part, n) => (n % 2 ? nowrap(part) : part));
  const wraps = node.matches("p, li, td, dd, figcaption");
  return present(present(children).map((child) => (wraps && typeof child === "string" ? whole(child) : child)));
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const replace = (node, ...children) => node.replaceChildren(...contents(node, children));

const nowrap = (text) => html("span", { class: "nowrap" }, text);
const card = (...children) => html("div", { class: "card" }, ...children);
const quiet = (...children) => html("p", { class: "quiet" }, ...children);
const controls = (...children) => html("div", { class: "controls" }, ...children);
const split = (left, right) => html("div", { class: "split" }, html("div", {}, left), html("div", {}, right));
const button = (text, onclick, pressed) => html("button", { onclick, "aria-pressed": pressed }, text);

const notFound = (text, ...more) => card(html("p", { role: "alert" }, text), ...more);

// Call before drawing anew, and call the result after: focus returns to the like of what had it, or to `otherwise`.
function focusKeeper(otherwise) {
  const focused = document.activeElement;
  const name = (node) => node.getAttribute("aria-label") ?? node.textContent;
  const alike = () => [...document.querySelectorAll(focused.tagName)]
    .filter((node) => name(node) === name(focused) && node.getClientRects().length);
  if (focused === document.body || focused === otherwise) return () => {};
  const index = alike().indexOf(focused);
  return () => (alike().at(Math.min(index, alike().length - 1)) ?? otherwise)?.focus({ preventScroll: true });
}

function formatted(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number" || Number.isInteger(value)) return String(value ?? "");
  return Math.abs(value) < 0.001 ? value.toExponential(1) : String(Number(value.toPrecision(3)));
}
