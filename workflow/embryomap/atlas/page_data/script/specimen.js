// One embryo under Quality: what is known of it, how it can be corrected, and its card.

import { Corrections, isCorrection, NO_CORRECTION } from "./corrections.js";
import { content, datasetNamed } from "./data.js";
import { button, captioned, controls, factList, html, quiet, svg } from "./dom.js";
import { cached, distinct, formatted, groupBy, present } from "./util.js";
import { geneLink } from "./widgets.js";

const EXCLUDED_BY_EYE = "excluded by eye";

// A flip is written as the axes that it reverses: none, AP, DV or AP_DV.
const reverses = (flip, axis) => flip.split("_").includes(axis);

function flippedAgain(flip, axis) {
  const axes = ["AP", "DV"].filter((each) => reverses(flip, each) !== (each === axis));
  return axes.join("_") || "none";
}

// Return the axes along which one flip differs from another.
const axesBetween = (first, second) => ["AP", "DV"].filter((axis) => reverses(first, axis) !== reverses(second, axis));

export const specimens = cached(() => {
  const columns = Object.entries(content.quality.columns);
  const rows = content.quality.columns.embryo_id.codes.map((_, index) =>
    Object.fromEntries(columns.map(([name, { values, codes }]) => [name, values[codes[index]]])));
  const pictures = new Map(content.quality.pictures.map((picture) => [picture.embryo, picture]));
  return [...groupBy(rows, (row) => row.embryo_id)].map(([id, own]) => new Specimen(id, own, pictures.get(id)));
});

// This returns null for a study of a matrix, which has no pictures to correct.
export const corrections = cached(() => {
  const file = content.quality.corrections;
  return file ? new Corrections(file, specimens().flatMap((specimen) => specimen.targets)) : null;
});

class Specimen {
  // `rows` are the embryo's rows of images.tsv, one for each stain or counterstain.
  constructor(id, rows, picture) {
    this.id = id;
    this.rows = rows;
    this.picture = picture;
    // A row that the sheet itself excludes is fixed: no correction can bring it back.
    this.correctableRows = rows.filter((row) => !row.is_fixed);
    // What is said of the whole embryo, such as its orientation, is read from this row.
    this.facts = this.correctableRows.find((row) => row.orientation) ?? this.correctableRows[0] ?? rows[0];
    this.wholeEmbryo = { ...this.facts, image: this.facts.picture || this.facts.image, channel: "" };
    this.isCorrectable = Boolean(content.quality.corrections) && this.correctableRows.length > 0;
    // A channel may have a file of its own.
    const isChannel = (row) => row.channel || row.image !== this.wholeEmbryo.image;
    this.channels = this.isCorrectable ? this.correctableRows.filter(isChannel) : [];
    this.targets = this.isCorrectable ? [this.wholeEmbryo, ...this.channels] : [];
    this.doubt = Math.max(...rows.map((row) => row.doubt ?? 0));
    // Confidence is at most 1, so an embryo without any is sorted after all the others.
    this.confidence = Math.min(this.facts.confidence_ap ?? 2, this.facts.confidence_dv ?? 2);
  }

  // Neither a counterstain nor a channel that the sheet excludes counts against an embryo that is used.
  get hasRejection() {
    return !this.rows.some((row) => row.status === "ok") || this.correctableRows.some((row) => row.status === "rejected");
  }

  get correction() {
    return this.isCorrectable ? corrections().current(this.wholeEmbryo) : NO_CORRECTION;
  }

  get isCorrected() {
    return this.targets.some((target) => isCorrection(corrections().current(target)));
  }

  get needsDownload() {
    return this.targets.some((target) => corrections().needsDownload(target));
  }

  get flip() {
    return this.correction.flip || this.uncorrectedFlip;
  }

  get uncorrectedFlip() {
    return this.facts.stated_flip || this.facts.flip || "none";
  }

  // The flip before the user's first change. Once a run has applied theirs, only the sheet or the browser knows it.
  get firstFlip() {
    if (!corrections().inRun(this.wholeEmbryo).flip) return this.uncorrectedFlip;
    return this.facts.stated_flip || corrections().editOf(this.wholeEmbryo)?.first;
  }

  get canFlip() {
    return this.isCorrectable && Boolean(this.picture?.is_level) && !this.correction.exclude;
  }

  // Flipping back to how the run or the sheet has the embryo leaves no new correction.
  flipAlong(axis) {
    if (!this.canFlip) return;
    const flipInRun = corrections().inRun(this.wholeEmbryo).flip;
    let flip = flippedAgain(this.flip, axis);
    if (flip === (flipInRun || this.uncorrectedFlip)) flip = flipInRun;
    else if (flip === this.facts.stated_flip) flip = "";
    corrections().set(this.wholeEmbryo, { flip }, this.firstFlip);
  }

  confirm() {
    if (this.canFlip) corrections().set(this.wholeEmbryo, { flip: this.flip }, this.firstFlip);
  }

  toggleExcluded(target = this.wholeEmbryo) {
    if (!this.isCorrectable) return;
    const reason = corrections().inRun(target).exclude || EXCLUDED_BY_EYE;
    corrections().set(target, { exclude: corrections().current(target).exclude ? "" : reason });
  }

  undo() {
    for (const target of this.targets) corrections().set(target, NO_CORRECTION);
  }
}

// `correct(change)` must run `change` and draw the card again. With `onOpen`, the picture is a button, and
// without it the card is large, and shows each channel too.
export function specimenCard(specimen, correct, onOpen) {
  const { id, correction } = specimen;
  const action = (title, change) => button(title, () => correct(change));
  const picture = specimenPicture(specimen);
  const note = correctionNote(specimen);
  const classes = present(["specimen", note && "changed", correction.exclude && "excluded"]).join(" ");
  return html("figure", { class: classes, "data-embryo": id },
    onOpen
      ? html("button", { class: "picture", onclick: onOpen, "aria-label": `Enlarge ${id}` }, picture)
      : [html("div", { class: "picture" }, picture), channelGallery(specimen)],
    specimen.isCorrectable && controls(
      specimen.canFlip && [
        action("Flip AP", () => specimen.flipAlong("AP")),
        action("Flip DV", () => specimen.flipAlong("DV")),
        action("Confirm", () => specimen.confirm()),
      ],
      action(correction.exclude ? "Keep" : "Exclude", () => specimen.toggleExcluded()),
      specimen.isCorrected && action("Undo", () => specimen.undo())),
    html("figcaption", {},
      note,
      html("ul", {}, specimen.rows.map((row) => stainLine(specimen, row, action))),
      quiet(id),
      specimenFacts(specimen)));
}

// The stored picture is levelled but not flipped, so the page can show any flip at once.
export function flippedPicture(picture, flip, jpeg = picture.jpeg) {
  const [width, height] = picture.size;
  const [isAP, isDV] = ["AP", "DV"].map((axis) => picture.is_level && reverses(flip, axis));
  const transform = `matrix(${isAP ? -1 : 1} 0 0 ${isDV ? -1 : 1} ${isAP ? width : 0} ${isDV ? height : 0})`;
  return svg("g", { transform },
    svg("image", { href: `data:image/jpeg;base64,${jpeg}`, width, height }),
    picture.outline && svg("polygon", { class: "outline", points: picture.outline }));
}

function specimenPicture({ picture, flip, facts }, jpeg) {
  if (!picture) return corrections() ? "No picture" : "A row of a matrix";
  const viewBox = `0 0 ${picture.size.join(" ")}`;
  return svg("svg", { viewBox, class: `photograph ${facts.status}` }, flippedPicture(picture, flip, jpeg));
}

export const isInChannel = (row, { image, number }) =>
  row.image === image && Number.parseInt(row.measured_channel, 10) === number;

// Show each channel alone. Its caption is the key to the colours of the large picture.
function channelGallery(specimen) {
  function figure(channel) {
    const genes = specimen.rows.filter((row) => isInChannel(row, channel)).map((row) => row.symbol);
    const source = channel.image === specimen.wholeEmbryo.image ? `channel ${channel.number}` : channel.image;
    return captioned(specimenPicture(specimen, channel.jpeg),
      channel.colour && html("span", { class: "swatch", style: `background: ${channel.colour}` }),
      genes.length > 0 && html("strong", {}, `${genes.join(", ")}: `),
      present([source, channel.name !== channel.colour && channel.name, channel.colour && `${channel.colour} above`]).join(", "));
  }
  const channels = specimen.picture?.channels ?? [];
  return channels.length > 0 && html("div", { class: "gallery channels" }, channels.map(figure));
}

// Show a row's gene beside what became of it. A channel of several can be excluded by itself.
function stainLine(specimen, row, action) {
  const dataset = datasetNamed(row.dataset);
  const gene = dataset?.indexOfGene.get(row.gene);
  const isChannel = specimen.channels.includes(row);
  const isExcluded = isChannel && Boolean(corrections().current(row).exclude);
  const hasButton = isExcluded || (isChannel && specimen.correctableRows.length > 1);
  return html("li", { class: isExcluded ? "struck" : null },
    html("strong", {}, gene === undefined ? row.symbol : geneLink(dataset, gene)),
    row.channel && row.channel !== row.symbol && ` (channel ${row.channel})`, " ",
    hasButton && [action(isExcluded ? "Keep channel" : "Exclude channel", () => specimen.toggleExcluded(row)), " "],
    stainRemark(row));
}

function stainRemark(row) {
  if (row.status === "counterstain") return html("span", { class: "quiet" }, "counterstain");
  if (!row.reason) return null;
  let text = row.reason;
  if (row.is_fixed) text = `excluded before the run: ${text}`;
  else if (row.corrected?.includes("exclude")) text = `left out of this run: ${text}`;
  return html("span", { class: row.status === "ok" ? "remark" : "rejected" }, text);
}

function specimenFacts({ facts, rows, doubt }) {
  const uses = distinct(rows.filter((row) => row.status === "ok").map((row) => row.used_for ?? "everything"));
  const suggestion = facts.suggested_stage
    ? `; looks like ${facts.suggested_stage} (confidence ${formatted(facts.stage_confidence)})`
    : "";
  return factList({
    Condition: facts.condition,
    Orientation: facts.orientation && orientationEvidence(facts),
    "Used for": uses.join(", ") || "nothing",
    Stage: (facts.stage || suggestion) && `${facts.stage || "not"} stated${suggestion}`,
    View: facts.suggested_view && `${facts.view || "not"} stated; looks ${facts.suggested_view}`,
    Doubt: facts.orientation && formatted(doubt),
  });
}

function orientationEvidence(row) {
  const confidences = [["AP", row.confidence_ap], ["DV", row.confidence_dv]]
    .filter(([, confidence]) => confidence !== null)
    .map(([axis, confidence]) => `${axis} ${formatted(confidence)}`);
  const verdict = row.unsure_of ? `unsure of ${row.unsure_of.replace("_", " and ")}` : row.orientation;
  const source = row.oriented_by ? ` (by ${row.oriented_by})` : "";
  return `${verdict}${source}. Confidence: ${confidences.join(", ")}`;
}

// Say what the user has corrected and how far that has come, or return null if they have changed nothing.
function correctionNote(specimen) {
  let state;
  if (specimen.needsDownload) state = "not yet downloaded";
  else if (specimen.targets.some((target) => corrections().needsRun(target))) state = "downloaded, and waits for a run";
  else if (specimen.isCorrected) state = "in these results";
  else return null;
  const { flip, exclude } = specimen.correction;
  const channels = specimen.channels.filter((row) => corrections().current(row).exclude);
  const changes = present([flip && turnMade(specimen), exclude && "excluded", channels.map((row) => `${row.symbol} excluded`)]);
  return html("p", { class: "yours" }, `Yours: ${changes.join(", ") || "undone, from the next run on"} (${state})`);
}

// A correction holds the flip from the raw file. The note gives the flip from what the user was shown.
function turnMade({ flip, firstFlip }) {
  if (!firstFlip) return "oriented by eye";
  const axes = axesBetween(firstFlip, flip);
  return axes.length ? `flipped ${axes.join(" and ")}` : "orientation confirmed";
}
