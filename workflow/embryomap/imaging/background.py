"""The light behind the embryo, as a smooth surface through the background's pixels.

Fill what lies outside the field of view: a border, the corners that turning leaves, a stop.

A field is a rectangle at any angle, or a disc. An embryo on a plain background is neither.
"""

from dataclasses import replace
from functools import lru_cache, reduce

import numpy as np
from scipy import ndimage

from embryomap.arrays import Booleans, Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.morphology import grow, largest_piece, percentile, share, shrink
from embryomap.imaging.picture import Picture

FITTED_POINTS = 600
GRAINY = 0.15
"""Neighbouring pixels of a lit field differ by less than this share of its light."""


def fit_surface(values: Floats, background: Booleans, degree: int, ceiling: float) -> Floats:
    """Polynomial coefficients (channels, y powers, x powers), which ignore dirt and neighbours.

    A pixel at the `ceiling` is overexposed, and only says that the light is at least that bright.
    """
    height, width, channels = values.shape
    places = np.flatnonzero(background)
    rows, columns = np.divmod(places[:: max(1, len(places) // FITTED_POINTS)], width)
    down, across = np.nonzero(np.add.outer(np.arange(degree + 1), np.arange(degree + 1)) <= degree)
    terms = _powers(height, degree).T[down].take(rows, 1)
    terms *= _powers(width, degree).T[across].take(columns, 1)
    targets = np.ascontiguousarray(values[rows, columns].T, float)
    coefficients = np.zeros((channels, degree + 1, degree + 1))
    coefficients[:, down, across] = _robust_fit(terms, targets, targets >= ceiling - 0.004)
    return coefficients


def _robust_fit(terms: Floats, targets: Floats, overexposed: Booleans) -> Floats:
    """(channels, terms) coefficients, from (terms, points) and (channels, points)."""
    # A slight pull towards flat keeps the surface tame where no background constrains it.
    ridge = np.diag([1e-9] + [1e-5 * terms.shape[1] + 1e-9] * (len(terms) - 1))
    misfit = np.abs(targets - [[percentile(channel, 50)] for channel in targets]).max(axis=0)
    exposed = np.flatnonzero(~overexposed.all(axis=0))
    # Until one is overexposed, the channels share their weights, and so one matrix.
    binding: Floats = np.ones((1, 1))
    for _ in range(6):
        typical = percentile(misfit[exposed], 50) if len(exposed) else 0
        weights = binding / (1 + (misfit / (3 * typical + 3e-3)) ** 2) ** 2
        normal = (terms * weights[:, None]) @ terms.T + ridge
        solution = np.linalg.solve(normal, ((weights * targets) @ terms.T)[..., None])[..., 0]
        errors = solution @ terms - targets
        satisfied = overexposed & (errors > 0)
        binding = np.where(satisfied, 0.01, 1) if satisfied.any() else np.ones((1, 1))
        errors[satisfied] = 0
        misfit = np.abs(errors).max(axis=0)
    return solution


def surface(coefficients: Floats, shape: tuple[int, ...], ceiling: float) -> Floats:
    """(height, width, channels) values. The same coefficients serve any size of the image."""
    degree = coefficients.shape[1] - 1
    if not degree:
        level = np.minimum(coefficients, ceiling)
        return np.full((len(level), *shape[:2]), level, np.float32).transpose(1, 2, 0)
    down, across = (_powers(size, degree).astype(np.float32) for size in shape[:2])
    planes = down @ coefficients.astype(np.float32) @ across.T
    return planes.clip(-np.inf, ceiling, out=planes).transpose(1, 2, 0)


@lru_cache
def _powers(size: int, degree: int) -> Floats:
    return np.vander((np.arange(size) + 0.5) / size * 2 - 1, degree + 1, increasing=True)


def light_behind(pixels: Floats, inside: Booleans) -> Floats:
    """Coefficients of the light, from a ring of background around the embryo."""
    pixels, ring = _ring(pixels, inside)
    if not ring.any():
        return white_light(pixels.shape[2])
    level = max(float(pixels[::4, ::4].mean()), 1e-9)
    return level * fit_surface(pixels / level, ring, 2, 1 / level)


def is_lit_around(pixels: Floats, inside: Booleans, light: float) -> bool:
    """Most of the ring around the embryo has at least half of this light, and is not just noise."""
    pixels, ring = _ring(pixels, inside)
    around = pixels[ring].mean(axis=1)
    if len(around) < 2:
        return False
    return bool(np.median(around) > light / 2 and np.abs(np.diff(around)).mean() < GRAINY * light)


def _ring(pixels: Floats, inside: Booleans) -> tuple[Floats, Booleans]:
    """Fewer pixels, and which of them lie around the embryo."""
    step = max(1, max(inside.shape) // 150)
    pixels, inside = (
        pixels[step // 2 :: step, step // 2 :: step],
        inside[step // 2 :: step, step // 2 :: step],
    )
    width = np.sqrt(inside.sum())
    clear, near = (grow(inside, round(f * width) + 1) for f in (0.03, 0.3))
    return pixels, near & ~clear if np.count_nonzero(near & ~clear) >= 50 else ~inside


def white_light(channels: int) -> Floats:
    return np.ones((channels, 1, 1))


CORNERS = [0, 0, -1, -1], [0, -1, 0, -1]
PLAIN = 0.02
"""The share of the picture's level by which JPEG makes a plain border vary."""
UNLIT = 0.3
"""Stray light behind a field stop stays below this share of the field's."""
SMALLEST_FIELD = 0.2
STRAIGHT, ROUND = 0.88, 1.6
SEAM = 3
"""Pixels over which resizing and JPEG have mixed the field with what lies outside it."""
SOFTEST_EDGE, RISING = 0.08, 1.015
"""A stop's blur reaches at most this share of the frame, while each pixel brightens this much."""


def without_padding(picture: Picture) -> Picture:
    """Padding is of one colour, which at least two corners have."""
    pixels = picture.pixels
    corners = pixels[CORNERS]
    sharing = (np.abs(corners[:, None] - corners).max(axis=2) <= PLAIN / 4 * corners.max()).sum(0)
    colour = corners[sharing.argmax()]
    if sharing.max() < 2 and colour.any():
        colour = corners[corners.sum(axis=1).argmin()]
        if colour.max() > PLAIN * corners.max():
            return picture
    departure = reduce(np.maximum, (np.abs(pixels[..., c] - v) for c, v in enumerate(colour)))
    level = percentile(pixels[::8, ::8], 90)
    # The background of fluorescence may be only just above the black around it.
    for tolerance in (PLAIN * level,) if colour.any() else (PLAIN * level, 0):
        field = _field(departure > tolerance)
        if field is not None and _straightness(field) > STRAIGHT:
            return _filled(picture, field)
    return picture


def without_field_stop(picture: Picture) -> Picture:
    """For transmitted light, where nothing but a stop or padding is dark at a corner."""
    unlit = UNLIT * percentile(picture.pixels[::8, ::8], 85)
    if picture.pixels[CORNERS].max(axis=1).min() >= unlit:
        return picture
    field = _field(picture.pixels.max(axis=2) > unlit)
    if field is None or (_aspect(field) > ROUND and _straightness(field) < STRAIGHT / 2):
        return picture
    return _filled(picture, field)


def _field(marked: Booleans) -> Booleans | None:
    """The largest piece without its dents, if it is large and nearly convex."""
    if share(marked) < SMALLEST_FIELD:
        return None
    try:
        piece = largest_piece(marked)
    except UnusableImageError:
        return None
    field = _spanned(piece) | _spanned(piece.T).T
    is_field = SMALLEST_FIELD < share(field) < 1 and share(piece) > 0.9 * share(field)
    return field if is_field else None


def _spanned(mask: Booleans) -> Booleans:
    """Each column, from its first pixel to its last."""
    first, stop = mask.argmax(axis=0), len(mask) - mask[::-1].argmax(axis=0)
    rows = np.arange(len(mask))[:, None]
    return np.asarray((rows >= first) & (rows < stop) & mask.any(axis=0))


def _straightness(field: Booleans) -> float:
    """1 if all of the edge runs in two perpendicular directions; about 0.4 for an embryo."""
    step = max(1, max(field.shape) // 200)
    soft = ndimage.gaussian_filter(field[::step, ::step].astype(np.float32), 2, mode="nearest")
    down, across = np.gradient(soft)
    slopes = (across + 1j * down)[(soft > 0.1) & (soft < 0.9)]
    turned = np.abs(slopes) * np.exp(4j * np.angle(slopes))
    return float(np.abs(turned.sum()) / max(np.abs(slopes).sum(), 1e-9))


def _aspect(field: Booleans) -> float:
    least, most = np.linalg.eigvalsh(np.cov(np.nonzero(field[::2, ::2])))
    return float(np.sqrt(most / least))


def _filled(picture: Picture, field: Booleans) -> Picture:
    """Each pixel outside takes the nearest one that is clear of the field's edge."""
    field = shrink(field, SEAM)
    kept = shrink(field, _blur(picture.pixels.mean(axis=2), field))
    if not kept.any():
        return picture
    nearest = ndimage.distance_transform_edt(~kept, return_distances=False, return_indices=True)
    return replace(picture, pixels=picture.pixels[tuple(nearest)])


def _blur(brightness: Floats, field: Booleans) -> int:
    """For how many pixels the light goes on rising, inwards from the field's edge."""
    widest, before = round(SOFTEST_EDGE * max(field.shape)), 0.0
    for depth in range(widest):
        rim = field & grow(~field, 1)
        if not rim.any() or (level := float(np.median(brightness[rim]))) <= RISING * before:
            return depth
        field, before = field & ~rim, level
    return widest
