"""Outline the embryos that a user's mask shows: a binary mask, or a label image as Cellpose's."""

import numpy as np
import scipy

from embryomap.arrays import Integers, Points
from embryomap.errors import UnusableImageError
from embryomap.imaging.background import CORNERS
from embryomap.imaging.outlines import MIN_PIECE_PIXELS, Found, erode, largest_piece, trace
from embryomap.imaging.picture import Picture
from embryomap.mesh.ellipse import conic_fit

MIN_RELATIVE_AREA = 0.5  # In a binary mask, a piece below this fraction of the largest is debris.


def outlines_in_mask(mask: Picture, image_size: tuple[int, int]) -> list[Found]:
    """Return each embryo's outline, in the pixels of an image of this (width, height).

    The mask must be at full resolution, since shrinking it would mix its labels.
    """
    scale = np.divide(image_size, mask.file_size)
    if abs(scale[0] / scale[1] - 1) > 0.02:
        raise UnusableImageError(
            f"unusable mask: it is {mask.file_size[0]} x {mask.file_size[1]} pixels, "
            f"and the image {image_size[0]} x {image_size[1]}"
        )
    outlines = []
    # The shades of a JPEG, or along a soft edge, are no labels. Such a mask is binary.
    if not mask.is_jpeg:
        outlines = _traced(_labels_by_shade(mask))
    if len(outlines) < 2:
        outlines = _traced(_labels_by_piece(mask))
    if not outlines:
        raise UnusableImageError("implausible shape: the mask is too small or thin to measure")
    size = np.array(mask.pixels.shape[1::-1])
    return [
        Found((mask.to_file(outline) + 0.5) * scale - 0.5, past_frame=_past_frame(outline, size))
        for outline in outlines
    ]


def _labels_by_shade(mask: Picture) -> Integers:
    """Give each shade or colour a label. The commonest along the frame is the background."""
    shades = mask.pixels @ np.pi ** np.arange(mask.pixels.shape[2])  # One number for each colour.
    labels = np.searchsorted(np.unique(shades), shades) + 1
    frame = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    return np.where(labels == np.bincount(frame).argmax(), 0, labels)


def _labels_by_piece(mask: Picture) -> Integers:
    """Give each large piece a label. The shade of the corners, light or dark, is the background."""
    coverage = np.abs(mask.pixels - np.median(mask.pixels[CORNERS], axis=0)).max(axis=2)
    if not coverage.any():
        raise UnusableImageError("unusable mask: it is blank")
    pieces, _ = scipy.ndimage.label(scipy.ndimage.binary_fill_holes(coverage > coverage.max() / 2))
    areas = np.bincount(pieces[pieces > 0])
    return np.asarray(pieces * (areas >= MIN_RELATIVE_AREA * areas.max())[pieces])


def _traced(labels: Integers) -> list[Points]:
    """Trace the labels that are large and solid."""
    areas, outlines = np.bincount(labels.ravel()), []
    for label, box in enumerate(scipy.ndimage.find_objects(labels), 1):
        if areas[label] < MIN_PIECE_PIXELS:
            continue
        own = np.pad(labels[box] == label, 1)
        if np.count_nonzero(erode(own, 1)) > areas[label] / 2:
            outlines.append(
                trace(largest_piece(own, 0)) + np.array([box[1].start, box[0].start]) - 1
            )
    return outlines


def _past_frame(outline: Points, size: Integers) -> float:
    """Return how far the ellipse of the outline's free part leaves the frame, in its lengths."""
    is_free = ((outline > 0.5) & (outline < size - 1.5)).all(axis=1)
    if is_free.all():
        return 0
    ellipse = conic_fit(outline[is_free])
    if ellipse is None:
        return 1
    ring = ellipse.ring(64)
    return float(np.abs(ring - ring.clip(0, size)).max() / (2 * ellipse.major))
