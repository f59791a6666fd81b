"""Turn scenes into the inputs and targets of the finder and the refiner."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from embryomap.arrays import Floats, Points
from embryomap.imaging.network_inputs import (
    CUTOUT_MARGIN,
    FINDER_SIDE,
    STRIP_OFFSETS,
    brightness_and_colour,
    egg_size,
    finder_input,
    strip_along,
)
from embryomap.imaging.outliner import edge_in, guide_for, rough_outlines
from embryomap.imaging.outlines import OUTLINE_VERTICES
from embryomap.mesh.polygon import resample, smooth
from embryomap.mesh.sampling import fill_polygon
from training.outlines.painting import Scene
from training.outlines.shapes import FAR, log_uniform, pick, signed_depth

CORE_DEPTH = 0.075  # An embryo's core is what lies deeper than this fraction of its length.
TOUCHING_DEPTH = -0.01
OVERLAP_DEPTH = 0.03
MATCHING_OVERLAP = 0.68  # A guide that overlaps no embryo this well is the outline of none.

Example = tuple[Floats, Floats]
Network = Callable[[Floats], Floats]


def real_scene(rng: Generator, pixels: Floats, outline: Points, is_frame: bool) -> Scene:
    """Return a real picture of one embryo, in other colours and at another contrast."""
    pixels = pixels ** (log_uniform(rng, 0.7, 1.5) * rng.uniform(0.9, 1.1, 3)).astype(np.float32)
    if rng.random() < 0.25:
        pixels = pixels.mean(axis=2, keepdims=True)
    if is_frame:
        # A photograph is also turned, zoomed and cropped.
        height, width = pixels.shape[:2]
        zoom = rng.uniform(1, 1.8)
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 6), zoom)
        matrix[:, 2] += (zoom - 1) * np.array([width, height]) / 2 + rng.normal(0, 2, 2)
        size = int(zoom * width), int(zoom * height * rng.uniform(0.9, 1))
        warped = cv2.warpAffine(pixels, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        pixels, outline = (
            np.atleast_3d(warped).astype(np.float32),
            outline @ matrix[:, :2].T + matrix[:, 2],
        )
    elif rng.random() < 0.8:
        margin = round(CUTOUT_MARGIN * pixels.shape[1])
        pixels = np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)), constant_values=1)
        outline = outline + margin
    depth = signed_depth(outline, pixels.shape) / egg_size(outline)
    return Scene(pixels, [outline], [True], depth, np.full_like(depth, FAR), [])


def examples_of(
    rng: Generator, scene: Scene, is_closer_look: bool, finder: Network | None, refiner: Network
) -> tuple[Example, list[Example]]:
    """Return a scene's example for the finder, and a few for the refiner.

    Some guides come from the networks as they are so far, so that the refiner learns to mend, or to
    doubt, the very mistakes that they make.
    """
    image = brightness_and_colour(scene.pixels)
    limit = np.array(image.shape[:0:-1]) - 0.5
    planes, targets = _finder_example(scene, image, is_closer_look)
    guides = [_roughened(rng, outline.clip(-0.5, limit)) for outline in scene.outlines[:1]]
    if scene.decoys and rng.random() < 0.15:
        guides.append(_roughened(rng, max(scene.decoys, key=egg_size)))
    height, width = np.count_nonzero(planes[-1, :, 0]), np.count_nonzero(planes[-1, 0])
    proposed = rough_outlines(finder(planes)[:, :height, :width]) if finder else []
    # The largest may be several embryos in one, and any other may be debris.
    for outline in proposed[:1] + [pick(rng, proposed[1:]) for _ in proposed[1:2]]:
        guide = guide_for((outline + 0.5) * (limit + 0.5) / (width, height) - 0.5)
        for _ in range(pick(rng, [0, 0, 1, 1, 2])):
            strip = strip_along(image, guide)
            guide = guide_for(edge_in(strip, refiner(strip.planes))[0])
        guides.append(guide)
    guides = [guide for guide in guides if 18 < egg_size(guide) < 600]
    return (planes, targets), [_strip_example(scene, image, guide) for guide in guides]


def _finder_example(scene: Scene, image: Floats, is_closer_look: bool) -> Example:
    """The targets are the embryos' bodies, and their cores, which never touch."""
    height, width = scene.depth.shape
    scale = min(1, FINDER_SIDE / max(width, height))
    core = scene.depth - scene.second_depth.clip(0) > CORE_DEPTH
    planes = np.dstack([*image, scene.depth > 0, core]).astype(np.float32)
    size = round(scale * width), round(scale * height)
    shrunk = cv2.resize(planes, size, interpolation=cv2.INTER_AREA)
    planes = np.moveaxis(shrunk.astype(np.float32), 2, 0)
    inputs = finder_input(planes[:2], is_closer_look)
    targets = np.zeros((2, *inputs.shape[1:]), np.float32)
    targets[:, : size[1], : size[0]] = planes[2:]
    return inputs, targets


def _matched(scene: Scene, guide: Points) -> tuple[Points, bool]:
    """Return the true outline that a guide should move to, and whether that is an embryo's."""
    centre, reach = guide.mean(axis=0), np.ptp(guide, axis=0).max()
    inside = fill_polygon(guide, *scene.depth.shape)
    best, best_overlap = (guide, False), 0.2
    for outline, is_embryo in zip(scene.outlines, scene.is_embryo, strict=True):
        if np.hypot(*(outline - centre).T).min() < reach:
            truth = resample(outline, OUTLINE_VERTICES)
            own = fill_polygon(truth, *scene.depth.shape)
            overlap = float(np.sum(own & inside) / (np.sum(own | inside) + 1e-9))
            if overlap > best_overlap:
                best, best_overlap = (truth, is_embryo and overlap > MATCHING_OVERLAP), overlap
    return best


def _strip_example(scene: Scene, image: Floats, guide: Points) -> Example:
    """The targets of each row are the edge's column, and the three verdicts of `Refiner`."""
    limit = np.array(image.shape[:0:-1]) - 0.5
    truth, is_embryo = _matched(scene, guide)
    strip = strip_along(image, guide)
    offsets = _crossings(strip.guide, strip.steps, truth).clip(STRIP_OFFSETS[0], STRIP_OFFSETS[-1])
    edge = strip.guide + offsets[:, None] * strip.steps
    x, y = np.rint(edge).clip(0, limit - 0.5).astype(int).T
    is_seen = ((edge > -0.5) & (edge < limit)).all(axis=1)
    targets = [
        offsets - STRIP_OFFSETS[0],
        np.full(len(edge), is_embryo),
        is_seen & (scene.second_depth[y, x] > TOUCHING_DEPTH),
        is_seen & (scene.depth[y, x] > OVERLAP_DEPTH) & (scene.second_depth[y, x] > -0.03),
    ]
    return strip.planes, np.array(targets, np.float32)


def _roughened(rng: Generator, outline: Points) -> Points:
    """Return a guide such as the finder, or an earlier pass of the refiner, might give."""
    size, count = egg_size(outline), OUTLINE_VERTICES
    outline = np.roll(resample(outline, count), rng.integers(count), axis=0)
    wobble = smooth(rng.normal(size=(count, 2)), pick(rng, [3, 6, 12]))
    guide = outline + wobble / wobble.std() * size * log_uniform(rng, 0.002, 0.025)
    centre = guide.mean(axis=0)
    guide = centre + (guide - centre) * (1 + rng.normal(0, 0.025))
    if rng.random() < 0.3:
        lobe = np.exp(-(((np.arange(count) - count / 2) / rng.uniform(4, 16)) ** 2))
        guide += (
            np.roll(lobe, rng.integers(count))[:, None] * (guide - centre) * rng.normal(-0.05, 0.16)
        )
    return resample(smooth(resample(guide, count), rng.uniform(1.5, 3)), count)


def _crossings(starts: Points, steps: Points, outline: Points) -> Floats:
    """Return after how many steps each line leaves the outline, nearest its start."""
    start, step, vertex = (points @ np.array([1, 1j]) for points in (starts, steps, outline))
    # In each line's own frame, the line is the real axis.
    here = (vertex - start[:, None]) * (1 / step)[:, None]
    there = np.roll(here, -1, axis=1)
    lines, sides = np.nonzero((here.imag <= 0) & (there.imag > 0))
    first, second = here[lines, sides], there[lines, sides]
    distances = first.real - first.imag * (second.real - first.real) / (second.imag - first.imag)
    nearest = here.real[np.arange(len(start)), abs(here).argmin(axis=1)]
    order = np.argsort(-abs(distances))
    nearest[lines[order]] = distances[order]
    return np.asarray(nearest)
