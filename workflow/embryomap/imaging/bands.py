"""Read an image in its egg's own coordinates: as profiles along bands, and as a map.

Those coordinates are level: in pixels, with anterior towards -x and dorsal towards -y. A `frame`
leads from them to the image. It is a (3, 2) array of the image's vectors for a step in x and for a
step in y, and then the image's position of the origin.

The module also finds the egg's tips, and the marks of an optical section: a bright vitelline
membrane, or a bright cortex around dim yolk.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from embryomap.arrays import Floats, Points
from embryomap.compiled import compiled
from embryomap.imaging.standard_view import values_at
from embryomap.mesh.polygon import outward_normals, signed_area

# A strip is a row of columns across the egg: the x of each, and the y at which it begins and ends.
Strip = tuple[Floats, Floats, Floats]

SAMPLE_SPACING = 1.5  # In pixels. Each sample draws on two pixels each way, so none is skipped.

# A tip may lie beyond the outline by this fraction of the length, or by so many pixels if that is
# more. It may lie only half as far inside, where a bright cortex could pass for the edge.
TIP_REACH = 0.025
MIN_TIP_REACH_PIXELS = 2.5
TIP_STEP = 0.5  # The pixels between samples on the way to a tip.
EDGE_WIDTH = 3  # The pixels over which the brightness changes at an edge.
MIN_TISSUE_CONTRAST = 0.1  # Tissue has at least this fraction of the greatest contrast near a tip.
MAX_BACKGROUND_CONTRAST = 0.1  # With more than this fraction in the background, no edge is plain.
MIN_CONTRAST_OVER_GRAIN = 5  # Tissue stands out by so many usual steps between adjacent pixels.

# These are depths under the outline, in minor semi-axes. A layer of nuclei goes deeper than all.
MEMBRANE_DEPTHS = (0.01, 0.025, 0.04, 0.055, 0.07)
UNDER_MEMBRANE_DEPTHS = (0.09, 0.1, 0.11)
MEMBRANE_RIM = 0.08  # Where there is a membrane, nothing above this depth is measured.
MIN_MINOR_FOR_MEMBRANE = 25  # With fewer pixels in a semi-axis, it cannot be told from nuclei.
MEMBRANE_SECTORS = 16
MIN_LINED_FRACTION = 0.75  # A membrane shows in at least this fraction of the sectors.
SECTION_CONTRAST = 2  # A membrane or a cortex is so many times as bright as what lies within.


@dataclass(frozen=True)
class Egg:
    """An embryo's level outline, with the `frame` that leads from it to the image."""

    outline: Points
    frame: Floats
    tips: tuple[float, float]
    """The x of the anterior and of the posterior tip."""
    rim: float
    """Places within so many pixels of the outline take the value that lies just further in."""

    @property
    def length(self) -> float:
        return self.tips[1] - self.tips[0]

    @property
    def height(self) -> float:
        return float(np.ptp(self.outline[:, 1]))

    def to_image(self, points: Points) -> Points:
        """Convert level positions to positions in the image."""
        return points @ self.frame[:2] + self.frame[2]

    def columns(self, count: int, share: float = 1) -> Strip:
        """Return columns from edge to edge, spaced evenly over this middle share of the length."""
        first = self.tips[0] + self.length * (1 - share) / 2
        return _columns(self.outline, self._core, first, share * self.length / count, count)

    def midline(self, count: int, share: float) -> Strip:
        """Return a strip from tip to tip that covers this middle share of each column."""
        x, top, bottom = self.columns(count)
        margin = (bottom - top) * ((1 - share) / 2)
        return x, top + margin, bottom - margin

    def layer(self, share: float) -> tuple[Points, Points]:
        """Return the outer and inner border of a cortex that is this share of the height deep."""
        return self._core, self._core - share * self.height * self._normals

    def cortex(self, plane: Floats, count: int, share: float) -> tuple[Floats, Floats]:
        """Return the dorsal and the ventral profile of the `layer`, with `count` values each.

        They are read straight inwards from the surface. Near a tip, a vertical column would run
        along the layer of nuclei, and make a false peak.
        """
        outer, inner = self.layer(share)
        edges = np.linspace(*self.tips, count + 1)
        # This step through the vertices leads from the anterior tip to the ventral side.
        ventral = -1 if signed_area(self.outline) > 0 else 1
        return (
            _layer_means(plane, self.frame, outer, inner, edges, -ventral),
            _layer_means(plane, self.frame, outer, inner, edges, ventral),
        )

    def along(self, plane: Floats, strip: Strip) -> Floats:
        """Return the profile of a strip that runs from tip to tip: the mean of each column."""
        return self.read(plane, strip, 1, self.length / len(strip[0]))[0]

    def read(self, plane: Floats, strip: Strip, parts: int, width: float) -> Floats:
        """Cut columns of `width` pixels into equal parts, and return (parts, columns) means."""
        return _column_means(plane, self.frame, self._core, *strip, parts, width)

    @cached_property
    def _normals(self) -> Points:
        return outward_normals(self.outline)

    @cached_property
    def _core(self) -> Points:
        """The outline of what is read: the egg without its rim."""
        return self.outline - self.rim * self._normals


def has_membrane(glow: Floats, outline: Points, minor: float) -> bool:
    """Return whether a thin, bright line runs just inside nearly all of the outline.

    `glow` is one fluorescent channel, and `minor` is the embryo's minor semi-axis in its pixels.
    """
    if minor < MIN_MINOR_FOR_MEMBRANE:
        return False
    depths = minor * np.array([*MEMBRANE_DEPTHS, *UNDER_MEMBRANE_DEPTHS])
    values = values_at(glow, outline - np.multiply.outer(depths, outward_normals(outline)))
    sector_starts = np.arange(MEMBRANE_SECTORS) * len(outline) // MEMBRANE_SECTORS
    sectors = np.add.reduceat(values, sector_starts, axis=1)
    on_line, under_line = np.split(sectors, [len(MEMBRANE_DEPTHS)])
    is_lined = on_line.max(axis=0) > SECTION_CONTRAST * under_line.mean(axis=0)
    return bool(is_lined.mean() >= MIN_LINED_FRACTION)


def is_hollow(dorsal: Floats, ventral: Floats, midline: Floats) -> bool:
    """Return whether the profiles of both sides are far brighter than that of the midline."""
    trunk = slice(len(midline) // 8, -(len(midline) // 8))  # At the tips, all three bands meet.
    dimmer_side = min(dorsal[trunk].sum(), ventral[trunk].sum())
    return bool(dimmer_side > SECTION_CONTRAST * midline[trunk].sum())


@compiled
def find_tips(pixels: Floats, outline: Points, frame: Floats) -> tuple[float, float]:
    """Return the x of a level outline's two tips, each moved onto the edge where that is plain.

    An outline is smooth, and so cuts a pointed tip short, which would shift every position.
    """
    first, last = outline[outline[:, 0].argmin()], outline[outline[:, 0].argmax()]
    reach = max(TIP_REACH * (last[0] - first[0]), MIN_TIP_REACH_PIXELS)
    return (
        first[0] - _distance_to_edge(pixels, frame, first, -1.0, reach),
        last[0] + _distance_to_edge(pixels, frame, last, 1.0, reach),
    )


@compiled
def _distance_to_edge(
    pixels: Floats, frame: Floats, tip: Floats, outwards: float, reach: float
) -> float:
    """Return how many pixels beyond a tip the edge lies, or 0 if no edge is plain.

    A line is read from the background inwards. The edge is where its contrast with the background
    reaches half of the contrast just inside.
    """
    edge_samples = round(EDGE_WIDTH / TIP_STEP)
    start = reach + EDGE_WIDTH
    line = np.empty(round((1.5 * reach + 2 * EDGE_WIDTH) / TIP_STEP))
    for index in range(len(line)):
        x = tip[0] + outwards * (start - index * TIP_STEP)
        line[index] = _summed_brightness(pixels, frame, x, tip[1])
    contrast = np.abs(line - line[:edge_samples].mean())
    noise, greatest = contrast[:edge_samples].max(), contrast.max()
    # The few samples of background may be calm by chance, and a speck then pass for the edge.
    grain = np.median(np.abs(line[2:] - line[:-2]))
    threshold = max(MIN_TISSUE_CONTRAST * greatest, 3 * noise, MIN_CONTRAST_OVER_GRAIN * grain)
    if not noise < MAX_BACKGROUND_CONTRAST * greatest or threshold >= greatest:
        return 0.0
    foot = int((contrast > threshold).argmax())
    half = contrast[foot : foot + edge_samples].max() / 2
    past = max(int((contrast > half).argmax()), 1)
    crossing = past - (contrast[past] - half) / (contrast[past] - contrast[past - 1])
    distance = start - TIP_STEP * crossing
    return float(distance) if -reach / 2 <= distance <= reach else 0.0


@compiled
def _summed_brightness(pixels: Floats, frame: Floats, x: float, y: float) -> float:
    """Return the sum over all channels, and over three pixels across the axis, to lessen noise."""
    total = 0.0
    for across in (y - 1, y, y + 1):
        for channel in range(pixels.shape[2]):
            total += _value_at(pixels[:, :, channel], frame, x, across)
    return total


@compiled
def _columns(outline: Points, core: Points, first: float, step: float, count: int) -> Strip:
    """Return `count` columns that are `step` apart. Those in the rim move just inside the core."""
    low, high = core[:, 0].min() + 1e-3, core[:, 0].max() - 1e-3
    x = np.empty(count)
    for index in range(count):
        x[index] = min(max(first + (index + 0.5) * step, low), high)
    top, bottom = _vertical_extent(outline, x)
    return x, top, bottom


@compiled
def _vertical_extent(polygon: Points, x: Floats) -> tuple[Floats, Floats]:
    """Return the polygon's least and greatest y at each x. The x must be in rising order."""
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
def _column_means(
    plane: Floats,
    frame: Floats,
    core: Points,
    x: Floats,
    top: Floats,
    bottom: Floats,
    parts: int,
    width: float,
) -> Floats:
    """Compute `Egg.read`, from samples so close together that fine texture does not alias."""
    core_top, core_bottom = _vertical_extent(core, x)
    means = np.empty((parts, len(x)), np.float32)
    samples_across = max(round(width / SAMPLE_SPACING), 1)
    for column in range(len(x)):
        height = (bottom[column] - top[column]) / parts
        samples_down = max(round(height / SAMPLE_SPACING), 1)
        for part in range(parts):
            total = 0.0
            for down in range(samples_down):
                sample_y = top[column] + (part + (down + 0.5) / samples_down) * height
                sample_y = min(max(sample_y, core_top[column]), core_bottom[column])
                for across in range(samples_across):
                    sample_x = x[column] + ((across + 0.5) / samples_across - 0.5) * width
                    total += _value_at(plane, frame, sample_x, sample_y)
            means[part, column] = total / (samples_down * samples_across)
    return means


@compiled
def _layer_means(
    plane: Floats, frame: Floats, outer: Points, inner: Points, edges: Floats, direction: int
) -> Floats:
    """Return the mean of one side's layer in each of the bins that have these `edges` in x.

    The walk goes from the anterior tip to the posterior one, in steps of `direction` (1 or -1)
    through the vertices. It reads short lines across the layer, and bins each by its middle.
    """
    middle = (outer + inner) / 2
    bins, bin_width = len(edges) - 1, edges[1] - edges[0]
    levels = max(round(np.hypot(outer[0, 0] - inner[0, 0], outer[0, 1] - inner[0, 1])), 1)
    totals, samples = np.zeros(bins), np.zeros(bins)
    vertex, last = middle[:, 0].argmin(), middle[:, 0].argmax()
    while vertex != last:
        ahead = (vertex + direction) % len(middle)
        dx, dy = middle[ahead, 0] - middle[vertex, 0], middle[ahead, 1] - middle[vertex, 1]
        lines = int(np.hypot(dx, dy) / min(bin_width / 2, 1)) + 1
        for line in range(lines):
            along = (line + 0.5) / lines
            x0 = outer[vertex, 0] + along * (outer[ahead, 0] - outer[vertex, 0])
            y0 = outer[vertex, 1] + along * (outer[ahead, 1] - outer[vertex, 1])
            x1 = inner[vertex, 0] + along * (inner[ahead, 0] - inner[vertex, 0])
            y1 = inner[vertex, 1] + along * (inner[ahead, 1] - inner[vertex, 1])
            index = min(max(int(((x0 + x1) / 2 - edges[0]) / bin_width), 0), bins - 1)
            samples[index] += levels
            for level in range(levels):
                depth = (level + 0.5) / levels
                x, y = x0 + depth * (x1 - x0), y0 + depth * (y1 - y0)
                totals[index] += _value_at(plane, frame, x, y)
        vertex = ahead
    # The layer's middle does not reach the bins at the very tips, which repeat the nearest one.
    reached = np.flatnonzero(samples)
    means = np.empty(bins, np.float32)
    for index in range(bins):
        nearest = min(max(index, reached[0]), reached[-1])
        means[index] = totals[nearest] / samples[nearest]
    return means


@compiled
def _value_at(plane: Floats, frame: Floats, level_x: float, level_y: float) -> float:
    """Interpolate the plane bilinearly at a level position."""
    x = level_x * frame[0, 0] + level_y * frame[1, 0] + frame[2, 0]
    y = level_x * frame[0, 1] + level_y * frame[1, 1] + frame[2, 1]
    x, y = min(max(x, 0), plane.shape[1] - 1.001), min(max(y, 0), plane.shape[0] - 1.001)
    left, top = int(x), int(y)
    upper = plane[top, left] + (x - left) * (plane[top, left + 1] - plane[top, left])
    lower = plane[top + 1, left] + (x - left) * (plane[top + 1, left + 1] - plane[top + 1, left])
    return float(upper + (y - top) * (lower - upper))
