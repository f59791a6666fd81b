"""What lies around the embryo: the light behind it, and any padding outside the field of view.

The light is a smooth polynomial surface through the background's pixels.

Padding is a border, the corners that rotating an image leaves, or the dark ring of a field stop.
It is recognised by the shape of the field of view inside it, which is a rectangle at any angle or
a disc. An embryo on a plain background is neither.
"""

from dataclasses import replace
from functools import lru_cache, reduce

import numpy as np
import scipy

from embryomap.arrays import Booleans, Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.outlines import dilate, erode, largest_piece
from embryomap.imaging.picture import Picture

FITTED_POINTS = 600  # About so many pixels are enough to fit a smooth surface.
MAX_GRAIN = 0.15  # Neighbouring pixels of a lit field differ by less than this fraction of it.
FAINTEST_TISSUE = 3.5 / 255  # On a cut-out, tissue is at least this much darker than the white.

CORNERS = [0, 0, -1, -1], [0, -1, 0, -1]  # The rows and columns of an image's four corners.
PADDING_RIPPLE = 0.02  # JPEG lets a plain border vary by this fraction of the picture's level.
MAX_STRAY_LIGHT = 0.3  # Behind a field stop, the light stays below this fraction of the field's.
MIN_FIELD_FRACTION = 0.2  # A field of view covers at least this fraction of the picture.
MIN_STRAIGHTNESS = 0.88  # A field with a higher `_straightness` is a rectangle.
MAX_DISC_ASPECT = 1.6  # A longer field is not the disc of a field stop.
SEAM_PIXELS = 3  # Resizing and JPEG mix the field with its padding over this distance.
MAX_STOP_BLUR = 0.08  # The blurred edge of a field stop spans at most this fraction of the frame.
MIN_BLUR_RISE = 1.015  # Within that edge, each pixel is this much brighter than the one before.


def light_behind(pixels: Floats, inside: Booleans, neighbours: Booleans | None = None) -> Floats:
    """Fit the light to a ring of background around the embryo, as `fit_surface`'s coefficients."""
    pixels, ring = _ring_around(pixels, inside, neighbours)
    if not ring.any():
        return white_light(pixels.shape[2])
    # The fit's tolerances are meant for levels near 1.
    level = max(float(pixels[::4, ::4].mean()), 1e-9)
    return level * fit_surface(pixels / level, ring, 2, 1 / level)


def white_light(channels: int) -> Floats:
    """Return the coefficients of a light that is 1 everywhere."""
    return np.ones((channels, 1, 1))


def is_lit_around(pixels: Floats, inside: Booleans, light: float) -> bool:
    """Return whether most of the embryo's surroundings have half this light, and are not noise."""
    pixels, ring = _ring_around(pixels, inside)
    around = pixels[ring].mean(axis=1)
    if len(around) < 2:
        return False
    grain = np.abs(np.diff(around)).mean()
    return bool(np.median(around) > light / 2 and grain < MAX_GRAIN * light)


def cutout_white(pixels: Floats) -> float:
    """Return the level of a cut-out's white, or 0 for any other image.

    A cut-out is one embryo laid on white, as FlyExpress shows it. Its frame is as slender as an
    embryo, has white corners, and is almost spanned by the tissue.
    """
    height, width = pixels.shape[:2]
    if max(height, width) <= 1.7 * min(height, width):
        return 0
    white = float(pixels.max())
    corners = pixels[CORNERS] / max(white, 1e-9)
    # Real light has noise, which puts the brightest pixel above the corners. Pure white has none.
    if corners.min() <= 1 - 2 * FAINTEST_TISSUE or np.median(corners) < 1 - FAINTEST_TISSUE / 2:
        return 0
    tissue = pixels.min(axis=2) < white * (1 - FAINTEST_TISSUE)
    spanned = min(np.mean(tissue.any(axis=0)), np.mean(tissue.any(axis=1)))
    return white if spanned > 0.85 else 0


def fit_surface(values: Floats, background: Booleans, degree: int, ceiling: float) -> Floats:
    """Fit a polynomial in x and y to the background of each channel, ignoring dirt and neighbours.

    `values` is (height, width, channels), and the coefficients are (channels, powers of y, powers
    of x). A pixel at the `ceiling` is overexposed, and only says that the light is at least that
    bright.
    """
    height, width, channels = values.shape
    places = np.flatnonzero(background)
    rows, columns = np.divmod(places[:: max(1, len(places) // FITTED_POINTS)], width)
    powers = np.arange(degree + 1)
    y_powers, x_powers = np.nonzero(np.add.outer(powers, powers) <= degree)
    terms = _powers(height, degree).T[y_powers].take(rows, axis=1)
    terms *= _powers(width, degree).T[x_powers].take(columns, axis=1)
    targets = np.ascontiguousarray(values[rows, columns].T, float)
    coefficients = np.zeros((channels, degree + 1, degree + 1))
    coefficients[:, y_powers, x_powers] = _robust_fit(terms, targets, targets >= ceiling - 0.004)
    return coefficients


def evaluate_surface(coefficients: Floats, shape: tuple[int, ...], ceiling: float) -> Floats:
    """Return a fitted surface as (height, width, channels), at any resolution of the image."""
    degree = coefficients.shape[1] - 1
    if degree == 0:
        level = np.minimum(coefficients, ceiling)
        return np.full((len(level), *shape[:2]), level, np.float32).transpose(1, 2, 0)
    down, across = (_powers(size, degree).astype(np.float32) for size in shape[:2])
    planes = down @ coefficients.astype(np.float32) @ across.T
    return planes.clip(-np.inf, ceiling, out=planes).transpose(1, 2, 0)


def _robust_fit(terms: Floats, targets: Floats, overexposed: Booleans) -> Floats:
    """Fit by iteratively reweighted least squares, so that outliers lose their weight.

    `terms` is (terms, points), `targets` is (channels, points), and the result is
    (channels, terms).
    """
    # A slight pull towards a flat surface keeps it from swinging where there is no background.
    ridge = np.diag([1e-9] + [1e-5 * terms.shape[1] + 1e-9] * (len(terms) - 1))
    misfit = np.abs(targets - np.median(targets, axis=1, keepdims=True)).max(axis=0)
    exposed = np.flatnonzero(~overexposed.all(axis=0))
    # While this is a single number, the channels share their weights, and so one normal matrix.
    relevance: Floats = np.ones((1, 1))
    for _ in range(6):
        typical = np.median(misfit[exposed]) if len(exposed) else 0
        weights = relevance / (1 + (misfit / (3 * typical + 3e-3)) ** 2) ** 2
        normal = (terms * weights[:, None]) @ terms.T + ridge
        solution = np.linalg.solve(normal, ((weights * targets) @ terms.T)[..., None])[..., 0]
        errors = solution @ terms - targets
        # An overexposed pixel agrees with any surface that lies above it.
        satisfied = overexposed & (errors > 0)
        relevance = np.where(satisfied, 0.01, 1) if satisfied.any() else np.ones((1, 1))
        errors[satisfied] = 0
        misfit = np.abs(errors).max(axis=0)
    return solution


@lru_cache
def _powers(size: int, degree: int) -> Floats:
    """Return the (size, degree + 1) powers of the pixels' positions, which run from -1 to 1."""
    return np.vander((np.arange(size) + 0.5) / size * 2 - 1, degree + 1, increasing=True)


def _ring_around(
    pixels: Floats, inside: Booleans, neighbours: Booleans | None = None
) -> tuple[Floats, Booleans]:
    """Return the image at a lower resolution, with a mask of the background near the embryo."""
    step = max(1, max(inside.shape) // 150)
    sparse = np.s_[step // 2 :: step, step // 2 :: step]
    tissue = inside if neighbours is None else inside | neighbours
    pixels, inside, tissue = pixels[sparse], inside[sparse], tissue[sparse]
    size = np.sqrt(inside.sum())
    ring = dilate(inside, round(0.3 * size) + 1) & ~dilate(tissue, round(0.03 * size) + 1)
    if np.count_nonzero(ring) < 50:
        return pixels, ~tissue
    return pixels, ring


def without_padding(picture: Picture) -> Picture:
    """Return the picture with any plain padding around a rectangular field filled in.

    Padding has one colour: that which at least two corners share, or else black.
    """
    pixels = picture.pixels
    corners = pixels[CORNERS]
    differences = np.abs(corners[:, None] - corners).max(axis=2)
    corners_alike = (differences <= PADDING_RIPPLE / 4 * corners.max()).sum(axis=0)
    colour = corners[corners_alike.argmax()]
    if corners_alike.max() < 2 and colour.any():
        colour = corners[corners.sum(axis=1).argmin()]
        if colour.max() > PADDING_RIPPLE * corners.max():
            return picture
    by_channel = (np.abs(pixels[..., channel] - level) for channel, level in enumerate(colour))
    departure = reduce(np.maximum, by_channel)
    tolerances = [PADDING_RIPPLE * float(np.percentile(pixels[::8, ::8], 90))]
    if not colour.any():
        tolerances.append(0)  # The background of fluorescence may be only just above black.
    for tolerance in tolerances:
        field = _field_of_view(departure > tolerance)
        if field is not None and _straightness(field) > MIN_STRAIGHTNESS:
            return _filled_outside(picture, field)
    return picture


def without_field_stop(picture: Picture) -> Picture:
    """Return a picture in transmitted light with the dark ring of any field stop filled in.

    In transmitted light, nothing but a stop or padding makes a corner dark.
    """
    unlit = MAX_STRAY_LIGHT * float(np.percentile(picture.pixels[::8, ::8], 85))
    if picture.pixels[CORNERS].max(axis=1).min() >= unlit:
        return picture
    field = _field_of_view(picture.pixels.max(axis=2) > unlit)
    if field is None:
        return picture
    is_like_embryo = _aspect(field) > MAX_DISC_ASPECT and (
        _straightness(field) < MIN_STRAIGHTNESS / 2
    )
    return picture if is_like_embryo else _filled_outside(picture, field)


def _field_of_view(marked: Booleans) -> Booleans | None:
    """Return the largest marked piece with its dents filled, if it is large and nearly convex."""
    if np.count_nonzero(marked) < MIN_FIELD_FRACTION * marked.size:
        return None
    try:
        piece = largest_piece(marked)
    except UnusableImageError:
        return None
    field = _fill_columns(piece) | _fill_columns(piece.T).T
    area = np.count_nonzero(field)
    is_field = MIN_FIELD_FRACTION < area / field.size < 1 and np.count_nonzero(piece) > 0.9 * area
    return field if is_field else None


def _fill_columns(mask: Booleans) -> Booleans:
    """Fill each column from its first marked pixel to its last."""
    first, stop = mask.argmax(axis=0), len(mask) - mask[::-1].argmax(axis=0)
    rows = np.arange(len(mask))[:, None]
    return np.asarray((rows >= first) & (rows < stop) & mask.any(axis=0))


def _straightness(field: Booleans) -> float:
    """Return 1 if all of the edge runs in two perpendicular directions. An embryo has about 0.4."""
    step = max(1, max(field.shape) // 150)
    soft = scipy.ndimage.gaussian_filter(
        field[::step, ::step].astype(np.float32), 2, mode="nearest"
    )
    down, across = np.gradient(soft)
    slopes = (across + 1j * down)[(soft > 0.1) & (soft < 0.9)]
    # With their angles multiplied by four, a rectangle's four sides all point the same way.
    turned = np.abs(slopes) * np.exp(4j * np.angle(slopes))
    return float(np.abs(turned.sum()) / max(np.abs(slopes).sum(), 1e-9))


def _aspect(field: Booleans) -> float:
    """Return the field's length over its width, from its second moments."""
    minor, major = np.linalg.eigvalsh(np.cov(np.nonzero(field[::2, ::2])))
    return float(np.sqrt(major / minor))


def _filled_outside(picture: Picture, field: Booleans) -> Picture:
    """Give each pixel outside the field the value of the nearest that is clear of its edge."""
    field = erode(field, SEAM_PIXELS)
    kept = erode(field, _blur_width(picture.pixels.mean(axis=2), field))
    if not kept.any():
        return picture
    nearest = scipy.ndimage.distance_transform_edt(
        ~kept, return_distances=False, return_indices=True
    )
    return replace(picture, pixels=picture.pixels[tuple(nearest)])


def _blur_width(brightness: Floats, field: Booleans) -> int:
    """Return for how many pixels the light goes on rising, inwards from the field's edge."""
    widest = round(MAX_STOP_BLUR * max(field.shape))
    previous = 0.0
    for depth in range(widest):
        rim = field & dilate(~field, 1)
        if not rim.any():
            return depth
        level = float(np.median(brightness[rim]))
        if level <= MIN_BLUR_RISE * previous:
            return depth
        field, previous = field & ~rim, level
    return widest
