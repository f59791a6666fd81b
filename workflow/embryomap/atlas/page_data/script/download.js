// Save figures as SVG, and tables as TSV.

import { button, html } from "./dom.js";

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

// Return a button that saves an <svg> of the page, as it looks there.
export function svgButton(name, figure) {
  return button("SVG", () => {
    const copy = figure.cloneNode(true);
    const copiedNodes = copy.querySelectorAll("*");
    figure.querySelectorAll("*").forEach((node, index) => {
      const style = getComputedStyle(node);
      for (const key of SVG_STYLES) copiedNodes[index].setAttribute(key, style.getPropertyValue(key));
    });
    saveFile(`${name}.svg`, new XMLSerializer().serializeToString(copy));
  });
}

function saveFile(name, text) {
  const url = URL.createObjectURL(new Blob([text]));
  html("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 10000); // By then the browser has read it.
}
