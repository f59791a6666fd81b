"""Outline the embryo of a raw photograph (`outline_photograph`) or a cut-out (`outline_cutout`).

A photograph is outlined in three steps:

1. `gather_evidence` marks whatever is not background. An unstained embryo can have the very colour
   of the background, but it has relief. A blurred, stained one has no relief, but it has colour.
   Both are measured against the image's own noise. The glowing channels of a dark image are first
   made into one.
2. `parting` picks the central embryo out of what was marked.
3. `snap` moves that rough outline onto the embryo's edge.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.compiled import compiled
from embryomap.errors import UnusableImageError
from embryomap.imaging.background import FAINTEST_TISSUE, evaluate_surface, fit_surface
from embryomap.imaging.kinds import Kind
from embryomap.imaging.outlines import OUTLINE_VERTICES, dilate, erode, largest_piece, trace
from embryomap.imaging.parting import (
    central_body,
    central_embryo,
    has_rival,
    part_bodies,
    without_debris,
)
from embryomap.imaging.picture import Picture
from embryomap.imaging.quality import angularity
from embryomap.imaging.standard_view import values_at
from embryomap.mesh.polygon import outward_normals, resample, signed_area, smooth

FAINTEST_RELIEF = 0.0045
FAINTEST_CONTRAST = 0.03
RELIEF_OVER_NOISE = 3.5
CONTRAST_OVER_NOISE = 8
HALO, STRONGEST_HALO = 0.3, 5
"""Near a strong edge, anything below this share of it is its blur, up to a limit: pale tissue
beside dense stain is faint too."""
WRONG_SIDE = 0.4
QUIET_GRAIN = 0.005
LEAST_BACKGROUND = 0.04


@dataclass(frozen=True)
class Evidence:
    """`strength` passes 1 on objects. `edges` is the length of the gradient."""

    strength: Floats
    edges: Floats
    objects: Booleans
    mottle: float
    """How far what was taken for background is from smooth."""


def gather_evidence(levels: Floats, ceiling: float, glows: bool) -> Evidence:
    """From (height, width, channels) levels on which equal steps are about equally visible."""
    # A noisy image is smoothed more, or the faint edge of a pale embryo would drown.
    grain = _percentile(np.abs(np.diff(levels[::2], axis=1)), 40)
    blur = float(np.clip(0.6 * np.sqrt(grain / QUIET_GRAIN), 0.6, 1.6))
    levels = ndimage.gaussian_filter(
        levels, (blur, blur, 0), output=np.empty_like(levels), mode="nearest", truncate=2
    )
    exposed = levels.min(axis=2) < ceiling - 0.004
    objects = _solid(_above_noise(_slope(_brightness(levels)), exposed) > 1)
    for degree in (2, 4):
        background = ~dilate(objects, 1)
        if np.mean(background) < LEAST_BACKGROUND:
            raise UnusableImageError("close-up: tissue fills the frame, and leaves no background")
        light = evaluate_surface(
            fit_surface(levels, background, degree, ceiling), levels.shape, ceiling
        )
        excess = levels - light if glows else light - levels
        brightness = _brightness(excess)
        edges = _slope(brightness)
        # A smooth patch on the wrong side of the background is far more often light than tissue.
        contrast = np.maximum(excess.max(axis=2), -WRONG_SIDE * excess.min(axis=2))
        noisy = background & exposed
        noise = _percentile(contrast[noisy if np.mean(noisy) > 0.1 else background], 50)
        contrast /= max(FAINTEST_CONTRAST, CONTRAST_OVER_NOISE * noise)
        strength = np.maximum(_above_noise(edges, exposed), contrast)
        objects = _solid(strength > np.clip(HALO * dilate(strength, 3), 1, STRONGEST_HALO / 2))
    blotches = np.abs(ndimage.uniform_filter(brightness, 5))
    return Evidence(strength, edges, objects, _percentile(blotches[background], 75))


def _brightness(levels: Floats) -> Floats:
    return np.asarray(levels.sum(axis=2) / levels.shape[2])


def _slope(brightness: Floats) -> Floats:
    """Of the brightness alone: JPEG leaves steps in the colour of a smooth background."""
    down, across = np.gradient(brightness)
    return np.asarray(np.sqrt(down * down + across * across))


def _above_noise(slope: Floats, exposed: Booleans) -> Floats:
    """Overexposed pixels have no noise, so they do not count, unless they are the background."""
    counted = exposed | (slope > FAINTEST_RELIEF / 4)
    noise = _percentile(slope[::2, ::2], 20)
    if np.mean(counted) > 0.6:
        noise = min(_percentile(slope[counted][::3], 15), noise + FAINTEST_RELIEF / 2)
    return np.asarray(slope / max(FAINTEST_RELIEF, RELIEF_OVER_NOISE * noise))


def _solid(marked: Booleans) -> Booleans:
    """Bridge small gaps, fill what is enclosed, and drop specks and lines."""
    closed = erode(dilate(marked, 1), 1)
    return dilate(erode(ndimage.binary_fill_holes(closed), 1), 1)


OFFSET = 0.35
LETTERING = 0.02
"""Half the height of a line of text, at most, as a share of the frame."""


def glow_levels(pixels: Floats, haze: float = 0) -> Floats:
    """On a scale where faint and strong contrasts are alike.

    With `haze`, that share of the glow becomes background, and so does all that is thin.
    """
    scaled = pixels / np.percentile(pixels, 99.5, axis=(0, 1)).clip(1e-9)
    glow = scaled.mean(axis=2, dtype=np.float32)
    if haze:
        glow = ndimage.gaussian_filter(glow, 0.8)
        low, high = np.percentile(glow, [10, 99])
        floor, radius = np.float32(low + haze * (high - low)), round(LETTERING * max(glow.shape))
        thick = dilate(erode(ndimage.binary_fill_holes(glow > floor), radius), radius + 1)
        glow = np.where(thick, np.maximum(glow, floor), floor)
    return np.asarray(np.log(glow[..., None] + OFFSET))


STEP = 0.5
"""Pixels between the positions that are tried along each normal."""
PLAIN_EDGE = 0.05
"""Steeper edges gain little more, or dense stain would outshine the pale rim outside it."""
PLAIN_GLOWING_EDGE = 0.2
"""On black, even the blur around an embryo is steep."""
STIFFNESS = 0.05
DEPTH_PENALTY = 0.12
"""For each pixel of tissue that a position leaves outside, so that the outermost edge wins."""


def snap(rough: Points, evidence: Evidence, others: Floats, glows: bool) -> Points:
    """The smooth closed path along strong edges. `others` is 1 on neighbouring bodies."""
    guide = smooth(rough, 3)
    normals = outward_normals(guide)
    reach = max(5, 0.14 * np.sqrt(signed_area(guide)))
    offsets = np.arange(-1.5 * reach, reach, STEP)
    places = np.moveaxis(guide.T[..., None] + normals.T[..., None] * offsets, 0, 2)

    def along_normals(image: Floats | Booleans) -> Floats:
        """Past the frame, nothing glows."""
        if glows:
            return values_at(np.pad(image.astype(np.float32), 1), places + 1)
        return values_at(image, places)

    edges = np.tanh(along_normals(evidence.edges) / (PLAIN_GLOWING_EDGE if glows else PLAIN_EDGE))
    edges = np.sqrt(edges / np.maximum(edges.max(axis=1, keepdims=True), 1e-9))
    strength, neighbours = along_normals(evidence.strength), along_normals(others)
    halo = np.clip(HALO * strength.max(axis=1, keepdims=True), 1, STRONGEST_HALO)
    tissue = np.clip(strength / halo - 0.5, 0, 1) * (1 - neighbours)
    left_out = tissue[:, ::-1].cumsum(axis=1)[:, ::-1] * STEP
    taken_in = (1 - along_normals(evidence.objects)).cumsum(axis=1) * STEP
    # Against a neighbour the border is a guess, so mostly edges and smoothness count there.
    is_free = 1 - 0.88 * neighbours.max(axis=1, keepdims=True)
    taken_in += neighbours.cumsum(axis=1) * STEP
    cost = is_free * DEPTH_PENALTY * (np.maximum(left_out - 2, 0) + taken_in) - edges
    chosen = offsets[_cheapest_loop(cost)]
    outline = smooth(guide + chosen[:, None] * normals, 0.9)
    return resample(outline.clip(-0.5, np.subtract(others.shape[::-1], 0.5)), OUTLINE_VERTICES)


@compiled
def _cheapest_loop(cost: Floats) -> Integers:
    """A position for each row, by dynamic programming. Going round twice closes the loop."""
    count, positions = cost.shape
    total = np.zeros(positions)
    came_from = np.zeros((2 * count, positions), np.int64)
    for row in range(2 * count):
        before = total.copy()
        for here in range(positions):
            total[here] = np.inf
            for there in range(max(here - 6, 0), min(here + 7, positions)):
                reached = before[there] + STIFFNESS * (here - there) ** 2
                if reached < total[here]:
                    total[here], came_from[row, here] = reached, there
            total[here] += cost[row % count, here]
    path = np.empty(count, np.int64)
    here = int(total.argmin())
    for row in range(2 * count - 1, count // 2 - 1, -1):
        path[row % count] = here
        here = came_from[row, here]
    return path


WORKING_SIDE = 200
CROP_SIDE = 360
ZOOM_BELOW = 0.78
"""An embryo whose box has a diagonal below this share of the frame is outlined again, closer."""
SMALL = 0.16
"""Below this share of the frame, the central body may be no single, whole embryo."""
MOST_MOTTLE = 0.018
CROWD = 4
"""Other bodies of its size, beside a small central one, that make a field of many."""
HAZES = (0.1, 0.2, 0.3)
"""Shares of the embryo's glow that are taken for background in turn, for a cleaner outline."""
CLEAN, CLEANER = 0.04, 0.75
HAZY, KEPT = 0.2, 0.75
"""Unless this share of an outline is unclear, a cleaner one keeps that share of its area."""


@dataclass(frozen=True)
class Found:
    """An outline in the file's pixels, with the shares of it that are unclear or touched."""

    outline: Points
    unclear_edge: float = 0
    touching: float = 0

    @property
    def blemish(self) -> float:
        return angularity(self.outline) + 0.15 * self.unclear_edge

    def improves_on(self, other: "Found") -> bool:
        """A bright domain is no improvement on the dim embryo around it."""
        is_whole = signed_area(self.outline) > KEPT * signed_area(other.outline)
        return self.blemish < CLEANER * other.blemish and (is_whole or other.unclear_edge > HAZY)


def outline_photograph(picture: Picture, kind: Kind, in_detail: Callable[[], Picture]) -> Found:
    """`in_detail` gives the same picture with more pixels, and is called for a small embryo."""
    found = _outline(picture.shrunk(WORKING_SIDE), kind)
    frame = max(picture.file_size)
    if np.hypot(*np.ptp(found.outline, axis=0)) > ZOOM_BELOW * frame or frame <= WORKING_SIDE:
        return found
    picture = in_detail()
    outline = picture.from_file(found.outline)
    span = np.ptp(outline, axis=0).max()
    left, top = np.maximum(outline.min(axis=0) - 0.2 * span, 0).astype(int)
    right, bottom = (outline.max(axis=0) + 0.2 * span).astype(int)
    pixels = picture.pixels[top:bottom, left:right]
    crop = replace(picture, pixels=pixels, file_size=(pixels.shape[1], pixels.shape[0]))
    closer = _outline(crop.shrunk(CROP_SIDE), kind)
    return replace(closer, outline=picture.to_file(closer.outline + np.array([left, top])))


def _outline(picture: Picture, kind: Kind) -> Found:
    if kind.is_transmitted:
        return _central(picture, gather_evidence(*_shade(picture.pixels), glows=False), False)

    def above(haze: float) -> Found:
        levels = glow_levels(picture.pixels[..., list(kind.glowing)], haze)
        return _central(picture, gather_evidence(levels, np.inf, glows=True), True)

    # Haze, debris and labels glow too, and may join the embryo.
    found = above(0)
    for haze in HAZES:
        with suppress(UnusableImageError):
            if found.blemish > CLEAN and (clearer := above(haze)).improves_on(found):
                found = clearer
    return found


def _central(picture: Picture, evidence: Evidence, glows: bool) -> Found:
    bodies = part_bodies(evidence.objects)
    central = central_body(bodies)
    own = central_embryo(central, evidence.objects)
    if np.mean(own) < SMALL:
        _refuse_crowds(bodies, central)
    if np.mean(own) < 1.5 * SMALL and evidence.mottle > MOST_MOTTLE and not glows:
        raise UnusableImageError("close-up: tissue, not background, surrounds the middle")
    if has_rival(own, bodies):
        raise UnusableImageError(
            "ambiguous: two embryos are equally central; give a mask to pick one"
        )
    others = (evidence.objects & ~own).astype(np.float32)
    outline = snap(trace(without_debris(own)), evidence, others, glows)
    normals = outward_normals(outline)

    def at(image: Floats, *offsets: float) -> Floats:
        return values_at(image, outline + np.multiply.outer(offsets, normals))

    touching = at(others, 3)[0] > 0.5
    inner = at(evidence.strength, -2, -1, 0).max(axis=0)
    outer = at(evidence.strength, 5, 7, 9).mean(axis=0)
    if glows:  # Past the frame of a tight crop, it is as dark as in its corners.
        beyond = outline + 3 * normals
        outer *= ((beyond > 0) & (beyond < np.subtract(own.shape[::-1], 1))).all(axis=1)
    unclear = touching | (inner < 1) | (outer > 0.5 * inner)
    return Found(picture.to_file(outline), float(unclear.mean()), float(touching.mean()))


def _shade(pixels: Floats) -> tuple[Floats, float]:
    """Transmitted light on a scale where faint and strong contrasts are alike, and its top."""
    # A dim exposure is scaled up, so that the offset means the same for all.
    offset = 0.1 * _percentile(pixels[::4, ::4], 90) + 1e-9
    return np.log(pixels + offset), float(np.log(1 + offset))


def _refuse_crowds(bodies: Integers, central: Booleans) -> None:
    sizes = np.bincount(bodies[~central], minlength=1)[1:]
    crowd = np.count_nonzero(sizes > 0.25 * central.sum())
    is_strewn = np.count_nonzero(sizes > 0.005 * central.size) >= 3 * CROWD
    if crowd >= CROWD or is_strewn or sizes.sum() > 2 * CROWD * central.sum():
        raise UnusableImageError(
            "field of many embryos: none of them fills the middle of the frame"
        )


RINGING, STRONGEST_RINGING = 0.2, 0.06
"""JPEG strews this share of an edge's darkness over the white around it, up to a limit."""
EDGE_BLUR = 2
"""Pixels over which resizing has mixed the embryo's edge with the white around it."""


def outline_cutout(pixels: Floats, is_jpeg: bool = False) -> Points:
    """The edge lies where a pixel is half as dark as the tissue just inside it."""
    darkness = 1 - pixels.min(axis=2)
    # Highlights in pale tissue are as white as the background; closing bridges them.
    gap = 2 * round(max(darkness.shape) / 100) + 1
    faintest: Floats | float = FAINTEST_TISSUE
    if is_jpeg:
        faintest = np.clip(RINGING * dilate(darkness, 7), faintest, STRONGEST_RINGING)
    tissue = np.pad(darkness > faintest, gap)
    closed = erode(dilate(tissue, gap // 2), gap // 2)
    body = largest_piece(closed[gap:-gap, gap:-gap])
    coverage = darkness / np.maximum(dilate(darkness, EDGE_BLUR), FAINTEST_TISSUE)
    core = erode(body, EDGE_BLUR - 1)
    return trace(np.maximum(core, coverage * body))


def _percentile(values: Floats, percent: float) -> float:
    return float(np.percentile(values, percent))
