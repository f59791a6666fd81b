// Save figures as SVG, and tables as TSV.

import { button, html, svg } from "./dom.js";
import { present, wrapped } from "./util.js";

// A saved figure has no style sheet, so these styles are copied onto its elements.
const SVG_STYLES = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "stroke-linecap",
  "opacity", "font-family", "font-size", "font-style", "font-weight", "text-anchor", "dominant-baseline",
];

// A spreadsheet would run the first of these as a formula, and turn the others into numbers, dates or truth values.
const FORMULA = /^\s*[=+\-@]/;
const NUMBER_OR_TIME = /^[\s($€£.,]*\d[\d\s.,:/%()$€£-]*(e[+-]?\d+|[ap]m?)?\s*$/i; // 007, 4-6, 1e5
const MONTH = "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
  + "|nov(ember)?|dec(ember)?";
const DATE = new RegExp(`^(?=.*\\d)[\\d\\s./-]*(${MONTH})[\\d\\s.,/-]*$`, "i"); // Sep2, 6-Oct
const TRUTH_VALUE = /^\s*(true|false)\s*$/i;

const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel does not read a file as UTF-8.

const CAPTION_LETTERS = 100; // So many letters of a saved figure's caption fill its width.

// Join the parts of a file's name, without the characters that file systems refuse.
export const fileName = (...parts) => present(parts).join("_").replace(/[\s/\\:*?"<>|]+/g, "_");

// The name of a saved figure says what it shows, such as its gene, condition or k, and then the dataset.
export const figureName = (dataset, ...parts) => fileName(parts, dataset.name);

// Save a table for a spreadsheet. Text that the spreadsheet would change starts with an apostrophe.
export function saveTable(name, rows) {
  saveFile(`${name}.tsv`, BYTE_ORDER_MARK + tsvText(rows, [FORMULA, NUMBER_OR_TIME, DATE, TRUTH_VALUE]));
}

// Save a table that the workflow reads back. It expects an apostrophe only before a formula.
export function saveWorkflowInput(name, rows) {
  saveFile(`${name}.tsv`, tsvText(rows, [FORMULA]));
}

function tsvText(rows, needApostrophe) {
  function cell(value) {
    if (typeof value !== "string") return String(value ?? "");
    const text = needApostrophe.some((pattern) => pattern.test(value)) ? `'${value}` : value;
    // Some spreadsheets also split at commas and semicolons, after which a formula could start.
    return /["\t\r\n,;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }
  return rows.map((row) => `${row.map(cell).join("\t")}\n`).join("");
}

// Return a button that saves an <svg> of the page, as it looks there. The lines of `caption` are written under
// it, for a figure that relies on the page to say what it shows.
export function svgButton(name, figure, ...caption) {
  return button("SVG", () => {
    const copy = figure.cloneNode(true);
    const copiedNodes = copy.querySelectorAll("*");
    figure.querySelectorAll("*").forEach((node, index) => {
      const style = getComputedStyle(node);
      for (const key of SVG_STYLES) copiedNodes[index].setAttribute(key, style.getPropertyValue(key));
    });
    const saved = caption.length ? withCaption(copy, figure.viewBox.baseVal, present(caption)) : copy;
    saveFile(`${name}.svg`, new XMLSerializer().serializeToString(saved));
  });
}

function withCaption(figure, { width, height }, caption) {
  const size = (1.9 * width) / CAPTION_LETTERS;
  const lines = caption.flatMap((text) => wrapped(text, CAPTION_LETTERS));
  const style = { x: 4, "font-size": size, "font-family": "sans-serif" };
  return svg("svg", { viewBox: `0 0 ${width} ${height + 1.4 * size * (lines.length + 0.5)}` },
    svg("svg", { width, height }, [...figure.childNodes]), // This cuts off what lies outside the figure.
    lines.map((line, index) => svg("text", { ...style, y: height + 1.4 * size * (index + 1) }, line)));
}

function saveFile(name, text) {
  const url = URL.createObjectURL(new Blob([text]));
  html("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 10000); // By then the browser has read it.
}
