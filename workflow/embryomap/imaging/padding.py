"""Fill the black corners that turning a bright-field photograph leaves."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from embryomap.imaging.picture import Picture

BLACK = 0.03


def without_padding(picture: Picture) -> Picture:
    """Black is padding, not a fluorescent image's background, if bright light lies all along it."""
    pixels = picture.pixels
    if np.count_nonzero(pixels[[0, 0, -1, -1], [0, -1, 0, -1]].max(axis=1) < BLACK) < 3:
        return picture
    darkest = pixels.min(axis=2)
    pieces, _ = ndimage.label(pixels.max(axis=2) < BLACK)
    padding = np.isin(pieces, np.setdiff1d(pieces[[0, 0, -1, -1], [0, -1, 0, -1]], 0))
    blurred = ndimage.maximum_filter(padding, 5)
    border = ndimage.maximum_filter(blurred, 3) & ~blurred
    if blurred.mean() > 0.6 or not border.any() or np.median(darkest[border]) < 0.35:
        return picture
    # An embryo on black, however bright, is round; a turned frame runs out to the sides.
    rows, columns = (np.mean((~padding).any(axis=axis)) for axis in (0, 1))
    is_textured = np.median(np.abs(np.diff(darkest, axis=1))[border[:, 1:]]) > 0.01
    if min(rows, columns) < 0.98 or is_textured or pixels[~blurred].std() < 0.01:
        return picture
    nearest = ndimage.distance_transform_edt(blurred, return_distances=False, return_indices=True)
    return replace(picture, pixels=pixels[tuple(nearest)])
