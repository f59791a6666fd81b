// One embryo of Quality: its rows, what can be done to it, and its card.

const FLIPS = ["none", "AP", "DV", "AP_DV"];
const EXCLUDED_BY_EYE = "excluded by eye";

const specimens = once(() => {
  const columns = Object.entries(content.quality.columns);
  const rows = columns[0][1].codes.map((_, n) =>
    Object.fromEntries(columns.map(([name, { values, codes }]) => [name, values[codes[n]]])));
  const pictures = new Map(content.quality.pictures.map((picture) => [picture.embryo, picture]));
  const embryos = groupBy(rows, ({ image, scene }) => (scene ? `${image} [${scene}]` : image));
  return [...embryos].map(([name, own]) => new Specimen(name, own, pictures.get(name)));
});

// A matrix has none.
const corrections = once(() => content.quality.corrections
  && new Corrections(content.quality.corrections, specimens().flatMap((each) => each.targets)));

class Specimen {
  // `open` rows are those that the sheet does not exclude. `lead` speaks for the whole embryo.
  constructor(name, rows, picture) {
    const open = rows.filter((row) => !row.is_fixed);
    const lead = open.find((row) => row.orientation) ?? open[0] ?? rows[0];
    Object.assign(this, { name, rows, picture, open, lead, whole: { ...lead, channel: "" } });
    this.isCorrectable = Boolean(content.quality.corrections) && open.length > 0;
    this.targets = this.isCorrectable ? [this.whole, ...open.filter((row) => row.channel)] : [];
    this.doubt = Math.max(...rows.map((row) => row.doubt ?? 0));
    this.sureness = Math.min(lead.confidence_ap ?? 2, lead.confidence_dv ?? 2);
  }

  get correction() {
    return this.isCorrectable ? corrections().of(this.whole) : NO_CORRECTION;
  }

  get flip() {
    return this.correction.flip || this.lead.stated_flip || this.lead.flip || "none";
  }

  get canTurn() {
    return this.isCorrectable && Boolean(this.picture?.is_level) && !this.correction.exclude;
  }

  get isCorrected() {
    return this.targets.some((target) => isCorrection(corrections().of(target)));
  }

  // Turning back to how the run or the sheet has it leaves no new correction.
  turn(axis) {
    if (!this.canTurn) return;
    const flip = FLIPS[FLIPS.indexOf(this.flip) ^ FLIPS.indexOf(axis)];
    const [read, stated] = [corrections().inRun(this.whole).flip, this.lead.stated_flip];
    if (flip === (read || stated || this.lead.flip || "none")) corrections().set(this.whole, { flip: read });
    else corrections().set(this.whole, { flip: flip === stated ? "" : flip });
  }

  confirm() {
    if (this.canTurn) corrections().set(this.whole, { flip: this.flip });
  }

  toggle(target = this.whole) {
    if (!this.isCorrectable) return;
    const reason = corrections().inRun(target).exclude || EXCLUDED_BY_EYE;
    corrections().set(target, { exclude: corrections().of(target).exclude ? "" : reason });
  }

  undo() {
    this.targets.forEach((target) => corrections().set(target, NO_CORRECTION));
  }
}

function specimenPicture({ picture, flip, lead }) {
  const [width, height] = picture.size;
  const [x, y] = [1, 2].map((axis) => (picture.is_level && FLIPS.indexOf(flip) & axis ? -1 : 1));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, style: `transform: scale(${x}, ${y})`, class: lead.status },
    svg("image", { href: `data:image/jpeg;base64,${picture.jpeg}`, width, height }),
    picture.outline && svg("polygon", { points: picture.outline }));
}

// Each gene stands beside its own reason.
function stainLine(specimen, row, act) {
  const dataset = datasets.find(({ name }) => name === row.dataset);
  const gene = dataset?.position.get(row.gene);
  const isSeparate = specimen.targets.includes(row);
  const excluded = isSeparate && corrections().of(row).exclude;
  const hasButton = isSeparate && (specimen.open.length > 1 || excluded);
  const reason = row.corrected?.includes("exclude") ? `left out of this run: ${row.reason}` : row.reason;
  return html("li", { class: excluded ? "struck" : null },
    html("strong", {}, gene === undefined ? row.symbol : geneLink(dataset, gene)),
    row.channel && ` (channel ${row.channel})`, " ",
    hasButton && [button(`${excluded ? "Keep" : "Exclude"} channel`, act(() => specimen.toggle(row))), " "],
    reason && html("span", { class: row.status === "ok" ? "remark" : "rejected" },
      row.is_fixed ? `excluded before the run: ${reason}` : reason));
}

function orientationEvidence(row) {
  const confidences = ["ap", "dv"].filter((axis) => row[`confidence_${axis}`] !== null)
    .map((axis) => `${axis.toUpperCase()} ${formatted(row[`confidence_${axis}`])}`);
  const verdict = row.unsure_of ? `unsure of ${row.unsure_of.replace("_", " and ")}` : row.orientation;
  const grounds = row.oriented_by && ` (by ${row.oriented_by})`;
  return `flip ${row.flip}, ${verdict}${grounds}. Confidence: ${confidences.join(", ")}`;
}

function specimenFacts({ lead, rows, doubt }) {
  const uses = [...new Set(rows.filter((row) => row.status === "ok").map((row) => row.used_for ?? "everything"))];
  const suggested = lead.suggested_stage
    ? `; looks like ${lead.suggested_stage} (confidence ${formatted(lead.stage_confidence)})` : "";
  const facts = {
    Condition: lead.condition,
    Orientation: lead.orientation && orientationEvidence(lead),
    "Used for": uses.join(", ") || "nothing",
    Stage: (lead.stage || suggested) && `${lead.stage || "not"} stated${suggested}`,
    Doubt: lead.orientation && formatted(doubt),
  };
  const fact = ([name, text]) => text && [html("dt", {}, name), html("dd", {}, text)];
  return html("dl", {}, Object.entries(facts).map(fact));
}

function correctionNote(specimen) {
  const { targets, correction: { flip, exclude } } = specimen;
  const channels = targets.slice(1).filter((row) => corrections().of(row).exclude);
  const what = [flip && `flip ${flip}`, exclude && "excluded", channels.map((row) => `${row.symbol} excluded`)];
  const state = (targets.some((each) => corrections().isUnsaved(each)) && "not yet downloaded")
    || (targets.some((each) => corrections().isPending(each)) && "downloaded, and waits for a run")
    || (specimen.isCorrected && "in these results");
  const text = present(what).join(", ") || "undone, from the next run on";
  return state && html("p", { class: "yours" }, `Yours: ${text} (${state})`);
}

// `act` makes a handler of a change. With `open`, the picture is a button that enlarges it.
function specimenCard(specimen, act, open) {
  const { name, picture, correction } = specimen;
  const absent = corrections() ? "No picture" : "A row of a matrix";
  const [drawn, note] = [picture ? specimenPicture(specimen) : absent, correctionNote(specimen)];
  const classes = present(["specimen", note && "changed", correction.exclude && "excluded"]).join(" ");
  return html("figure", { class: classes, "data-image": name },
    open ? html("button", { class: "picture", onclick: open, "aria-label": `Enlarge ${name}` }, drawn)
      : html("div", { class: "picture" }, drawn),
    specimen.isCorrectable && controls(
      specimen.canTurn && [
        button("Flip AP", act(() => specimen.turn("AP"))),
        button("Flip DV", act(() => specimen.turn("DV"))),
        button("Confirm", act(() => specimen.confirm())),
      ],
      button(correction.exclude ? "Keep" : "Exclude", act(() => specimen.toggle())),
      specimen.isCorrected && button("Undo", act(() => specimen.undo()))),
    html("figcaption", {},
      note,
      html("ul", {}, specimen.rows.map((row) => stainLine(specimen, row, act))),
      quiet(name),
      specimenFacts(specimen)));
}
