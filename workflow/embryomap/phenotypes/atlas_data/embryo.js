// What was measured in one embryo: each stain's boundaries, drawn on its picture and on its profile beneath.

import { chart, chartLine, chartText, linearScale, plate } from "../../atlas/page_data/script/chart.js";
import { html, quiet, svg } from "../../atlas/page_data/script/dom.js";
import { figureName } from "../../atlas/page_data/script/download.js";
import { storedList } from "../../atlas/page_data/script/panels.js";
import { coordinatesOf } from "../../atlas/page_data/script/slide.js";
import { flippedPicture, isInChannel } from "../../atlas/page_data/script/specimen.js";
import { formatted, highest, present } from "../../atlas/page_data/script/util.js";
import { rowsWhere } from "./boundaries.js";

const WIDTH = 520;
const MARGIN = 56; // On either side of the egg.
const TITLE_HEIGHT = 22;
const PROFILE_HEIGHT = 80;
const BOUNDARY_COLOURS = { start: "#009988", end: "#EE3377" };

export function embryoDetails(dataset, specimen) {
  if (!dataset.boundaries || !dataset.hasPositions) return null;
  const ofEmbryo = (table) => rowsWhere(table, "embryo_id", specimen.id);
  const [profiles, dots] = [dataset.boundaries.profiles, dataset.boundaries.dots].map(ofEmbryo);
  return specimen.rows.filter((row) => row.status === "ok" && row.dataset === dataset.name).map((row) => {
    const isOwn = ({ gene, channel }) => gene === row.gene && (channel ?? "") === row.channel;
    const [profile, stripes] = [profiles.find(isOwn), dots.filter(isOwn)];
    if (!profile) return quiet(`The profile of ${row.symbol} did not fit in the atlas. It is in profiles.tsv.gz.`);
    const draw = () => stainChart(dataset, specimen, row, profile, stripes);
    return plate(figureName(dataset, row.symbol, specimen.id), draw, html("ul", {}, stripes.map(stripeItem)));
  });
}

function stripeItem(stripe) {
  const measures = ["start", "peak", "end", "decay_length"].filter((measure) => stripe[measure] !== null)
    .map((measure) => `${measure.replace("_", " ")} ${stripe[measure]}%`);
  return html("li", {}, `${stripe.axis} ${stripe.stripe === "gradient" ? "" : "domain "}${stripe.stripe}: ${measures.join(", ")}`);
}

// The picture is scaled so that the egg's tips lie at 0 and 100% of the profile's axis.
function stainChart(dataset, { id, picture }, row, profile, stripes) {
  const x = linearScale(0, 100, MARGIN, WIDTH - MARGIN);
  const egg = picture?.is_level ? eggPicture(picture, row) : { height: 0 };
  const bottom = TITLE_HEIGHT + egg.height + 6 + PROFILE_HEIGHT;
  const [percents, values] = [profile.x, profile.y].map((list) => storedList(dataset, list));
  const top = highest(values);
  const y = linearScale(Math.min(0, ...values), top, bottom, bottom - PROFILE_HEIGHT);
  const curve = values.map((value, i) =>
    (value === null ? "" : `${(values[i - 1] ?? null) === null ? "M" : "L"}${x(percents[i])},${y(value)}`));
  const small = (left, down, text, more) => chartText(left, down, text, { "font-size": 11, ...more });

  // An AP boundary crosses the picture and the profile. A DV boundary runs along the middle of the picture.
  function boundary({ axis, ...stripe }, measure, stroke) {
    const [at, style] = [stripe[measure], { class: "boundary", stroke, "stroke-width": 1.2 }];
    if (at === null) return null;
    if (axis === "AP") return chartLine(x(at), TITLE_HEIGHT, x(at), bottom, style);
    return egg.y && chartLine(x(40), egg.y(at), x(60), egg.y(at), { ...style, "stroke-dasharray": "4 2" });
  }

  const boundaries = Object.entries(BOUNDARY_COLOURS).filter(([measure]) => stripes.some((each) => each[measure] !== null));
  const title = present([row.symbol, row.condition, id]).join(", ");
  return chart(title, WIDTH, bottom + 48,
    chartText(2, 14, title, { "text-anchor": "start" }),
    egg.node,
    svg("path", { d: curve.join(""), fill: "none", stroke: "#222", "stroke-width": 1.3 }),
    stripes.map((stripe) => boundaries.map(([measure, colour]) => boundary(stripe, measure, colour))),
    chartLine(x(0), bottom, x(100), bottom),
    [0, top].map((value) => small(x(0) - 4, y(value) + 4, formatted(value), { "text-anchor": "end" })),
    [0, 20, 40, 60, 80, 100].map((tick) => small(x(tick), bottom + 14, tick)),
    small(x(50), bottom + 28, `% of egg length, from anterior (${dataset.title})`),
    boundaries.map(([measure, fill], index) => small(x(35 + 30 * index), bottom + 43, `| a domain's ${measure}`, { fill })));
}

// The embryo lies as this run took it, whatever has been corrected since, and shows the stain's channel alone.
function eggPicture(picture, row) {
  const [xs, ys] = coordinatesOf(picture.outline);
  const [length, depth] = [xs, ys].map((values) => Math.max(...values) - Math.min(...values));
  const scale = (WIDTH - 2 * MARGIN) / length;
  const [width, height] = picture.size.map((side) => scale * side);
  const jpeg = picture.channels?.find((channel) => isInChannel(row, channel))?.jpeg;
  const transform = `translate(${(WIDTH - width) / 2} ${TITLE_HEIGHT}) scale(${scale})`;
  const middle = TITLE_HEIGHT + height / 2;
  return {
    height,
    y: linearScale(0, 100, middle - (scale * depth) / 2, middle + (scale * depth) / 2),
    node: svg("g", { transform }, flippedPicture(picture, row.flip, jpeg)),
  };
}
