// Draw stain on the standard egg: from pixels where the run has kept them, and otherwise on its locations.
// A scale is {title, low, high, colourOf(value)}.

import { chart, chartText } from "../../atlas/page_data/script/chart.js";
import { html, svg } from "../../atlas/page_data/script/dom.js";
import { cellShapes, geometry, MARGIN, mixColours, stainColour, WIDTH } from "../../atlas/page_data/script/embryo.js";
import { clamp, formatted } from "../../atlas/page_data/script/util.js";

const NO_VALUE = 255; // pack_picture, in atlas.py, marks a gap with this byte.
const NO_VALUE_COLOUR = "#bbb";
const [BLUE, WHITE, RED] = [[33, 102, 172], [247, 247, 247], [178, 24, 43]];

export function stainScale(top) {
  return { title: "Stain", low: 0, high: top, colourOf: (value) => stainColour(clamp(value / (top || 1), 0, 1)) };
}

export function differenceScale(reach) {
  const colourOf = (value) => mixColours(WHITE, value > 0 ? RED : BLUE, Math.min(Math.abs(value / reach), 1));
  return { title: "Pattern heights", low: -reach, high: reach, colourOf };
}

// A packed picture is either a map of pixels, whose shape is [down, along], or a value for each location.
export const hasPixels = (picture) => picture?.shape?.length === 2;

// `picture` is packed, or is a plain list of the locations' values. `labelOf` draws borders between locations.
// Without a `title`, the map has neither a heading nor a colour bar.
export function stainMap(dataset, picture, scale, { title, titleColour = "#222", labelOf } = {}) {
  const values = picture.levels ? unpackPicture(picture) : picture;
  const { height } = geometry(dataset);
  const egg = hasPixels(picture)
    ? pixelEgg(height, values, picture.shape, scale)
    : cellShapes(dataset, (cell) => scale.colourOf(values[cell]), { labelOf });
  if (!title) return chart("The embryo's stain", WIDTH, height, egg);
  return chart(title, WIDTH, height + 68,
    chartText(WIDTH / 2, 23, title, { "font-size": 23, "font-weight": 600, fill: titleColour }),
    svg("g", { transform: "translate(0 34)" }, egg),
    colourBar(scale, height + 44));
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
