// What differs in each comparison: in a few words, and as a grid of conditions by genes that opens the findings.

import { content, records } from "../../atlas/page_data/script/data.js";
import { html, quiet } from "../../atlas/page_data/script/dom.js";
import { link, withReset } from "../../atlas/page_data/script/state.js";
import { distinct, groupBy, present } from "../../atlas/page_data/script/util.js";

// A few comparisons need no overview, and more rows or columns than this would not fit the first screen.
const MIN_COMPARISONS = 4;
const MAX_SIDE = 10;

// Return the function that counts a comparison's tested and shifted measures, and names its changed domains.
export function boundaryChanges({ boundaries }) {
  const keyOf = ({ gene, condition, versus = content.control }) => JSON.stringify([gene, condition, versus]);
  const shifts = groupBy(records(boundaries.shifts).filter(({ fdr }) => fdr !== null), keyOf);
  const stripes = groupBy(records(boundaries.stripes).filter(({ change }) => change), keyOf);
  return (row) => {
    const tested = shifts.get(keyOf(row)) ?? [];
    const byChange = groupBy(stripes.get(keyOf(row)) ?? [], ({ change }) => change);
    // Beside new domains, those that are missing may only have moved far, so neither is counted.
    const counted = [...byChange].map(([change, some]) => `${some.length} ${change}`);
    const domains = counted.length > 1 ? "rearranged" : counted.join();
    return { tested: tested.length, shifted: tested.filter(({ found }) => found).length, domains };
  };
}

export function overview(dataset) {
  const rows = records(dataset.conditions?.rows).filter(({ versus }) => versus === content.control);
  const [conditions, symbols] = ["condition", "symbol"].map((key) => distinct(rows.map((row) => row[key])).sort());
  if (rows.length < MIN_COMPARISONS || Math.max(conditions.length, symbols.length) > MAX_SIDE) return null;
  const changesOf = boundaryChanges(dataset);

  function cell(condition, symbol) {
    const row = rows.find((each) => each.condition === condition && each.symbol === symbol);
    if (!row) return html("td");
    const changes = inFewWords(row, changesOf(row), dataset.conditions.throughout);
    const words = changes.join("; ") || (row.tested ? "no difference found" : "not tested");
    const place = withReset({ view: "conditions", dataset: dataset.name, gene: symbol, condition });
    return html("td", { class: changes.length ? "differs" : null },
      link(place, words), changes.length > 0 && row.batch_confounded && " *");
  }

  const table = html("table", {},
    html("tr", {}, html("td"), symbols.map((symbol) => html("th", {}, symbol))),
    conditions.map((name) => html("tr", {}, html("th", {}, name), symbols.map((symbol) => cell(name, symbol)))));
  return [
    html("div", { class: "scroll" }, table),
    quiet("A shaded cell has a statistically significant difference. Each leads to its tests and its embryos.",
      rows.some((row) => row.batch_confounded) && " * Stained apart from the control, so it may be the batch."),
  ];
}

// Give the plainest change of the pattern, and any change of its level.
function inFewWords(row, { shifted, domains }, throughout) {
  const pattern = present([
    row.differs && ["pattern lost", "pattern gained"].includes(row.change) && row.change,
    row.differs && row.change.includes("expanded") && row.extent >= throughout && "on throughout",
    domains && `domains: ${domains}`,
    shifted > 0 && "shifted",
    row.differs && "pattern differs",
  ]);
  // Where the domains are other ones, it is the brightest of each that are compared.
  const level = row.level_differs && `×${row.level_ratio.toFixed(2)} as bright${domains ? " at its peak" : ""}`;
  return present([pattern[0], level]);
}
