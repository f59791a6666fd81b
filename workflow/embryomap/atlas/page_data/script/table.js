// A table that can be sorted, filtered, paged and downloaded.
// The table NAME keeps its state in the address, as NAME.sort, NAME.filter and NAME.page. NAME.rows is a digest of the
// rows that the last two were chosen on, so that they never pass to the table of another domain, gene or stage.

import { button, controls, html, setChildren, withAttributes } from "./dom.js";
import { fileName, saveTable } from "./download.js";
import { geneNamed } from "./search.js";
import { place, remember } from "./state.js";
import { cached, clamp, compareValues, digest, formatted, present } from "./util.js";

// A column is {title, value(row), show(row)}. `value` is what is sorted, filtered and saved, and `show` draws the
// cell if it is more than that value. A column without `value` holds pictures.
export const column = (title, key, show) => ({ title, value: (row) => row[key], show });

// The page's numbers have four significant digits, so what it computes from them has no more.
function withKnownDigits(value) {
  return typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(4)) : value;
}

// Missing values come last in both directions.
function compareRows(valueOfRow, sign) {
  return (a, b) => {
    const [first, second] = [valueOfRow(a) ?? null, valueOfRow(b) ?? null];
    if (first === null || second === null) return Number(first === null) - Number(second === null);
    return sign * compareValues(first, second);
  };
}

// `givenColumns` may be nested, and absent ones are skipped.
export function dataTable(name, givenColumns, rows, pageSize = 10) {
  const columns = present(givenColumns);
  const valueColumns = columns.filter((each) => each.value);
  const state = (key) => place[`${name}.${key}`] ?? "";
  const sortColumn = () => valueColumns.find(({ title }) => title === state("sort").replace(/^-/, ""));
  const body = html("tbody");
  const status = html("span", { class: "quiet" });
  const headings = columns.map(({ title, value }) => html("th", {}, value ? button(title, () => sortBy(title)) : title));
  const rowsDigest = cached(() => digest(rows.map((row) => valueColumns.map((each) => each.value(row))).join()));
  let shown = rows;
  let page = 0;

  function filterAndSort() {
    const query = state("filter").trim().toLowerCase();
    const symbol = geneNamed(state("filter").trim())?.symbol;
    const isMatch = (text) => text.toLowerCase().includes(query) || text.split(", ").includes(symbol);
    const matches = (row) => valueColumns.some((each) => isMatch(formatted(each.value(row))));
    shown = query ? rows.filter(matches) : [...rows];
    const sorted = sortColumn();
    const isDescending = state("sort").startsWith("-");
    if (sorted) shown.sort(compareRows(sorted.value, isDescending ? -1 : 1));
    const order = isDescending ? "descending" : "ascending";
    headings.forEach((heading, index) => {
      heading.ariaSort = columns[index] === sorted ? order : null;
    });
  }

  function showPage(wanted) {
    page = clamp(wanted, 0, Math.ceil(shown.length / pageSize) - 1);
    const first = page * pageSize;
    const onPage = shown.slice(first, first + pageSize);
    const cell = (each, row) => html("td", {}, each.show ? each.show(row) : formatted(each.value(row)));
    setChildren(body, onPage.map((row) => html("tr", {}, columns.map((each) => cell(each, row)))));
    setChildren(status,
      shown.length ? `${first + 1}–${first + onPage.length} of ${shown.length}` : "No rows",
      shown.length < rows.length && ` that match, among ${rows.length}`,
      state("sort") && !sortColumn() && `. There is no column "${state("sort")}" to sort by.`);
  }

  function save(changes) {
    const hasChoice = (changes.filter ?? state("filter")) || changes.page;
    const entries = Object.entries({ ...changes, rows: hasChoice ? rowsDigest() : null });
    remember(Object.fromEntries(entries.map(([key, value]) => [`${name}.${key}`, value])));
  }

  function changeState(key, value) {
    save({ [key]: value, page: null });
    filterAndSort();
    showPage(0);
  }

  // A second click on a heading reverses the order, which the address marks with a minus.
  function sortBy(title) {
    changeState("sort", state("sort") === title ? `-${title}` : title);
  }

  function pageButton(symbol, title, step) {
    const turn = () => {
      showPage(page + step);
      save({ page: page ? page + 1 : null });
    };
    return withAttributes(button(symbol, turn), { title });
  }

  function download() {
    const values = shown.map((row) => valueColumns.map((each) => withKnownDigits(each.value(row))));
    saveTable(fileName(name, place.gene, place.condition, place.k && `k${place.k}`, place.dataset), [valueColumns.map((each) => each.title), ...values]);
  }

  if (state("rows") && state("rows") !== rowsDigest()) save({ filter: "", page: null });
  filterAndSort();
  showPage((Math.floor(state("page")) || 1) - 1);
  return html("div", { "data-table": name },
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body)),
    controls(
      html("input", {
        type: "search", placeholder: "Filter", "aria-label": "Filter", size: 10, value: state("filter"),
        oninput: ({ target }) => changeState("filter", target.value),
      }),
      rows.length > pageSize && [pageButton("‹", "Previous page", -1), pageButton("›", "Next page", 1)],
      status,
      withAttributes(button("TSV", download), { title: "Save these rows. The run's main tables are in tables.xlsx." })));
}
