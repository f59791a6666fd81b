// Draw stain on the standard egg: from pixels where the run has kept them, and otherwise on its locations.
// A scale is {title, low, high, colourOf(value)}.

import { chart, chartText, plate } from "../../atlas/page_data/script/chart.js";
import { content } from "../../atlas/page_data/script/data.js";
import { captioned, card, html, quiet, sideBySide, svg } from "../../atlas/page_data/script/dom.js";
import { figureName } from "../../atlas/page_data/script/download.js";
import { cellShapes, geometry, MARGIN, mixColours, stainColour, WIDTH } from "../../atlas/page_data/script/embryo.js";
import { clamp, counted, formatted, highest } from "../../atlas/page_data/script/util.js";
import { embryoLink, orientationNote, unsureEmbryos } from "../../atlas/page_data/script/widgets.js";

const NO_VALUE = 255; // pack_picture, in atlas_content.py, marks a gap with this byte.
const NO_VALUE_COLOUR = "#bbb";
const [BLUE, WHITE, RED] = [[33, 102, 172], [247, 247, 247], [178, 24, 43]];

const conditionColour = ({ conditionColours }, condition) => new Map(conditionColours).get(condition);

export function mapsCard(dataset, row) {
  const lostItsPictures = !row.pictures && row.n_embryos + row.n_control > 0;
  return card(
    html("h3", {}, "Maps"),
    html("div", { class: "plates", id: "maps" }, meanMaps(dataset, row), differenceMaps(dataset, row)),
    quiet(orientationNote(dataset, unsureEmbryos(row.pictures?.unsure)),
      " The difference is that of the pattern, with gain and background matched."),
    lostItsPictures && quiet("Its maps from the pixels did not fit in the atlas. See conditions/differences.pdf."));
}

// A comparison without pictures shows the means at the locations instead.
function meanMaps(dataset, row) {
  const conditions = [row.versus, row.condition];
  const gene = dataset.indexOfGene.get(row.gene);
  const means = row.pictures?.means ?? conditions.map((condition) => dataset.meanOf(gene, condition));
  const scale = stainScale(highest(means.filter(Boolean).map((mean) => mean.high ?? highest(mean))));
  return conditions.map((condition, index) => {
    if (!means[index]) return quiet(`No map of ${condition}.`);
    const count = row.pictures ? ` (${counted(row.pictures.counts[index], "embryo")})` : "";
    const heading = { title: `${row.symbol} in ${condition}${count}`, titleColour: conditionColour(dataset, condition) };
    const draw = () => stainMap(dataset, means[index], scale, heading);
    return plate(figureName(dataset, row.symbol, condition, "mean"), draw, "Mean stain");
  });
}

// Show the difference by pixels, if the run kept them, and by locations, which are what is tested.
function differenceMaps(dataset, row) {
  const { difference, reach } = row.pictures ?? {};
  const name = (what) => figureName(dataset, row.symbol, row.condition, "minus", row.versus, what);
  const title = `${row.symbol}: ${row.condition} minus ${row.versus}`;
  const plates = [];
  if (hasPixels(difference)) {
    const draw = () => stainMap(dataset, difference, differenceScale(reach), { title });
    plates.push(plate(name(), draw, "Red is more, blue less"));
  }
  if (row.percent) {
    const values = row.percent.map((percent) => percent / 100);
    const scale = differenceScale(reach ?? Math.max(1, highest(values.map(Math.abs))));
    const significant = new Set(row.significant);
    const result = significant.size ? "significant regions are outlined" : "no location is significant alone";
    const note = `By location: ${row.tested ? result : "not tested"}`;
    const draw = () => stainMap(dataset, values, scale, { title, note, labelOf: (cell) => significant.has(cell) });
    plates.push(plate(name("locations"), draw, "Red is more, blue less"));
  }
  return plates;
}

export function abnormalEmbryosCard(dataset, row, scoreChart) {
  const { typical, abnormal } = row.pictures;
  const scale = stainScale(highest([...typical, ...abnormal].map(({ picture }) => picture?.high ?? 0)));
  const gallery = (condition, title, embryos) => html("div",
    { "data-embryos": condition, style: `border-color: ${conditionColour(dataset, condition)}` },
    html("h4", {}, `${condition}: ${title}`),
    html("div", { class: "plates small" }, embryos.map((embryo) => embryoPlate(dataset, row.symbol, embryo, scale))));
  const abnormalTitle = abnormal.length ? `${abnormal.length} of ${row.n_abnormal} abnormal, the highest score first` : "none";
  return card(
    html("h3", {}, "Abnormal embryos"),
    scoreChart,
    quiet("All have one scale of stain. A name opens the embryo."),
    sideBySide(gallery(content.control, `${typical.length} typical`, typical), gallery(row.condition, abnormalTitle, abnormal)));
}

function embryoPlate(dataset, symbol, { embryo_id: id, score, unsure_of: unsure, picture }, scale) {
  const caption = [embryoLink(id), `, score ${score.toFixed(2)} `, unsure && html("span", { class: "flag" }, `${unsure} unsure`)];
  if (!picture) return captioned(quiet("It has no map, and was scored by its AP profile."), caption);
  return plate(figureName(dataset, symbol, id), () => stainMap(dataset, picture, scale, { title: `${symbol} in ${id}` }), caption);
}

// Draw one condition's row of a screen's figure, from anterior to posterior.
export function differenceStrip({ edges, limit, values }, condition) {
  const { colourOf } = differenceScale(limit);
  const steps = new Map(values).get(condition).map((value, index) => svg("rect", {
    x: edges[index], width: edges[index + 1] - edges[index] + 0.1, height: 1,
    fill: value === null ? NO_VALUE_COLOUR : colourOf(value),
  }));
  const label = `The difference in ${condition}`;
  return svg("svg", { class: "strip", viewBox: "0 0 100 1", preserveAspectRatio: "none", "aria-label": label }, steps);
}

function stainScale(top) {
  return { title: "Stain", low: 0, high: top, colourOf: (value) => stainColour(clamp(value / (top || 1), 0, 1)) };
}

function differenceScale(reach) {
  const colourOf = (value) => mixColours(WHITE, value > 0 ? RED : BLUE, Math.min(Math.abs(value / reach), 1));
  return { title: "Pattern heights", low: -reach, high: reach, colourOf };
}

// A packed picture is either a map of pixels, whose shape is [down, along], or a value for each location.
const hasPixels = (picture) => picture?.shape?.length === 2;

// `picture` is packed, or is a plain list of the locations' values. `labelOf` draws borders between locations.
function stainMap(dataset, picture, scale, { title, titleColour = "#222", note, labelOf }) {
  const values = picture.levels ? unpackPicture(picture) : picture;
  const { height } = geometry(dataset);
  const egg = hasPixels(picture)
    ? pixelEgg(height, values, picture.shape, scale)
    : cellShapes(dataset, (cell) => scale.colourOf(values[cell]), { labelOf });
  const subtitle = note ? `${dataset.title}. ${note}` : dataset.title;
  const fitted = (text, size) => ({ "font-size": Math.min(size, (1.7 * WIDTH) / text.length) });
  return chart(title, WIDTH, height + 90,
    chartText(WIDTH / 2, 23, title, { ...fitted(title, 23), "font-weight": 600, fill: titleColour }),
    chartText(WIDTH / 2, 46, subtitle, fitted(subtitle, 17)),
    svg("g", { transform: "translate(0 56)" }, egg),
    colourBar(scale, height + 66));
}

function unpackPicture({ low, high, levels }) {
  return Float32Array.from(atob(levels), (byte) => {
    const level = byte.charCodeAt(0);
    return level === NO_VALUE ? NaN : low + ((high - low) * level) / (NO_VALUE - 1);
  });
}

// Each column of a map runs from the dorsal to the ventral edge, so it is squeezed to the ellipse's height there.
function pixelEgg(height, values, [down, along], scale) {
  const rectangle = html("canvas", { width: along, height: down });
  const rectangleContext = rectangle.getContext("2d");
  values.forEach((value, index) => {
    rectangleContext.fillStyle = Number.isNaN(value) ? NO_VALUE_COLOUR : scale.colourOf(value);
    rectangleContext.fillRect(index % along, Math.floor(index / along), 1, 1);
  });

  const egg = html("canvas", { width: 2 * WIDTH, height: Math.round(2 * height) });
  const eggContext = egg.getContext("2d");
  eggContext.imageSmoothingEnabled = false;
  for (let x = 0; x < egg.width; x++) {
    const share = (x + 0.5) / egg.width;
    const columnHeight = egg.height * Math.sqrt(1 - (2 * share - 1) ** 2);
    const top = (egg.height - columnHeight) / 2;
    eggContext.drawImage(rectangle, Math.floor(share * along), 0, 1, down, x, top, 1, columnHeight);
  }

  const [rx, ry] = [WIDTH / 2 - MARGIN, height / 2 - MARGIN];
  const href = egg.toDataURL();
  return [
    svg("image", { x: MARGIN, y: MARGIN, width: 2 * rx, height: 2 * ry, preserveAspectRatio: "none", href }),
    svg("ellipse", { cx: WIDTH / 2, cy: height / 2, rx, ry, fill: "none", stroke: "#444", "stroke-width": 1.5 }),
  ];
}

function colourBar({ title, low, high, colourOf }, y) {
  const steps = 40;
  const stepWidth = 5;
  const left = 310;
  const label = (x, text, anchor) => chartText(x, y + 15, text, { "font-size": 19, "text-anchor": anchor });
  const swatches = Array.from({ length: steps }, (_, step) => {
    const fill = colourOf(low + ((high - low) * (step + 0.5)) / steps);
    return svg("rect", { x: left + stepWidth * step, y, width: stepWidth + 0.5, height: 16, fill });
  });
  return [
    swatches,
    label(left - 8, `${title}: ${formatted(low)}`, "end"),
    label(left + steps * stepWidth + 8, formatted(high), "start"),
  ];
}
