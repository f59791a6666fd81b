// A table that sorts, filters, pages and downloads.
// A column is {title, value(row), show(row)}. One without `value` is only a picture.

const column = (title, key, show) => ({ title, value: (row) => row[key], show });

function compareValues(first, second) {
  if (typeof first === "string") return first.localeCompare(second, undefined, { numeric: true });
  return first - second;
}

function dataTable(name, columns, rows, pageSize = 10) {
  const valued = columns.filter((each) => each.value);
  const [body, status] = [html("tbody"), html("span", { class: "quiet" })];
  let [shown, page, query, sorted, sign] = [rows, 0, "", null, 1];

  function arrange() {
    const matches = (row) => valued.some((each) => formatted(each.value(row)).toLowerCase().includes(query));
    shown = query ? rows.filter(matches) : [...rows];
    if (sorted) {
      shown.sort((a, b) => {
        const [first, second] = [sorted.value(a) ?? null, sorted.value(b) ?? null];
        if (first === null || second === null) return (first === null) - (second === null);
        return sign * compareValues(first, second);
      });
    }
    turnTo(0);
  }

  function turnTo(wanted) {
    page = Math.max(0, Math.min(wanted, Math.ceil(shown.length / pageSize) - 1));
    const onPage = shown.slice(page * pageSize, (page + 1) * pageSize);
    const cell = (each, row) => html("td", {}, each.show ? each.show(row) : formatted(each.value(row)));
    replace(body, onPage.map((row) => html("tr", {}, columns.map((each) => cell(each, row)))));
    const span = `${page * pageSize + 1}–${page * pageSize + onPage.length}`;
    status.textContent = shown.length ? `${span} of ${shown.length}` : "No rows";
  }

  function sortBy(each, heading) {
    [sign, sorted] = [sorted === each ? -sign : 1, each];
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    arrange();
  }

  function filter(event) {
    query = event.target.value.trim().toLowerCase();
    arrange();
  }

  const headings = columns.map((each, n) =>
    html("th", {}, each.value ? button(each.title, () => sortBy(each, headings[n])) : each.title));
  const cells = () => [valued.map((each) => each.title), ...shown.map((row) => valued.map((each) => each.value(row)))];
  turnTo(0);
  return html("div", { "data-table": name },
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body)),
    controls(
      html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", size: 10, oninput: filter }),
      rows.length > pageSize && [button("‹", () => turnTo(page - 1)), button("›", () => turnTo(page + 1))],
      status,
      button("xlsx", () => saveWorkbook(name, cells())),
      button("TSV", () => saveTsv(name, cells()))));
}
