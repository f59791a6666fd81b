// The parts that charts are made of.

import { button, html, svg } from "./dom.js";
import { svgButton } from "./download.js";
import { enlarge } from "./widgets.js";

export const KEY_LINE_HEIGHT = 17;

export function chart(label, width, height, ...children) {
  return svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, children);
}

export function chartText(x, y, text, attributes) {
  return svg("text", { x, y, "font-size": 13, "text-anchor": "middle", fill: "#222", ...attributes }, text);
}

export function chartLine(x1, y1, x2, y2, attributes) {
  return svg("line", { x1, y1, x2, y2, stroke: "#222", ...attributes });
}

// Return the function that maps values from `low` to `high` onto positions from `start` to `end`.
export function linearScale(low, high, start, end) {
  return (value) => start + ((value - low) / (high - low || 1)) * (end - start);
}

// Each entry is [colour, text], and takes one line.
export function chartKey(x, entries) {
  return entries.map(([colour, text], line) => [
    svg("circle", { cx: x + 5, cy: 10 + KEY_LINE_HEIGHT * line, r: 5, fill: colour }),
    chartText(x + 15, 14 + KEY_LINE_HEIGHT * line, text, { "text-anchor": "start" }),
  ]);
}

// Return a figure that can be enlarged and saved. `draw` must return a new <svg> each time, or a node around one.
export function plate(name, draw, ...caption) {
  const holder = html("div", { class: "scroll", onclick: showLarge }, draw());
  const figure = holder.querySelector("svg");
  function showLarge() {
    enlarge(html("div", { class: "scroll" }, draw()), figure.ariaLabel);
  }
  return html("figure", { class: "plate" },
    holder,
    html("figcaption", {}, html("span", {}, caption), button("Enlarge", showLarge), svgButton(name, figure)));
}
