"""Pick the central embryo out of everything in the frame."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy import ndimage
from skimage.morphology import local_maxima, reconstruction
from skimage.segmentation import watershed

from embryomap.arrays import Booleans, Floats, Integers, Points
from embryomap.errors import UnusableImageError
from embryomap.imaging.outlines import dilate, erode, largest_piece
from embryomap.mesh.ellipse import Ellipse, conic_fit, conic_fits

WAIST = 0.8
"""Two bodies are told apart where they narrow to this share of the thinner one's width."""
DEBRIS = 0.4
"""What is thinner than this share of the embryo's width does not belong to it."""
THINNEST_BODY = 2
PARTING_SIDE = 160
"""A larger image is parted at half its size."""
OWN_BULGE, FOREIGN_REACH = 0.15, 0.45
"""Distances beyond an embryo's ellipse, in minor semi-axes."""
LOBE = 0.15
"""A share of an embryo's area below which a bulge is its own."""
SLENDER = 2.1
"""Few embryos are stouter than this, but an ellipse around two of them is."""
MOST_OF_ONE, BENT = 0.7, 0.2
"""The share of a bent embryo that its ellipse holds, and its misfit in minor semi-axes."""
SECTORS = 10
RIVAL = 0.8
"""Another body with this share of the central one's weight could as well be the one meant."""


def part_bodies(objects: Booleans) -> Integers:
    """Label the objects, cutting those that touch at their waists."""
    step = -(-max(objects.shape) // PARTING_SIDE)
    coarse = objects[::step, ::step]
    depth = step * ndimage.distance_transform_edt(coarse)
    if depth.max() <= THINNEST_BODY:
        raise UnusableImageError("no embryo: nothing stands out from the background")
    # Reconstruction flattens each peak of the depth, and so joins peaks with no waist between them.
    flattened = reconstruction(WAIST * depth, depth)
    peaks = local_maxima(flattened) & (flattened > WAIST * THINNEST_BODY)
    seeds, _ = ndimage.label(peaks, np.ones((3, 3)))
    bodies = watershed(-depth, seeds, mask=coarse)
    bodies = np.where(bodies, bodies, dilate(bodies, 1)).repeat(step, axis=0).repeat(step, axis=1)
    return np.asarray(bodies[: objects.shape[0], : objects.shape[1]] * objects)


def central_body(bodies: Integers) -> Booleans:
    """The body with the most weight near the middle of the frame, with its own small lobes."""
    weights = np.bincount(bodies.ravel(), _centrality(bodies.shape).ravel())
    body = bodies == weights[1:].argmax() + 1
    sizes = np.bincount(bodies.ravel())
    is_lobe = _among(bodies[dilate(body, 1)], len(sizes)) & (sizes < LOBE * np.count_nonzero(body))
    is_lobe[0] = is_lobe[_at_frame(bodies)] = False
    return np.asarray(body | is_lobe.take(bodies))


def has_rival(own: Booleans, bodies: Integers) -> bool:
    """Another body is about as large and as central."""
    weight, others = _centrality(own.shape), (bodies > 0) & ~own
    weights = np.bincount(bodies[others], weight[others], minlength=1)
    return bool(weights.max() > RIVAL * weight[own].sum())


@lru_cache(maxsize=4)
def _centrality(shape: tuple[int, ...]) -> Floats:
    down, across = (np.exp(-((np.linspace(-1, 1, n) / 0.55) ** 2)) for n in shape)
    return np.outer(down, across)


def central_embryo(body: Booleans, objects: Booleans) -> Booleans:
    """Of embryos that lie side by side, the central one, though another be the better ellipse."""
    own = without_neighbours(body, objects)
    rest, weight = body & ~own, _centrality(body.shape)
    if weight[rest].sum() <= (own_weight := weight[own].sum()):
        return own
    pieces, _ = ndimage.label(rest)
    weights = np.bincount(pieces[rest], weight[rest])
    if weights.max() > own_weight:
        return without_neighbours(pieces == weights.argmax(), objects)
    return own


def without_neighbours(body: Booleans, objects: Booleans) -> Booleans:
    """Cut off what reaches far out of the ellipse that most of the body's free edge follows.

    This parts embryos that lie side by side, and so have no waist between them.
    """
    ellipse = _dominant_ellipse(_places(body & ~erode(objects, 1)), _places(body).mean(axis=0))
    if ellipse is None:
        return body
    beyond = np.full(objects.shape, -np.inf)
    beyond[objects] = ellipse.distance(_places(objects)) / ellipse.minor
    pieces, count = ndimage.label(beyond > OWN_BULGE)
    # A bent embryo sticks out of its ellipse too, but neither by much nor as far as the frame.
    is_large = np.bincount(pieces.ravel()) > LOBE * np.pi * ellipse.major * ellipse.minor
    is_large[_at_frame(pieces)] = True
    foreign = (is_large & _among(pieces[beyond > FOREIGN_REACH], count + 1)).take(pieces)
    # The cut runs along the ellipse itself, not along the bulge that is allowed elsewhere.
    foreign = dilate(foreign, round(OWN_BULGE * ellipse.minor))
    own = np.asarray(body & ~(foreign & (beyond > 0)))
    return body if _is_one_bent_embryo(body, own, objects) else own


def _is_one_bent_embryo(body: Booleans, own: Booleans, objects: Booleans) -> bool:
    """The body is seen whole, is shaped like an embryo, and has too little left over for two."""
    if not MOST_OF_ONE * np.count_nonzero(body) < np.count_nonzero(own) < np.count_nonzero(body):
        return False
    edge = _places(body & ~erode(np.pad(body, 1), 1)[1:-1, 1:-1])
    is_tight_crop = (np.ptp(edge, axis=0) > 0.9 * np.array(body.shape[::-1])).all()
    if (dilate(body, 1) & objects & ~body).any() or (
        _at_frame(body.view(np.uint8)).any() and not is_tight_crop
    ):
        return False
    whole = conic_fit(edge)
    if whole is None or whole.aspect < SLENDER:
        return False
    return bool(np.sqrt(np.mean(whole.distance(edge) ** 2)) < BENT * whole.minor)


def _places(mask: Booleans) -> Points:
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    return np.array([columns, rows], float).T


def _among(labels: Integers, count: int) -> Booleans:
    """For each of `count` labels, whether it is one of these."""
    return np.bincount(labels, minlength=count) > 0


def _at_frame(labels: Integers) -> Integers:
    return np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])


def without_debris(body: Booleans) -> Booleans:
    kept = body.copy()
    for box in ndimage.find_objects(dilate(body, 1).view(np.uint8)):
        depth = ndimage.distance_transform_edt(body[box])
        radius = DEBRIS * depth.max()
        kept[box] &= ndimage.distance_transform_edt(depth <= radius) <= radius + 1
    return largest_piece(kept)


def _dominant_ellipse(points: Points, centre: Points) -> Ellipse | None:
    """Try fits that each ignore one run of the edge, and keep the one that most of it follows."""
    if len(points) < 3 * SECTORS:
        return None
    points = points[np.argsort(np.arctan2(*(points - centre).T))]
    points = points[:: max(1, len(points) // 100)]
    best, best_score = None, 0.0
    for ellipse, distance in _trial_ellipses(points):
        score = np.exp(-((distance / OWN_BULGE) ** 2)).sum()
        score -= np.count_nonzero(distance < -2 * OWN_BULGE)
        score *= min(ellipse.aspect / SLENDER, 1)
        if score > best_score:
            best, best_score = ellipse, score
            if score > 0.8 * len(points) or np.mean(np.abs(distance) < OWN_BULGE) > 0.93:
                break
    return best


def _trial_ellipses(points: Points) -> Iterator[tuple[Ellipse, Floats]]:
    """With the points' distances in minor semi-axes. The first, from all points, often suffices."""
    sector = np.arange(len(points)) * SECTORS // len(points)
    runs = [(sector - first) % SECTORS >= skip for first in range(SECTORS) for skip in (3, 5)]
    for starts in (np.ones((1, len(points)), bool), np.array(runs)):
        near = [np.abs(distance) < OWN_BULGE for _, distance in _fitted(points, starts)]
        yield from _fitted(points, np.array(near, bool).reshape(-1, len(points)))


def _fitted(points: Points, subsets: Booleans) -> Iterator[tuple[Ellipse, Floats]]:
    for ellipse in filter(None, conic_fits(points, subsets[subsets.sum(axis=1) >= SECTORS])):
        yield ellipse, ellipse.distance(points) / ellipse.minor
