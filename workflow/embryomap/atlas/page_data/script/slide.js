// A picture of many embryos, shown whole with each embryo outlined and numbered.

import { content } from "./data.js";
import { captioned, svg } from "./dom.js";
import { specimens } from "./specimen.js";
import { cached, counted, mean, present } from "./util.js";

// A Map from each such embryo's id to its slide: {jpeg, size, outlines, embryos}.
const slideByEmbryo = cached(() => {
  const byId = new Map(specimens().map((specimen) => [specimen.id, specimen]));
  return new Map(content.quality.pictures.filter(({ outlines }) => outlines).flatMap((picture) => {
    const embryos = present(Object.keys(picture.outlines).map((id) => byId.get(id)));
    const slide = { ...picture, embryos };
    return embryos.map(({ id }) => [id, slide]);
  }));
});

export const slideOf = (specimen) => slideByEmbryo().get(specimen.id);

// Return the [xs, ys] of an SVG polygon's points.
export function coordinatesOf(points) {
  const numbers = points.split(" ").map(Number);
  return [0, 1].map((axis) => numbers.filter((_, index) => index % 2 === axis));
}

// `onOpen` is called with the embryo that is chosen, and the `current` one is picked out.
export function slideFigure({ jpeg, size: [width, height], outlines, embryos }, onOpen, current) {
  function mark(specimen) {
    const points = outlines[specimen.id];
    const [xs, ys] = coordinatesOf(points);
    const [left, right, fontSize] = [Math.min(...xs), Math.max(...xs), width / 36];
    // A number would hide a narrow embryo, so it stands beside one.
    const [x, y] = [right - left < 1.5 * fontSize ? right + 0.7 * fontSize : mean(xs), mean(ys)];
    const isLeftOut = specimen.hasRejection || specimen.correction.exclude;
    const classes = present([isLeftOut && "rejected", specimen.isCorrected && "changed", specimen === current && "current"]);
    const onkeydown = ({ key }) => key === "Enter" && onOpen(specimen);
    return svg("g", {
      class: classes.join(" "), role: "button", tabindex: 0, "aria-label": specimen.id, onkeydown,
      onclick: () => onOpen(specimen),
    }, svg("polygon", { class: "outline", points }), svg("text", { x, y, "font-size": fontSize }, specimen.facts.number));
  }
  return captioned(
    svg("svg", { class: "slide", viewBox: `0 0 ${width} ${height}` },
      svg("image", { href: `data:image/jpeg;base64,${jpeg}`, width, height }),
      embryos.filter(({ id }) => outlines[id]).map(mark)),
    `${embryos[0].facts.picture_id}, with ${counted(embryos.length, "embryo")}. `,
    "Red ones are left out, and dashed ones corrected. Choose one to flip or exclude it.");
}
