// All the embryos behind a comparison, ordered by one measure. The address holds that as `axis`, `stripe` and `measure`.

import { records } from "../../atlas/page_data/script/data.js";
import { controls, html, notFound, quiet } from "../../atlas/page_data/script/dom.js";
import { storedList } from "../../atlas/page_data/script/panels.js";
import { go, place } from "../../atlas/page_data/script/state.js";
import { column, dataTable } from "../../atlas/page_data/script/table.js";
import { formatted, groupBy, mean } from "../../atlas/page_data/script/util.js";
import { embryoLink } from "../../atlas/page_data/script/widgets.js";
import { byPValue, rowsWhere } from "./boundaries.js";

const KEYS = ["axis", "stripe", "measure"];

export function rankedEmbryos(dataset, pair, { dots, shifts, stripes }) {
  if (pair.notCompared === undefined) return null;
  const notCompared = new Set(storedList(dataset, pair.notCompared));
  const levels = new Map(records(pair.levels).map((row) => [row.embryo_id, row]));
  const embryos = rowsWhere(dataset.conditions.embryos, "gene", pair.gene)
    .filter(({ condition }) => [pair.condition, pair.versus].includes(condition))
    .map((row) => ({ ...row, ...levels.get(row.embryo_id), isCompared: !notCompared.has(row.embryo_id) }));
  if (!embryos.length) return null;
  // A `shift` below 0 puts the lowest values first.
  const ofWholePattern = [
    { measure: "score", name: "Score (over 1 is abnormal)", shift: 1 },
    { measure: "level", name: "Level, as measured", shift: (pair.level_ratio ?? 1) - 1 },
    { measure: "extent", name: "Extent (% of the area)", shift: (pair.extent_ratio ?? 1) - 1 },
  ].filter(({ measure }) => measure in embryos[0]);
  // A domain that the control lacks has no shift, but each embryo has its edges.
  const ofNewDomains = stripes.filter(({ change }) => change === "extra").flatMap(({ axis, stripe, domain }) =>
    ["start", "end"].map((measure) => ({ axis, stripe, measure, name: `${axis} ${domain} (extra): ${measure}`, unit: "%" })));
  const choices = [...ofWholePattern, ...shifts.filter(({ name }) => name).sort(byPValue), ...ofNewDomains];
  const isNamed = (choice) => KEYS.every((key) => (choice[key] ?? "") === (place[key] ?? ""));
  const chosen = place.measure ? choices.find(isNamed) : choices[0];
  if (!chosen) return notFound(`This comparison has no measure "${KEYS.map((key) => place[key]).join(" ").trim()}".`);

  const onchange = ({ target }) => go(Object.fromEntries(KEYS.map((key) => [key, choices[target.selectedIndex][key]])));
  const options = choices.map((choice) => html("option", { selected: choice === chosen ? "" : null }, choice.name));
  const has = (key) => embryos.some((row) => (row[key] ?? "") !== "");
  const columns = [
    column("Embryo", "embryo_id", (row) => embryoLink(row.embryo_id)),
    column("Condition", "condition"),
    has("age") && column("Age", "age"),
    chosen.measure !== "score" && column(chosen.stripe ? chosen.unit : chosen.name, "value"),
    column("Score", "score", ({ score }) => html(score > 1 ? "strong" : "span", {}, formatted(score))),
    notCompared.size > 0 && column("Compared", "isCompared"),
  ];
  return [
    html("h3", {}, "Its embryos"),
    controls(html("label", {}, "Ordered by ", html("select", { onchange }, options))),
    dataTable("embryos", columns, inOrder(embryos, chosen, dots, pair.condition), 12),
    quiet(`${pair.condition} comes first, from the most changed on. A score over 1, in bold, is abnormal. `,
      "An embryo without a value did not show the measure. ",
      notCompared.size > 0 && "One that is not compared lacks an age, or a batch that holds both groups."),
  ];
}

function inOrder(embryos, { axis, stripe, measure, shift }, dots, first) {
  const measured = dots.filter((dot) => dot.axis === axis && dot.stripe === stripe && dot[measure] !== null);
  const byEmbryo = groupBy(measured, (dot) => dot.embryo_id);
  function measureOf(embryo) {
    if (!stripe) return embryo[measure];
    return byEmbryo.has(embryo.embryo_id) ? mean(byEmbryo.get(embryo.embryo_id).map((dot) => dot[measure])) : null;
  }
  const sign = shift < 0 ? 1 : -1;
  return embryos.map((embryo) => ({ ...embryo, value: measureOf(embryo) })).sort((a, b) =>
    Number(b.condition === first) - Number(a.condition === first)
    || Number(b.isCompared) - Number(a.isCompared)
    || Number(a.value === null) - Number(b.value === null)
    || sign * (a.value - b.value));
}
