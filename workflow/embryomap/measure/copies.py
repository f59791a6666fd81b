"""Find the rows that show an embryo which another row of their gene shows already.

Two rows are twins if their pictures have the same pixels, and their embryos lie at the same place
in them. Outlining notes a digest of each small picture. A large one is slow to read in full, so
that is done only for embryos that look alike.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import numpy as np

from embryomap.arrays import Booleans
from embryomap.checksums import short_digest
from embryomap.errors import raise_problems
from embryomap.imaging.embryo import Embryo, Finding
from embryomap.imaging.picture import Picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.memory import Memory
from embryomap.measure.sources import FULL_RESOLUTION, Key, Row

# Formats are reduced in different ways, so the findings of twins agree only roughly.
MAX_OFFSET = 0.2  # Between their centres, as a fraction of the minor semi-axis.
MAX_UNLIKENESS = 0.5  # Between their coarse images, as a fraction of the SD within one.
FINEST_LEVELS = 2**16 - 1  # Pixels are compared at this depth, so 8 bits saved as 16 are the same.


def find_copies(
    rows: Sequence[Row], findings: Mapping[str, Finding], stacks: StackSettings, memory: Memory
) -> dict[Key, str]:
    """Return the reason to reject each twin but one, and stop if twins differ in condition.

    The twin that counts is that of the first dataset. Within one, it is a row that states its
    orientation, and then the one with the shortest name, which a copy seldom has.
    """

    def precedence(row: Row) -> tuple[str, bool, int, str]:
        return row.dataset, not (row.flip or row.anterior), len(row.image), row.image

    groups = defaultdict(list)
    for row in sorted(rows, key=precedence):
        if isinstance(found := findings[row.finding_id], Embryo) and not row.exclude:
            groups[row.gene, *found.size].append((row, found))

    @cache
    def digest_of_file(path: str, scene: str) -> str:
        read = partial(memory.read, path, stacks, FULL_RESOLUTION, scene)
        return memory.recall([Row(path, path, scene)], stacks, lambda: digest_of_pixels(read()))

    def digest(row: Row) -> str:
        found = findings[row.finding_id]
        noted = found.digest if isinstance(found, Embryo) else ""
        return noted or digest_of_file(row.path, row.scene)

    originals: dict[Row, Row] = {}
    for group in groups.values():
        own_rows, embryos = zip(*group, strict=True)
        originals |= _originals(own_rows, _look_alike(embryos), digest)
    raise_problems([
        f'"{_name(copy)}" ({copy.condition}) and "{_name(first)}" ({first.condition}) have the '
        "same pixels, but one embryo cannot be in two conditions. Remove or exclude the wrong row."
        for copy, first in originals.items()
        if copy.condition != first.condition
    ])  # fmt: skip
    return {
        copy.key: f'a copy: it has the same pixels as "{_name(first)}", which is counted instead'
        for copy, first in originals.items()
    }


def _originals(
    rows: Sequence[Row], look_alike: Booleans, digest: Callable[[Row], str]
) -> dict[Row, Row]:
    """Return, for each row that has an earlier twin, the earliest."""
    originals: dict[Row, Row] = {}
    for later, earlier in np.argwhere(np.tril(look_alike, -1)):
        copy, first = rows[later], rows[earlier]
        if copy in originals or copy.finding_id == first.finding_id:
            continue
        pixels = digest(copy)
        if pixels and pixels == digest(first):
            originals[copy] = first
    return originals


def _look_alike(embryos: Sequence[Embryo]) -> Booleans:
    """Mark the pairs of embryos that may be twins."""
    centres = np.array([complex(embryo.ellipse.x, embryo.ellipse.y) for embryo in embryos])
    minors = np.array([embryo.ellipse.minor for embryo in embryos])
    are_near = np.abs(centres[:, None] - centres) <= MAX_OFFSET * minors

    greys = np.array([embryo.sketch.pixels.mean(axis=2).ravel() for embryo in embryos], float)
    # An upright embryo may be levelled either way, which reverses its coarse image.
    products = np.maximum(greys @ greys.T, greys @ greys[:, ::-1].T) / greys.shape[1]
    squares = np.mean(greys**2, axis=1)
    rounding = np.array([0.5 / embryo.camera.top for embryo in embryos]).clip(max=0.5 / 255)
    tolerance = MAX_UNLIKENESS * greys.std(axis=1) + rounding
    return np.asarray(are_near & (squares[:, None] + squares - 2 * products <= tolerance**2))


def digest_of_pixels(picture: Picture) -> str:
    """Return a digest of a picture's distinct channels, whatever their order, depth and format.

    A blank picture has none, since two embryos without signal can both give one.
    """
    digests = {
        short_digest(np.rint(plane * FINEST_LEVELS).astype(np.uint16).tobytes())
        for plane in np.moveaxis(picture.pixels, 2, 0)
        if np.ptp(plane) > 0
    }
    return "".join(sorted(digests))


def _name(row: Row) -> str:
    return row.image if row.outline_from else row.embryo_id


def appearance_of(embryo: Embryo) -> str:
    """Return a digest of an embryo's coarse image, or an empty text if that is blank."""
    pixels = embryo.sketch.pixels
    return short_digest(pixels.tobytes()) if np.ptp(pixels, axis=(0, 1)).any() else ""
