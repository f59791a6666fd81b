// A table that sorts, filters, pages and downloads. Its state is NAME.sort, NAME.filter and NAME.page.
// A column is {title, value(row), show(row)}. One without `value` is only a picture.

const column = (title, key, show) => ({ title, value: (row) => row[key], show });

function compareValues(first, second) {
  if (typeof first === "string") return first.localeCompare(second, undefined, { numeric: true });
  return first - second;
}

// The page holds four digits, so what it computes from them has no more.
const toPageDigits = (value) => (typeof value === "number" && value % 1 ? Number(value.toPrecision(4)) : value);

function dataTable(name, columns, rows, pageSize = 10) {
  const valued = columns.filter((each) => each.value);
  const [body, status] = [html("tbody"), html("span", { class: "quiet" })];
  const state = (key) => place[`${name}.${key}`] ?? "";
  const sortedColumn = () => valued.find((each) => each.title === state("sort").replace(/^-/, ""));
  let [shown, page] = [rows, 0];

  function arrange(wanted) {
    const [query, sign] = [state("filter").trim().toLowerCase(), state("sort").startsWith("-") ? -1 : 1];
    const sorted = sortedColumn();
    const matches = (row) => valued.some((each) => formatted(each.value(row)).toLowerCase().includes(query));
    shown = query ? rows.filter(matches) : [...rows];
    if (sorted) {
      shown.sort((a, b) => {
        const [first, second] = [sorted.value(a) ?? null, sorted.value(b) ?? null];
        if (first === null || second === null) return (first === null) - (second === null);
        return sign * compareValues(first, second);
      });
    }
    const order = sign > 0 ? "ascending" : "descending";
    headings.forEach((heading, n) => (heading.ariaSort = columns[n] === sorted ? order : null));
    turnTo(wanted);
  }

  function rearrange(key, value) {
    remember({ [`${name}.${key}`]: value, ...firstPages(name) });
    arrange(0);
  }

  function turn(step) {
    turnTo(page + step);
    remember({ [`${name}.page`]: page ? page + 1 : null });
  }

  function turnTo(wanted) {
    page = Math.max(0, Math.min(wanted, Math.ceil(shown.length / pageSize) - 1));
    const onPage = shown.slice(page * pageSize, (page + 1) * pageSize);
    const cell = (each, row) => html("td", {}, each.show ? each.show(row) : formatted(each.value(row)));
    replace(body, onPage.map((row) => html("tr", {}, columns.map((each) => cell(each, row)))));
    const span = `${page * pageSize + 1}–${page * pageSize + onPage.length}`;
    const filtered = shown.length < rows.length ? ` that match, among ${rows.length}` : "";
    status.textContent = `${shown.length ? `${span} of ${shown.length}` : "No rows"}${filtered}`;
    if (state("sort") && !sortedColumn()) status.append(`. There is no column "${state("sort")}" to sort by.`);
  }

  const turner = (sign, title, step) => fill(button(sign, () => turn(step)), { title }, []);
  const sortBy = ({ title }) => rearrange("sort", state("sort") === title ? `-${title}` : title);
  const value = state("filter");
  const oninput = ({ target }) => rearrange("filter", target.value);
  const headings = columns.map((each) =>
    html("th", {}, each.value ? button(each.title, () => sortBy(each)) : each.title));
  const saved = (row) => valued.map((each) => toPageDigits(each.value(row)));
  const cells = () => [valued.map((each) => each.title), ...shown.map(saved)];
  arrange((Math.floor(state("page")) || 1) - 1);
  return html("div", { "data-table": name },
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body)),
    controls(
      html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", size: 10, value, oninput }),
      rows.length > pageSize && [turner("‹", "Previous page", -1), turner("›", "Next page", 1)],
      status,
      button("xlsx", () => saveWorkbook(name, cells())),
      button("TSV", () => saveTsv(name, cells()))));
}
