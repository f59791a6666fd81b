"""Find and outline the embryos in a picture, with two small networks (see training/outlines).

The finder marks each embryo's body and its core, on a small copy of the picture. Cores never touch,
so they part embryos that do. The refiner then looks along each rough outline at full detail. For
every vertex it says where the edge is, how sure that is, and whether a neighbour is in the way.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.special import expit, softmax

from embryomap.arrays import Floats, Points
from embryomap.imaging.network_inputs import (
    FINDER_SIDE,
    STRIP_OFFSETS,
    STRIP_STEP,
    Strip,
    brightness_and_colour,
    egg_size,
    finder_input,
    strip_along,
)
from embryomap.imaging.networks import run_network
from embryomap.imaging.outlines import OUTLINE_VERTICES, Found, trace
from embryomap.imaging.picture import Picture, surroundings
from embryomap.imaging.quality import MIN_CONFIDENCE, misfit_of
from embryomap.mesh.ellipse import conic_fit, conic_fits
from embryomap.mesh.polygon import holds, resample, smooth

# Lengths of an embryo, in the pixels of the picture that a network sees.
SPECK_LENGTH = 8  # The finder's smaller marks are ignored.
FINDER_LENGTH = 34  # With shorter embryos, the finder looks again at twice the resolution.
REFINER_LENGTH = 140  # A shorter embryo is refined on a crop of the full resolution.
LARGEST_FINDER_SIDE = 2048
OTHER_SCALES = (0.7, 1.3)
SURE_CORE = 0.9  # At those scales a core needs this probability, so that cores which touch part.
CROP_SIDE = 400
LARGE_EMBRYO = 0.55  # As a fraction of the frame.
MIN_RELATIVE_LENGTH = 0.55  # The eggs in one picture are alike, so a far shorter thing is none.

LUMPY_MISFIT = 0.1
MOST_PASSES = 6
SETTLED_MOVE = 0.02  # A pass that moves no vertex by this fraction of the length is the last.
SURELY_CUT = 0.1  # So is one that takes the outline this far past the frame.
TOLERANCE = 0.015  # A vertex is right if it is within this fraction of the length from the edge,
TOLERATED_PIXELS = 1.5  # or within so many pixels.


def find_outlines(picture: Picture, in_full: Callable[[], Picture]) -> list[Found]:
    """Return whatever may be an embryo. `in_full` gives the picture at full resolution.

    The networks always see a picture with its brighter halves at the top and on the left, so that
    its mirror images get exactly the same outlines.
    """
    image = _in_two_planes(picture)
    sums = image.pixels[..., 0].sum(axis=0), image.pixels[..., 0].sum(axis=1)
    across, down = (1 if (line - line[::-1])[: len(line) // 2].sum() >= 0 else -1 for line in sums)

    def mirrored(shown: Picture) -> Picture:
        return replace(shown, pixels=shown.pixels[::down, ::across])

    middle = np.subtract(picture.file_size, 1) / 2
    return [
        replace(one, outline=middle + (one.outline[:: across * down] - middle) * (across, down))
        for one in _search(mirrored(image), lambda: mirrored(in_full()))
    ]


def _search(image: Picture, in_full: Callable[[], Picture]) -> list[Found]:
    """Double the finder's resolution until it sees embryos that are long enough to be parted."""
    frame = max(image.file_size)
    doubtful: list[Found] = []
    side = FINDER_SIDE
    while True:
        rough = _look(image, in_full, side)
        is_last = side >= min(frame, LARGEST_FINDER_SIDE)
        shortest = 0 if is_last else FINDER_LENGTH * frame / side
        if any(egg_size(outline) >= shortest for outline in rough) or is_last:
            found = _refined_in_turn(rough, [], image, in_full)
            sure = [egg_size(one.outline) for one in _sure(found)]
            if sure and np.median(sure) >= shortest:
                break
            doubtful = doubtful or found
            # Inside a large embryo, a closer look would only take its organs for embryos.
            sizes = [egg_size(one.outline) for one in found if one.is_embryo > 0.5]
            if is_last or max(sizes, default=0) > LARGE_EMBRYO * frame:
                return doubtful
        side *= 2
    # Embryos of a crowd that run together at one scale often come apart at another. A chain of
    # them can leave no doubtful outline behind, if the refiner has settled on one of its links.
    for scale in OTHER_SCALES:
        if len(_sure(found)) > 1 and len(found) > 2:
            rough = _look(image, in_full, round(scale * min(side, frame)), SURE_CORE)
            found = _refined_in_turn(rough, found, image, in_full)
    return found


def _look(
    image: Picture, in_full: Callable[[], Picture], side: int, least_core: float = 0.5
) -> list[Points]:
    """Return the finder's outlines, in the file's pixels, for a copy of at most this size."""
    if side > max(image.pixels.shape[:2]) and image.reduction.max() > 1:
        image = _in_two_planes(in_full())
    view = image.shrunk(side)
    (logits,) = run_network(
        "finder", finder_input(np.moveaxis(view.pixels, 2, 0), side > FINDER_SIDE)
    )
    height, width = view.pixels.shape[:2]
    return [
        view.to_file(outline) for outline in rough_outlines(logits[:, :height, :width], least_core)
    ]


def _sure(found: list[Found]) -> list[Found]:
    return [one for one in found if one.confidence >= MIN_CONFIDENCE]


def _in_two_planes(picture: Picture) -> Picture:
    return replace(picture, pixels=np.moveaxis(brightness_and_colour(picture.pixels), 0, 2))


def rough_outlines(logits: Floats, least_core: float = 0.5) -> list[Points]:
    """Give each pixel of the finder's bodies to the nearest core. Trace each, the largest first."""
    body, core = expit(logits)
    is_body = body > 0.5
    cores, count = ndimage.label(is_body & (core > least_core))
    if count == 0:
        return []
    owners = np.ones_like(cores)
    if count > 1:
        nearest = ndimage.distance_transform_edt(
            cores == 0, return_distances=False, return_indices=True
        )
        owners = cores[tuple(nearest)]
    outlines = []
    for label, (rows, columns) in enumerate(ndimage.find_objects(owners * is_body), 1):
        top, left = max(rows.start - 1, 0), max(columns.start - 1, 0)
        box = np.s_[top : rows.stop + 1, left : columns.stop + 1]
        outline = trace(body[box] * (owners[box] == label)) + np.array([left, top])
        if egg_size(outline) >= SPECK_LENGTH:
            outlines.append(outline)
    return sorted(outlines, key=egg_size, reverse=True)


def _refined_in_turn(
    outlines: list[Points], known: list[Found], image: Picture, in_full: Callable[[], Picture]
) -> list[Found]:
    """Add to what is known, from the largest outline down to those far smaller than the embryos."""
    found, settled = list(known), _sure(known)
    sure_sizes = [egg_size(one.outline) for one in settled]
    for outline in outlines:
        usual_size = np.median(sure_sizes or [egg_size(outline)])
        if egg_size(outline) < MIN_RELATIVE_LENGTH * usual_size:
            break
        if _lies_in(outline, settled):
            continue
        reduction, source = image.reduction.mean(), image
        if reduction > 1 and usual_size < REFINER_LENGTH * reduction:
            source = _in_two_planes(in_full().cropped(*surroundings(outline))).shrunk(CROP_SIDE)
        found.append(_without_lobe(_refined(outline, source), source))
        sure_sizes += [egg_size(one.outline) for one in _sure(found[-1:])]
    # One embryo may have been found twice, or also as a part of a clump. The surest outline stays.
    distinct: list[Found] = []
    for one in sorted(found, key=lambda one: one.confidence, reverse=True):
        if not _lies_in(one.outline, distinct):
            distinct.append(one)
    return distinct


def _lies_in(outline: Points, others: list[Found]) -> bool:
    """Return whether other outlines hold most of this one."""
    centre = outline.mean(axis=0)
    probes = (outline[:: len(outline) // 8] + centre) / 2
    reach = np.ptp(outline, axis=0).max()
    near = [one.outline for one in others if np.abs(one.outline[0] - centre).max() < 3 * reach]
    return bool(np.any([holds(other, probes) for other in near], axis=0).mean() > 0.5)


def _refined(outline: Points, image: Picture) -> Found:
    """Move a rough outline onto the edge, in passes that each start from the last one's result."""
    planes = np.moveaxis(image.pixels, 2, 0)
    outline = image.from_file(outline)
    for _ in range(MOST_PASSES):
        strip = strip_along(planes, guide_for(outline))
        edge_logits, verdict_logits = run_network("refiner", strip.planes)
        outline, offsets, certainty = edge_in(strip, edge_logits)
        is_embryo, touching, overlapped = expit(verdict_logits).mean(axis=1).tolist()
        in_file = image.to_file(outline)
        past_frame = np.abs(in_file - in_file.clip(0, image.file_size)).max() / egg_size(in_file)
        if np.abs(offsets).max() * STRIP_STEP < SETTLED_MOVE or past_frame > SURELY_CUT:
            break
    unclear_edge = float(1 - certainty.mean())
    return Found(in_file, is_embryo, unclear_edge, touching, overlapped)


def _without_lobe(found: Found, image: Picture) -> Found:
    """Start the refiner again from the ellipse of the best two thirds of a lumpy outline.

    What lies against an embryo can pass for a lobe of it. If the refiner is sure of a far more
    regular outline, that is the likelier embryo.
    """
    outline = found.outline
    if found.confidence < MIN_CONFIDENCE or _misfit(outline) < LUMPY_MISFIT:
        return found
    vertices = np.arange(len(outline))
    arcs = (vertices - vertices[::8, None]) % len(outline) < 2 * len(outline) / 3
    fits = [(fit, arc) for fit, arc in zip(conic_fits(outline, arcs), arcs, strict=True) if fit]
    if not fits:
        return found
    best, _ = min(fits, key=lambda pair: np.abs(pair[0].distance(outline[pair[1]])).mean())
    other = _refined(best.ring(OUTLINE_VERTICES), image)
    is_regular = _misfit(other.outline) < _misfit(outline) / 3
    return other if is_regular and other.confidence > 0.9 * found.confidence else found


def _misfit(outline: Points) -> float:
    ellipse = conic_fit(outline)
    return misfit_of(outline, ellipse) if ellipse else np.inf


def guide_for(outline: Points) -> Points:
    """Smooth an outline so that its normals do not cross."""
    return resample(smooth(outline, 2), OUTLINE_VERTICES)


def edge_in(strip: Strip, logits: Floats) -> tuple[Points, Floats, Floats]:
    """Return the refiner's outline, its offset in each row, and the chance that each is right.

    The offset is a mean around the median, since the mean of two rival edges lies on neither.
    """
    chances = softmax(logits, axis=1)
    median = STRIP_OFFSETS[(chances.cumsum(axis=1) > 0.5).argmax(axis=1)]
    tolerance = max(TOLERANCE / STRIP_STEP, TOLERATED_PIXELS / np.hypot(*strip.steps[0]))
    near = chances * (np.abs(STRIP_OFFSETS - median[:, None]) <= tolerance)
    certainty = near.sum(axis=1)
    offsets = near @ STRIP_OFFSETS / certainty
    moved = strip.guide + offsets[:, None] * strip.steps
    # Where the edge is unclear, the outline follows the smooth course of the rest.
    outline, weights = moved, certainty[:, None] ** 2
    for _ in range(3):
        outline = weights * moved + (1 - weights) * smooth(outline, 4)
    return resample(smooth(outline, 0.7), OUTLINE_VERTICES), offsets, certainty
