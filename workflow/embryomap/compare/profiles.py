"""Expression along the anterior-posterior and the dorsal-ventral axis."""

import numpy as np

from embryomap.arrays import Floats
from embryomap.mesh.cells import Cells
from embryomap.mesh.polygon import clip, signed_area

STRIPS = {"AP": 50, "DV": 20}


def strip_weights(cells: Cells, axis: str) -> tuple[Floats, Floats]:
    """The strips' centres in percent, and each cell's (strips, cells) share of a strip's area."""
    count, coordinate = STRIPS[axis], list(STRIPS).index(axis)
    areas = np.zeros((count, len(cells.polygons)))
    for cell, polygon in enumerate(cells.polygons):
        along = count * polygon[:, coordinate]
        for strip in range(max(int(along.min()), 0), min(int(np.ceil(along.max())), count)):
            part = clip(polygon, strip - along)
            if len(part) and len(part := clip(part, count * part[:, coordinate] - strip - 1)):
                areas[strip, cell] = abs(signed_area(part))
    covered = areas.sum(axis=1) > 1e-9
    percent = 100 * (np.arange(count) + 0.5) / count
    return percent[covered], areas[covered] / areas[covered].sum(axis=1, keepdims=True)
