// Stain on the standard egg: from the pixels where the run has them, and else on its locations.

const UNKNOWN_LEVEL = 255;
const NO_VALUE_COLOUR = "#bbb";

function unpackPicture({ low, high, levels }) {
  return Float32Array.from(atob(levels), (byte) => {
    const level = byte.charCodeAt(0);
    return level === UNKNOWN_LEVEL ? NaN : low + ((high - low) * level) / (UNKNOWN_LEVEL - 1);
  });
}

const stainScale = (top) => ({
  title: "Stain", low: 0, high: top, colour: (value) => stainColour(Math.max(0, Math.min(1, value / (top || 1)))),
});
const changeScale = (reach) => ({
  title: "Pattern heights", low: -reach, high: reach,
  colour: (value) => changeColour(Math.max(-1, Math.min(1, value / reach))),
});

// Each column of a map runs from edge to edge, so it is squeezed to the egg's height there.
function pixelEgg(dataset, values, [down, along], colour) {
  const { height } = geometry(dataset);
  const flat = html("canvas", { width: along, height: down });
  const egg = html("canvas", { width: 2 * WIDTH, height: Math.round(2 * height) });
  const [dots, pen] = [flat, egg].map((canvas) => canvas.getContext("2d"));
  values.forEach((value, n) => {
    dots.fillStyle = Number.isNaN(value) ? NO_VALUE_COLOUR : colour(value);
    dots.fillRect(n % along, Math.floor(n / along), 1, 1);
  });
  pen.imageSmoothingEnabled = false;
  for (let x = 0; x < egg.width; x++) {
    const share = (x + 0.5) / egg.width;
    const tall = egg.height * Math.sqrt(1 - (2 * share - 1) ** 2);
    pen.drawImage(flat, Math.floor(share * along), 0, 1, down, x, (egg.height - tall) / 2, 1, tall);
  }
  const [rx, ry] = [WIDTH / 2 - MARGIN, height / 2 - MARGIN];
  return [
    svg("image", {
      x: MARGIN, y: MARGIN, width: 2 * rx, height: 2 * ry, preserveAspectRatio: "none", href: egg.toDataURL(),
    }),
    svg("ellipse", { cx: WIDTH / 2, cy: height / 2, rx, ry, fill: "none", stroke: "#444", "stroke-width": 1.5 }),
  ];
}

// Lines run between cells of different labels.
const cellEgg = (shape, colour, label = () => 0) => [
  geometry(shape).polygons.map((polygon, cell) =>
    svg("polygon", { points: polygon.join(" "), fill: colour(cell), stroke: colour(cell), "stroke-width": 0.6 })),
  svg("path", { d: borders(shape, label), fill: "none", stroke: "#333", "stroke-width": 1.5 }),
];

function colourBar({ title, low, high, colour }, y) {
  const [steps, left, step] = [40, 310, 5];
  const text = (x, words, anchor) => chartText(x, y + 15, words, { "font-size": 19, "text-anchor": anchor });
  const shade = (n) => colour(low + ((high - low) * (n + 0.5)) / steps);
  return [
    Array.from({ length: steps }, (_, n) =>
      svg("rect", { x: left + step * n, y, width: step + 0.5, height: 16, fill: shade(n) })),
    text(left - 8, `${title}: ${formatted(low)}`, "end"),
    text(left + steps * step + 8, formatted(high), "start"),
  ];
}

// `picture` is packed, or the values of the locations. Without a `title` it is the egg alone.
function stainMap(dataset, picture, scale, { title, ink = "#222", label } = {}) {
  const [values, { height }] = [picture.levels ? unpackPicture(picture) : picture, geometry(dataset)];
  const egg = picture.shape?.length === 2
    ? pixelEgg(dataset, values, picture.shape, scale.colour)
    : cellEgg(dataset, (cell) => scale.colour(values[cell]), label);
  if (!title) return chart("The embryo's stain", WIDTH, height, egg);
  return chart(title, WIDTH, height + 68,
    chartText(WIDTH / 2, 23, title, { "font-size": 23, "font-weight": 600, fill: ink }),
    svg("g", { transform: "translate(0 34)" }, egg),
    colourBar(scale, height + 44));
}
