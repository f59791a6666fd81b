"""Read an image in its egg's own coordinates: along bands, and as a map.

Find an egg's tips in the pixels. An outline is smooth, and so cuts a pointed tip short.

What marks an optical section: a bright vitelline membrane, or a bright cortex round dim yolk.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from embryomap.arrays import Floats, Points
from embryomap.compiled import compiled
from embryomap.imaging.standard_view import values_at
from embryomap.mesh.polygon import outward_normals, signed_area

Strip = tuple[Floats, Floats, Floats]
"""The x of some columns, with the y at which each begins and ends."""
SPACING = 1.5
"""Pixels between samples, each of which draws on two."""


@dataclass(frozen=True)
class Egg:
    """An outline in pixels, level, with anterior at -x and dorsal at -y.

    `frame` has the image's points for a step in x, a step in y, and the origin. Nothing is read
    within `rim` of the outline: such places take the value that lies just further in.
    """

    outline: Points
    frame: Floats
    tips: tuple[float, float]
    rim: float

    @property
    def length(self) -> float:
        return self.tips[1] - self.tips[0]

    @property
    def height(self) -> float:
        return float(self.outline[:, 1].max() - self.outline[:, 1].min())

    def to_image(self, points: Points) -> Points:
        return points @ self.frame[:2] + self.frame[2]

    def columns(self, count: int, share: float = 1) -> Strip:
        """From edge to edge, evenly spaced over this middle share of the length."""
        first = self.tips[0] + self.length * (1 - share) / 2
        return _columns(self.outline, self._core, first, share * self.length / count, count)

    def midline(self, count: int, share: float) -> Strip:
        """This middle share of each column."""
        x, top, bottom = self.columns(count)
        margin = (bottom - top) * ((1 - share) / 2)
        return x, top + margin, bottom - margin

    def layer(self, share: float) -> tuple[Points, Points]:
        """The outer and the inner border of the cortex, which is this share of the height deep."""
        return self._core, self._core - share * self.height * self._normals

    def cortex(self, plane: Floats, count: int, share: float) -> tuple[Floats, Floats]:
        """The dorsal and the ventral profile, read straight inwards from the surface.

        A column near a tip would run along the layer of nuclei, and make a false peak there.
        """
        outer, inner = self.layer(share)
        edges = np.linspace(*self.tips, count + 1)
        return (
            _around(plane, self.frame, outer, inner, edges, -self._turn),
            _around(plane, self.frame, outer, inner, edges, self._turn),
        )

    def along(self, plane: Floats, strip: Strip) -> Floats:
        """Each column's mean, for a strip from tip to tip."""
        return self.read(plane, strip, 1, self.length / len(strip[0]))[0]

    def read(self, plane: Floats, strip: Strip, parts: int, width: float) -> Floats:
        """(parts, columns) means, of equal parts of columns that are `width` pixels wide."""
        return _means(plane, self.frame, self._core, *strip, parts, width)

    @cached_property
    def _turn(self) -> int:
        """The step in vertices that leads from the anterior tip to the ventral side."""
        return -1 if signed_area(self.outline) > 0 else 1

    @cached_property
    def _normals(self) -> Points:
        return outward_normals(self.outline)

    @cached_property
    def _core(self) -> Points:
        return self.outline - self.rim * self._normals


@compiled
def _columns(outline: Points, core: Points, first: float, step: float, count: int) -> Strip:
    low, high = core[:, 0].min() + 1e-3, core[:, 0].max() - 1e-3
    x = np.empty(count)
    for index in range(count):
        x[index] = min(max(first + (index + 0.5) * step, low), high)
    top, bottom = _extent(outline, x)
    return x, top, bottom


@compiled
def _extent(polygon: Points, x: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest y of the polygon at each x. The x must not fall."""
    top, bottom = np.full(len(x), np.inf), np.full(len(x), -np.inf)
    for side in range(len(polygon)):
        x0, y0 = polygon[side - 1, 0], polygon[side - 1, 1]
        x1, y1 = polygon[side, 0], polygon[side, 1]
        index = np.searchsorted(x, min(x0, x1))
        while index < len(x) and x[index] < max(x0, x1):
            y = y0 + (x[index] - x0) * (y1 - y0) / (x1 - x0)
            top[index], bottom[index] = min(top[index], y), max(bottom[index], y)
            index += 1
    return top, bottom


@compiled
def _means(
    plane: Floats,
    frame: Floats,
    core: Points,
    x: Floats,
    top: Floats,
    bottom: Floats,
    parts: int,
    width: float,
) -> Floats:
    """Bilinear samples, so close that fine texture does not alias."""
    least, most = _extent(core, x)
    means, across = np.empty((parts, len(x)), np.float32), max(round(width / SPACING), 1)
    for column in range(len(x)):
        height = (bottom[column] - top[column]) / parts
        down = max(round(height / SPACING), 1)
        for part in range(parts):
            total = 0.0
            for j in range(down):
                v = top[column] + (part + (j + 0.5) / down) * height
                v = min(max(v, least[column]), most[column])
                for i in range(across):
                    u = x[column] + ((i + 0.5) / across - 0.5) * width
                    total += _at(plane, frame, u, v)
            means[part, column] = total / (down * across)
    return means


@compiled
def _around(
    plane: Floats, frame: Floats, outer: Points, inner: Points, edges: Floats, turn: int
) -> Floats:
    """The layer's mean between edges in x, by its middle, going one way round from the anterior."""
    middle, count, step = (outer + inner) / 2, len(edges) - 1, edges[1] - edges[0]
    vertex, last = middle[:, 0].argmin(), middle[:, 0].argmax()
    deep = max(round(np.hypot(outer[0, 0] - inner[0, 0], outer[0, 1] - inner[0, 1])), 1)
    totals, samples = np.zeros(count), np.zeros(count)
    while vertex != last:
        ahead = (vertex + turn) % len(middle)
        dx, dy = middle[ahead, 0] - middle[vertex, 0], middle[ahead, 1] - middle[vertex, 1]
        steps = int(np.hypot(dx, dy) / min(step / 2, 1)) + 1
        for index in range(steps):
            t = (index + 0.5) / steps
            x0 = outer[vertex, 0] + t * (outer[ahead, 0] - outer[vertex, 0])
            y0 = outer[vertex, 1] + t * (outer[ahead, 1] - outer[vertex, 1])
            x1 = inner[vertex, 0] + t * (inner[ahead, 0] - inner[vertex, 0])
            y1 = inner[vertex, 1] + t * (inner[ahead, 1] - inner[vertex, 1])
            place = min(max(int(((x0 + x1) / 2 - edges[0]) / step), 0), count - 1)
            samples[place] += deep
            for level in range(deep):
                depth = (level + 0.5) / deep
                totals[place] += _at(plane, frame, x0 + depth * (x1 - x0), y0 + depth * (y1 - y0))
        vertex = ahead
    reached = np.flatnonzero(samples)
    means = np.empty(count, np.float32)
    for place in range(count):
        nearest = min(max(place, reached[0]), reached[-1])
        means[place] = totals[nearest] / samples[nearest]
    return means


@compiled
def _at(plane: Floats, frame: Floats, along: float, down: float) -> float:
    x = along * frame[0, 0] + down * frame[1, 0] + frame[2, 0]
    y = along * frame[0, 1] + down * frame[1, 1] + frame[2, 1]
    x, y = min(max(x, 0), plane.shape[1] - 1.001), min(max(y, 0), plane.shape[0] - 1.001)
    c, r = int(x), int(y)
    upper = plane[r, c] + (x - c) * (plane[r, c + 1] - plane[r, c])
    lower = plane[r + 1, c] + (x - c) * (plane[r + 1, c + 1] - plane[r + 1, c])
    return float(upper + (y - r) * (lower - upper))


REACH, LEAST_REACH = 0.025, 2.5
"""How far a tip may lie beyond the outline: a share of the length, or some pixels. Inwards it may
move half as far, since a bright cortex lies there."""
STEP, EDGE_WIDTH = 0.5, 3
"""In pixels: between samples, and over which an edge rises."""
FAINTEST, NOISIEST = 0.1, 0.1
"""Shares of the greatest contrast: the least that is tissue, and the most that background has."""
GRAINS = 5
"""Tissue stands out by so many of the usual steps between neighbouring pixels."""


@compiled
def find_tips(pixels: Floats, outline: Points, frame: Floats) -> tuple[float, float]:
    """The least and greatest x of a level outline, each moved onto the edge where that is plain.

    `frame` has the image's points for a step in x, a step in y, and the origin.
    """
    first, last = outline[outline[:, 0].argmin()], outline[outline[:, 0].argmax()]
    reach = max(REACH * (last[0] - first[0]), LEAST_REACH)
    return (
        first[0] - _beyond(pixels, frame, first, -1.0, reach),
        last[0] + _beyond(pixels, frame, last, 1.0, reach),
    )


@compiled
def _beyond(pixels: Floats, frame: Floats, tip: Floats, outwards: float, reach: float) -> float:
    """How far out the contrast with the background is half of that just inside; or else 0."""
    quiet = round(EDGE_WIDTH / STEP)
    start, count = reach + EDGE_WIDTH, round((1.5 * reach + 2 * EDGE_WIDTH) / STEP)
    line = np.empty(count)
    for index in range(count):
        line[index] = _level(pixels, frame, tip[0] + outwards * (start - index * STEP), tip[1])
    contrast = np.abs(line - line[:quiet].mean())
    noise, most = contrast[:quiet].max(), contrast.max()
    # The few samples of background may be calm by chance, and a speck then pass for the edge.
    grain = np.median(np.abs(line[2:] - line[:-2]))
    least = max(FAINTEST * most, 3 * noise, GRAINS * grain)
    if not noise < NOISIEST * most or least >= most:
        return 0.0
    foot = int((contrast > least).argmax())
    half = contrast[foot : foot + quiet].max() / 2
    edge = max(int((contrast > half).argmax()), 1)
    moved = start - STEP * (edge - (contrast[edge] - half) / (contrast[edge] - contrast[edge - 1]))
    return float(moved) if -reach / 2 <= moved <= reach else 0.0


@compiled
def _level(pixels: Floats, frame: Floats, along: float, down: float) -> float:
    """The bilinear sum over all channels, and three pixels across the axis."""
    total = 0.0
    for across in (down - 1, down, down + 1):
        x = along * frame[0, 0] + across * frame[1, 0] + frame[2, 0]
        y = along * frame[0, 1] + across * frame[1, 1] + frame[2, 1]
        x, y = min(max(x, 0), pixels.shape[1] - 1.001), min(max(y, 0), pixels.shape[0] - 1.001)
        c, r = int(x), int(y)
        for k in range(pixels.shape[2]):
            upper = pixels[r, c, k] + (x - c) * (pixels[r, c + 1, k] - pixels[r, c, k])
            lower = pixels[r + 1, c, k] + (x - c) * (pixels[r + 1, c + 1, k] - pixels[r + 1, c, k])
            total += upper + (y - r) * (lower - upper)
    return total


ON_MEMBRANE, UNDER_MEMBRANE = (0.01, 0.025, 0.04, 0.055, 0.07), (0.09, 0.1, 0.11)
MEMBRANE_RIM = 0.1
"""Depths under the outline, as shares of the minor semi-axis. A layer of nuclei goes deeper."""
RESOLVED = 25
"""The least minor semi-axis, in pixels, at which a membrane can be told from nuclei."""
SECTORS, MOST_SECTORS, CONTRAST = 16, 0.75, 2


def has_membrane(glow: Floats, outline: Points, minor: float) -> bool:
    """Whether a thin line, much brighter than what lies under it, runs nearly all the way round."""
    if minor < RESOLVED:
        return False
    depths = minor * np.array([*ON_MEMBRANE, *UNDER_MEMBRANE])
    values = values_at(glow, outline - np.multiply.outer(depths, outward_normals(outline)))
    sectors = np.add.reduceat(values, np.arange(SECTORS) * len(outline) // SECTORS, axis=1)
    line, under = sectors[: len(ON_MEMBRANE)].max(axis=0), sectors[len(ON_MEMBRANE) :].mean(axis=0)
    return bool(np.mean(line > CONTRAST * under) >= MOST_SECTORS)


def is_hollow(dorsal: Floats, ventral: Floats, midline: Floats) -> bool:
    """Whether both sides far outshine the middle, in profiles. At the tips, all three meet."""
    trunk = slice(len(midline) // 8, -(len(midline) // 8))
    return bool(min(dorsal[trunk].sum(), ventral[trunk].sum()) > CONTRAST * midline[trunk].sum())
