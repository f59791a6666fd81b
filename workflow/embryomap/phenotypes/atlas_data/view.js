// Conditions against the control: a list, and all about the chosen gene and condition.

const asPercent = (share) => `${Math.round(100 * share)}%`;

function patternVerdict(row) {
  if (!row.tested) return "Not tested";
  const verdict = row.differs ? `Differs: ${row.change}` : "No difference found";
  return `${verdict}${row.batch_confounded ? ", batch confounded" : ""}`;
}

function levelVerdict(row) {
  if (row.level_ratio === null) return "Not compared.";
  const verdict = row.level_differs ? "It differs within batches" : "No difference found";
  return `×${withInterval(row.level_ratio, row.level_low, row.level_high)} of the control's` +
    `${row.level_relative ? ", relative to the reference gene" : ""}. ` +
    (row.level_p === null ? "Not tested, for want of a shared batch." : `${verdict} (p = ${formatted(row.level_p)}).`);
}

function penetranceVerdict(row) {
  if (row.n_abnormal === null) return "No embryo could be scored.";
  return `${row.n_abnormal} of ${row.n_scored} embryos are abnormal: ${asPercent(row.penetrance)} (95% CI ` +
    `${asPercent(row.penetrance_low)} to ${asPercent(row.penetrance_high)}). Among the controls: ` +
    `${row.n_control_abnormal}.`;
}

function verdictList(row) {
  const pattern = `${patternVerdict(row)}${row.tested ? ` (p = ${formatted(row.p)}, FDR ${formatted(row.fdr)})` : ""}.`;
  const embryos = `${row.n_embryos} against ${row.n_control}${row.n_left_out ? `; ${row.n_left_out} left out` : ""}.`;
  const entries = {
    Pattern: pattern, Level: levelVerdict(row), Penetrance: penetranceVerdict(row), Embryos: embryos, Note: row.note,
  };
  return html("dl", { class: "verdicts" }, Object.entries(entries)
    .map(([name, text]) => text && [html("dt", {}, name), html("dd", {}, text)]));
}

// Without its pictures, a comparison has the means of the locations.
function meanMaps(dataset, row) {
  const names = [content.control, row.condition];
  const means = row.pictures?.means ?? names.map((name) => dataset.mean(dataset.position.get(row.gene), name));
  const scale = stainScale(highest(means.filter(Boolean).map((mean) => mean.high ?? highest(mean))));
  return names.map((name, n) => {
    const title = clipped(name, 30) + (row.pictures ? ` (n = ${row.pictures.counts[n]})` : "");
    const draw = () => stainMap(dataset, means[n], scale, { title, ink: conditionColour(dataset, name) });
    return means[n] ? plate(`${row.symbol} in ${name}`, draw, "Mean stain") : quiet(`No map of ${name}.`);
  });
}

function differenceMaps(dataset, row) {
  const { difference, reach } = row.pictures ?? {};
  const [name, hasPixels] = [`${row.symbol} in ${row.condition}`, difference?.shape.length === 2];
  const [values, significant] = [row.percent?.map((value) => value / 100), new Set(row.significant)];
  const located = () => stainMap(dataset, values, changeScale(reach ?? Math.max(1, highest(values.map(Math.abs)))), {
    title: hasPixels ? "Difference, by location" : "Difference", label: (cell) => significant.has(cell),
  });
  const pixels = () => stainMap(dataset, difference, changeScale(reach), { title: "Difference" });
  return [
    hasPixels && plate(`${name}, difference`, pixels, "Red is more, blue less"),
    values && plate(`${name}, locations`, located,
      !row.tested ? "Not tested" : significant.size ? "Significant regions are outlined" : "None is significant alone"),
  ];
}

function profilePlates(dataset, { symbol, condition, pictures: { profiles } }) {
  const top = highest(profiles.flatMap(({ points }) => records(points).map(({ mean, sd }) => mean + sd))) || 1;
  return [...new Set(profiles.map(({ axis }) => axis))].map((axis) => plate(
    `${symbol} in ${condition}, ${axis} profile`,
    () => profileChart(dataset, axis, profiles, top), `${axis} profile: mean and standard deviation`));
}

function embryoPlate(dataset, { image, scene, unsure_of: unsure, score, picture }, scale) {
  const name = scene ? `${image} [${scene}]` : image;
  const caption = [
    dataset.photographed ? link({ view: "quality", dataset: dataset.name, image, scene }, name) : name,
    `, score ${score.toFixed(2)} `,
    unsure && html("span", { class: "flag" }, `${unsure} unsure`),
  ];
  return picture
    ? plate(name, () => stainMap(dataset, picture, scale), caption)
    : captioned(quiet("It has no map, and was scored by its AP profile."), caption);
}

function abnormalEmbryos(dataset, row) {
  const { scores, typical, abnormal } = row.pictures;
  if (row.n_abnormal === null) return null;
  const names = [content.control, row.condition];
  const scale = stainScale(highest([...typical, ...abnormal].map(({ picture }) => picture?.high ?? 0)));
  const group = (name, title, embryos) => html("div",
    { "data-embryos": name, style: `border-color: ${conditionColour(dataset, name)}` },
    html("h4", {}, `${name}: ${title}`),
    html("div", { class: "plates small" }, embryos.map((embryo) => embryoPlate(dataset, embryo, scale))));
  return card(
    html("h3", {}, "Abnormal embryos"),
    html("div", { class: "plates" },
      plate(`${row.symbol} in ${row.condition}, scores`, () => scoreChart(dataset, names, scores))),
    quiet("All have one scale of stain.", dataset.photographed && " A name opens the photograph under Quality."),
    split(
      group(names[0], `${typical.length} typical of ${scores[0].length}`, typical),
      group(names[1], abnormal.length ? `${abnormal.length} abnormal, the highest score first` : "none", abnormal)));
}

function comparisonAnswer(dataset, row) {
  const found = boundariesOf(dataset, row.gene, [content.control, row.condition]);
  const unsure = row.pictures?.unsure ? `, but unsure in ${row.pictures.unsure} of these embryos` : "";
  return html("div", { id: "comparison" },
    card(
      answerHeading(dataset, row, `, against ${content.control}`),
      verdictList(row),
      stripeChanges(found),
      html("div", { class: "plates" },
        meanMaps(dataset, row), differenceMaps(dataset, row), row.pictures && profilePlates(dataset, row)),
      quiet(dataset.placed ? `Anterior is left and dorsal up${unsure}.` : orientationNote(dataset),
        " The difference and p are of the pattern, with gain and background matched."),
      !row.pictures && row.n_embryos + row.n_control > 0 && quiet("Its maps from the pixels, profiles and embryos " +
        "did not fit in the atlas. See conditions/differences.pdf and conditions/abnormal.pdf.")),
    dataset.placed && card(
      html("h3", {}, "Boundaries and their shifts"),
      split(boundaryPlates(dataset, row.symbol, found), !found.isCut && shiftTable(found))),
    row.pictures && abnormalEmbryos(dataset, row));
}

function comparisonTable(dataset, rows) {
  const key = ({ gene, condition }) => JSON.stringify([gene, condition]);
  const [shifts, stripes] = ["shifts", "stripes"].map((name) => groupBy(records(dataset.boundaries[name]), key));
  const shifted = (row) => {
    const tested = (shifts.get(key(row)) ?? []).filter(({ fdr }) => fdr !== null);
    if (dataset.boundaries.cut.includes(row.gene)) return "see shifts.tsv";
    return tested.length ? `${tested.filter(({ found }) => found).length} of ${tested.length}` : "not tested";
  };
  const changes = (row) => [...groupBy(stripes.get(key(row)) ?? [], ({ change }) => change)]
    .filter(([change]) => change).map(([change, some]) => `${some.length} ${change}`).join(", ");
  return dataTable("conditions", [
    choiceColumn("shifts"),
    column("Condition", "condition"),
    { title: "Pattern", value: patternVerdict },
    column("p", "p"),
    { title: "Measures shifted", value: shifted },
    { title: "Stripes", value: changes },
    column("Level", "level_ratio"),
    { title: "Level differs", value: (row) => (row.level_p === null ? "not tested" : formatted(row.level_differs)) },
    column("Abnormal", "n_abnormal"),
    column("Embryos", "n_embryos"),
    column("Controls", "n_control"),
  ], rows, 8);
}

function conditionsView(dataset) {
  const { significant, percent, pictures } = dataset.conditions;
  const rows = records(dataset.conditions.rows)
    .map((row, n) => ({ ...row, significant: significant[n], percent: percent[n], pictures: pictures[n] }))
    .sort((a, b) => (a.p ?? 2) - (b.p ?? 2));
  if (!rows.length) return card("This dataset has no condition but the control.");
  const untested = rows.filter(({ tested }) => !tested);
  const reasons = [choiceColumn("shifts"), column("Condition", "condition"), column("Why", "note")];
  return [
    card(html("h2", {}, `Against the control (${content.control})`), comparisonTable(dataset, rows)),
    untested.length > 0 && card(
      html("h3", {}, "Could not be tested"),
      dataTable("untested", reasons, untested, 4)),
    chosenAnswer(rows, "comparison", (row) => comparisonAnswer(dataset, row)),
  ];
}

if (datasets[0].conditions) VIEWS.conditions = conditionsView;
