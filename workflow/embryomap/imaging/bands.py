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
from embryomap.mesh.polygon import outward_normals, signed_area, vertical_extent
from embryomap.mesh.sampling import sample, values_at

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
        x = self.tips[0] + self.length * (0.5 + share * (_middles(count) - 0.5))
        # Those that lie in the rim move just inside it.
        x = x.clip(self._core[:, 0].min() + 1e-3, self._core[:, 0].max() - 1e-3)
        return x, *vertical_extent(self.outline, x)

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
        borders = np.array(self.layer(share))
        if signed_area(self.outline) < 0:
            borders = borders[:, ::-1]
        # From the anterior tip, the vertices now lead along the dorsal side and back.
        borders = np.roll(borders, -borders[..., 0].sum(axis=0).argmin(), axis=1)
        last = borders[..., 0].sum(axis=0).argmax()
        ventral = np.concatenate([borders[:, last:], borders[:, :1]], axis=1)
        dorsal = self._along_layer(plane, borders[:, : last + 1], count)
        return dorsal, self._along_layer(plane, ventral, count)

    def _along_layer(self, plane: Floats, borders: Points, count: int) -> Floats:
        """Read short lines from a layer's outer border to its inner, and bin each by its middle."""
        outer, inner = borders @ np.array([1, 1j])
        travelled = np.concatenate([[0], np.abs(np.diff(outer + inner) / 2).cumsum()])
        step = self.length / count
        stops = travelled[-1] * _middles(int(travelled[-1] / min(step / 2, 1)) + 1)
        outer, inner = (np.interp(stops, travelled, border) for border in (outer, inner))
        depths = _middles(max(round(abs(outer[0] - inner[0])), 1))
        points = outer + np.outer(depths, inner - outer)
        values = _read(plane, self.frame, points.real, points.imag).mean(axis=0)
        bins = (((outer + inner).real / 2 - self.tips[0]) / step).astype(int).clip(0, count - 1)
        reached = np.unique(bins)
        means = np.bincount(bins, values)[reached] / np.bincount(bins)[reached]
        # The layer's middle does not reach the bins at the very tips, which repeat the nearest one.
        return np.interp(np.arange(count), reached, means).astype(np.float32)

    def along(self, plane: Floats, strip: Strip) -> Floats:
        """Return the profile of a strip that runs from tip to tip: the mean of each column."""
        return self.read(plane, strip, 1, self.length / len(strip[0]))[0]

    def read(self, plane: Floats, strip: Strip, parts: int, width: float) -> Floats:
        """Cut columns of `width` pixels into equal parts, and return (parts, columns) means.

        The samples lie so close together that fine texture does not alias.
        """
        x, top, bottom = strip
        down, across = _samples_in((bottom - top).max() / parts), _samples_in(width)
        y = top + np.outer(_middles(parts * down), bottom - top)
        y = y.clip(*vertical_extent(self._core, x))
        offsets = width * (_middles(across)[:, None, None] - 0.5)
        values = _read(plane, self.frame, x + offsets, y)
        return np.asarray(values.reshape(across, parts, down, -1).mean(axis=(0, 2)))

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


def find_tips(pixels: Floats, outline: Points, frame: Floats) -> tuple[float, float]:
    """Return the x of a level outline's two tips, each moved onto the edge where that is plain.

    An outline is smooth, and so cuts a pointed tip short, which would shift every position.
    """
    tips = outline[[outline[:, 0].argmin(), outline[:, 0].argmax()]]
    reach = max(TIP_REACH * (tips[1, 0] - tips[0, 0]), MIN_TIP_REACH_PIXELS)
    count = round((1.5 * reach + 2 * EDGE_WIDTH) / TIP_STEP)
    beyond = reach + EDGE_WIDTH - TIP_STEP * np.arange(count)
    # Each line is summed over all channels, and over three pixels across it, to lessen noise.
    x = tips[:, 0, None] + np.outer([-1, 1], beyond)
    y = tips[:, 1, None] + np.array([-1, 0, 1])[:, None, None]
    lines = _read(np.moveaxis(pixels, 2, 0), frame, x, y).sum(axis=(0, 1), dtype=float)
    first, last = (_distance_to_edge(line, reach) for line in lines)
    return float(tips[0, 0] - first), float(tips[1, 0] + last)


def _distance_to_edge(line: Floats, reach: float) -> float:
    """Return how many pixels beyond a tip the edge lies, or 0 if no edge is plain.

    The line runs from the background inwards. The edge is where its contrast with the background
    reaches half of the contrast just inside.
    """
    edge_samples = round(EDGE_WIDTH / TIP_STEP)
    contrast = np.abs(line - line[:edge_samples].mean())
    noise, greatest = contrast[:edge_samples].max(), contrast.max()
    # The few samples of background may be calm by chance, and a speck then pass for the edge.
    grain = np.median(np.abs(line[2:] - line[:-2]))
    threshold = max(MIN_TISSUE_CONTRAST * greatest, 3 * noise, MIN_CONTRAST_OVER_GRAIN * grain)
    if not noise < MAX_BACKGROUND_CONTRAST * greatest or threshold >= greatest:
        return 0
    foot = int((contrast > threshold).argmax())
    half = contrast[foot : foot + edge_samples].max() / 2
    past = max(int((contrast > half).argmax()), 1)
    crossing = past - (contrast[past] - half) / (contrast[past] - contrast[past - 1])
    distance = reach + EDGE_WIDTH - TIP_STEP * crossing
    return float(distance) if -reach / 2 <= distance <= reach else 0


def _read(planes: Floats, frame: Floats, x: Floats, y: Floats) -> Floats:
    """Interpolate planes of the image at level positions."""
    return sample(planes, *(x * along + y * down + origin for along, down, origin in frame.T))


def _middles(count: int) -> Floats:
    """Return the middles of `count` equal steps from 0 to 1."""
    return (np.arange(count) + 0.5) / count


def _samples_in(pixels: float) -> int:
    return max(round(pixels / SAMPLE_SPACING), 1)
