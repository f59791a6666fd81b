"""Tell colour, grey, fluorescent and dark-field images apart.

The pixels along the frame give a first guess (`recognise`). Once the embryo is outlined, it is
compared with the light behind it, and that decides (`refine_kind` and `casts_shade`).
"""

from dataclasses import dataclass, replace

import numpy as np

from embryomap.arrays import Booleans, Floats
from embryomap.errors import UnusableImageError
from embryomap.imaging.picture import Picture
from embryomap.imaging.standard_view import CoarseEmbryoImage

COLOUR = "colour"
GREY = "grey"
FLUORESCENT = "fluorescent"
DARK_FIELD = "dark-field"
BRIGHT_FIELD = "bright-field"  # Users may state this for an image that is either colour or grey.

# JPEG lets the channels of a grey image differ by this fraction of white.
MAX_GREY_DIFFERENCE = 2.5 / 255
# A tinted grey image has less colour of its own than this, and even unstained tissue has more.
MIN_OWN_COLOUR = 4 / 255
# JPEG blurs colour more than brightness, which leaves this fraction of a tint at sharp edges.
TINT_AT_EDGES = 0.04
CROSSTALK = 0.03  # This fraction of the brightest channel may show in an empty one.
MIN_SHADE = 0.03  # Even the palest embryo absorbs this fraction of the light somewhere.


@dataclass(frozen=True)
class Kind:
    """How an image was made, and what each of its channels holds."""

    name: str
    channels: tuple[str, ...]
    glowing: tuple[int, ...]
    """The channels that are bright on a dark background. Of identical copies, only the first."""
    dark: tuple[int, ...]
    """The channels that are not transmitted light: those that glow, and empty ones."""
    is_rgb: bool = False
    """Whether the channels are a screen's three colours, in which stains may have been merged."""

    @property
    def is_transmitted(self) -> bool:
        return self.name in (COLOUR, GREY)


def recognise(picture: Picture, stated: str = "") -> Kind:
    """Return the kind that the user stated, or else a guess from the picture's frame."""
    if stated in (BRIGHT_FIELD, COLOUR, GREY):
        return _transmitted_kind(picture, stated)
    step = max(1, max(picture.pixels.shape) // 100)
    pixels = picture.pixels[::step, ::step]
    glowing = has_dark_background(pixels)
    dark = glowing | _is_empty(pixels)
    if stated and (picture.is_rgb or not dark.any()):
        dark[:] = True
    if (stated or dark.all()) and not glowing.any():
        glowing = dark  # There is no signal at all, as in a mutant. A mask can still outline it.
    # A stack may hold transmitted light beside its fluorescence, but an RGB image cannot.
    is_on_dark = dark.all() if picture.is_rgb else glowing.any()
    if is_on_dark:
        name = stated or FLUORESCENT
        return Kind(name, picture.channels, _indices(glowing), _indices(dark), picture.is_rgb)
    if len(dark) not in (1, 3) and not _channels_are_copies(pixels):
        raise UnusableImageError(
            "no embryo: no channel of the stack is bright on a dark background"
        )
    return _transmitted_kind(picture, stated)


def refine_kind(kind: Kind, coarse: CoarseEmbryoImage, stated: str) -> Kind:
    """Correct a guessed kind by the embryo's own pixels.

    A coloured label, or a tint over the whole image, does not make it a colour image.
    """
    if kind.name == COLOUR and stated != COLOUR and _own_colour(coarse) < MIN_OWN_COLOUR:
        return replace(kind, name=GREY)
    if len(kind.glowing) > 1 and _channels_are_copies(coarse.pixels):
        return replace(kind, glowing=(0,))
    return kind


def casts_shade(coarse: CoarseEmbryoImage) -> bool:
    """Return whether the embryo is darker than the light behind it, as in transmitted light.

    Its shade must stand out from the noise, and be at least half as strong as its highlights.
    """
    brightness, light = coarse.pixels.mean(axis=2), coarse.light.mean(axis=2)
    darkest, brightest = np.percentile(brightness - light, [5, 98])
    noise = np.median(np.abs(np.diff(brightness)))
    return bool(-darkest > max(MIN_SHADE * light.mean(), brightest / 2, 2.5 * noise))


def has_dark_background(pixels: Floats) -> Booleans:
    """Return, for each channel, whether the frame is dark and the picture rises far above it."""
    frame = _frame_pixels(pixels)
    if frame.min() > 0.75:
        return np.zeros(pixels.shape[2], bool)  # Nothing can rise far enough above that.
    frame_low, background, frame_high = np.percentile(frame, [10, 60, 90], axis=0)
    low, high = np.percentile(pixels, [2, 99.5], axis=(0, 1))
    rise, fall = high - background, background - low
    min_rise = np.maximum(CROSSTALK * high.max(), 5 * _noise(frame))
    # In transmitted light the embryo falls below the background, even where the light is dim.
    is_dark = (rise > np.maximum(0.8 * background, min_rise)) & (fall < rise / 3)
    # Haze or a camera's offset raises the background, but it stays even and the darkest part.
    unevenness = np.maximum(frame_high - frame_low, fall)
    is_raised = (rise > np.maximum(0.4 * background, 0.1 * high.max())) & (unevenness < rise / 5)
    return np.asarray(is_dark | is_raised)


def _transmitted_kind(picture: Picture, stated: str) -> Kind:
    has_colours = len(picture.channels) == 3
    if stated == COLOUR and not has_colours:
        raise UnusableImageError("no colour: the kind is stated as colour, but the file is not RGB")
    return Kind(COLOUR if has_colours and stated != GREY else GREY, picture.channels, (), ())


def _own_colour(coarse: CoarseEmbryoImage) -> float:
    """Return the embryo's strongest colour that no tint explains, as a fraction of white.

    A tint may have been multiplied into a grey image or added to it, so both are tried.
    """
    pixels, light = coarse.pixels.reshape(-1, 3), coarse.light.mean(axis=(0, 1))
    white = max(float(light.mean()), 1e-9)
    grey = pixels.mean(axis=1, keepdims=True)
    tinted_greys = grey * light / white, grey + light - white
    unexplained = min(float(np.ptp(pixels - tinted, axis=1).max()) for tinted in tinted_greys)
    return (unexplained - TINT_AT_EDGES * float(np.ptp(light))) / white


def _is_empty(pixels: Floats) -> Booleans:
    """Return, for each channel, whether it is dim and nothing in it casts a shade."""
    frame = _frame_pixels(pixels)
    is_dim = frame.mean(axis=0) < 0.1
    if not is_dim.any():
        return np.asarray(is_dim)
    background, low = np.median(frame, axis=0), np.percentile(pixels, 2, axis=(0, 1))
    is_black = background < CROSSTALK * np.percentile(pixels, 95, axis=(0, 1)).max()
    has_no_shade = background - low <= MIN_SHADE * background + 3 * _noise(frame)
    return np.asarray(is_dim & (is_black | has_no_shade))


def _channels_are_copies(pixels: Floats) -> bool:
    return bool(np.ptp(pixels, axis=2).max() <= MAX_GREY_DIFFERENCE * pixels.max())


def _noise(frame: Floats) -> Floats:
    """Return each channel's mean step between neighbours, without the largest, which are edges."""
    steps = np.sort(np.abs(np.diff(frame, axis=0)), axis=0)
    return np.asarray(steps[: round(0.95 * len(steps))].mean(axis=0))


def _frame_pixels(pixels: Floats) -> Floats:
    """Return the frame's (n, channels) pixels near its corners, where an embryo seldom lies."""
    rows, columns = (max(1, size // 4) for size in pixels.shape[:2])
    top_and_bottom = pixels[[0, -1], :columns], pixels[[0, -1], -columns:]
    sides = pixels[:rows, [0, -1]].swapaxes(0, 1), pixels[-rows:, [0, -1]].swapaxes(0, 1)
    return np.concatenate([part.reshape(-1, pixels.shape[2]) for part in (*top_and_bottom, *sides)])


def _indices(chosen: Booleans) -> tuple[int, ...]:
    return tuple(np.flatnonzero(chosen).tolist())
