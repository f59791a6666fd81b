"""Outlining: from an image file to its embryo, or to the reason why it has none.

The embryos' ids are made here, as the keys of what `outline_chunk` finds. Every later step takes
its embryos from those, and not from the sheet.
"""

from collections.abc import Callable, Iterable

import numpy as np

from embryomap.arrays import Floats, Points
from embryomap.errors import UnusableImageError
from embryomap.imaging.background import (
    cutout_white,
    evaluate_surface,
    is_lit_around,
    light_behind,
    white_light,
    without_field_stop,
    without_padding,
)
from embryomap.imaging.clipping import lost_light, saturated_share
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.kinds import (
    BRIGHT_FIELD,
    FLUORESCENT,
    Kind,
    casts_shade,
    recognise,
    refine_kind,
)
from embryomap.imaging.orientation_network import RAYS, orientation_features, shipped_model
from embryomap.imaging.outlines import outline_mask
from embryomap.imaging.photograph import Found, outline_cutout, outline_photograph
from embryomap.imaging.picture import Picture
from embryomap.imaging.quality import glow_rejection_reason, rejection_reason, score_outline
from embryomap.imaging.stage import Suggestion
from embryomap.imaging.stage_network import SHORTEST, stage_features, stage_model
from embryomap.imaging.standard_view import coarse_image_of
from embryomap.io.microscopes.images import OUTLINING_SIDE, read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.sources import Reader, Row, by_embryo
from embryomap.measure.stains import only_channel
from embryomap.mesh.ellipse import Ellipse, fit_ellipse
from embryomap.mesh.sampling import interior_pixels
from embryomap.progress import progress

THINNEST = 4  # The least minor semi-axis, in pixels at the size for outlining.
UNCLEAR_KIND = "unclear kind: the frame is dark, but the embryo does not glow; state its kind"


def outline_chunk(
    rows: Iterable[Row], stacks: StackSettings, read: Reader = read_picture
) -> dict[str, Finding]:
    """Outline each picture that the rows name, once, and return the findings by `embryo_id`."""
    pictures = by_embryo(rows)
    return {
        name: outline_file(row.path, row.mask_path, stacks, row.scene, row.kind, read)
        for name, row in progress(pictures.items(), "Outlines", len(pictures))
    }


def outline_file(
    path: str,
    mask: str = "",
    stacks: StackSettings | None = None,
    scene: str = "",
    kind: str = "",
    read: Reader = read_picture,
) -> Finding:
    """Outline the embryo in one scene of a file. `mask` and `kind` are the user's, if given."""
    try:
        return outline_picture(
            read(path, stacks, OUTLINING_SIDE, scene),
            _read_mask(mask) if mask else None,
            in_detail=lambda: read_picture(path, stacks, scene=scene),
            stated_kind=kind,
        )
    except UnusableImageError as error:
        return Rejection(str(error))


def outline_picture(
    picture: Picture,
    mask: Picture | None = None,
    in_detail: Callable[[], Picture] | None = None,
    stated_kind: str = "",
) -> Finding:
    """Outline the embryo in a reduced picture. `in_detail` reads a finer copy, if one is needed.

    A user's mask is trusted: it is scored, but not rejected for its scores.
    """
    whole = in_detail or (lambda: picture)
    field = without_padding(picture)

    def read_as(kind: Kind) -> Finding:
        def cleared(unpadded: Picture) -> Picture:
            return without_field_stop(unpadded) if kind.is_transmitted else unpadded

        return _find_embryo(
            cleared(field), kind, mask, lambda: cleared(without_padding(whole())), stated_kind
        )

    guess = recognise(field, stated_kind)
    first = read_as(guess)
    if stated_kind or guess.is_transmitted or not (field.is_rgb or len(field.channels) == 1):
        return first
    if isinstance(first, Embryo) and not casts_shade(first.sketch):
        return first
    # Dark corners or a white label make the frame of transmitted light look like fluorescence's.
    second = read_as(recognise(field, BRIGHT_FIELD))
    if _is_lit_from_behind(second, field):
        return second
    if isinstance(first, Embryo) and mask is None:
        return Rejection(UNCLEAR_KIND, first.outline)
    return first


def _is_lit_from_behind(found: Finding, picture: Picture) -> bool:
    if isinstance(found, Rejection) or not casts_shade(found.sketch):
        return False
    inside = interior_pixels(picture.from_file(found.outline), picture.pixels.shape, 0)
    return is_lit_around(picture.pixels, inside, float(found.sketch.light.mean()))


def _find_embryo(
    picture: Picture,
    kind: Kind,
    mask: Picture | None,
    in_detail: Callable[[], Picture],
    stated_kind: str,
) -> Finding:
    """Outline a picture that is taken to be of this kind, judge the outline, and describe it."""
    white = cutout_white(picture.pixels) if kind.is_transmitted else 0
    try:
        if mask is not None:
            outlined_from = "mask"
            found = Found(outline_mask(mask.laid_over(picture), picture.file_size))
        elif white:
            outlined_from = "cut-out"
            found = Found(picture.to_file(outline_cutout(picture.pixels / white, picture.is_jpeg)))
        else:
            outlined_from = "photograph"
            found = outline_photograph(picture, kind, in_detail)
        outline = found.outline.round(2)  # In the file's pixels.
        ellipse = fit_ellipse(outline)
        if ellipse.minor < THINNEST * picture.reduction.mean():
            raise UnusableImageError(
                "implausible shape: the outline is too small or thin to measure"
            )
        traced = picture.from_file(outline)  # In the picture's pixels.
        inside = interior_pixels(traced, picture.pixels.shape, 0)
    except UnusableImageError as error:
        return Rejection(str(error), kind=kind.name)

    glows = not kind.is_transmitted
    scores = score_outline(
        outline, ellipse, picture.file_size, found.unclear_edge, found.touching, glows
    )
    if glows:
        reason = glow_rejection_reason(scores, outline)
    else:
        reason = rejection_reason(scores, bool(white))
    if reason and mask is None:
        if kind.name == FLUORESCENT:
            reason += "; fluorescence needs a counterstain or a mask"
        return Rejection(reason, outline, kind.name)

    if white:
        light = white * white_light(len(kind.channels))
    else:
        light = light_behind(picture.pixels, inside)
    behind = evaluate_surface(light, picture.pixels.shape, 1)
    sketch = coarse_image_of(picture.pixels, behind, traced, ellipse.tilt)
    exposure = picture.pixels / picture.ceiling
    grey = picture.pixels.mean(axis=2)
    flips = _flip_probabilities(grey, kind, traced, ellipse.tilt)
    return Embryo(
        outline=outline,
        ellipse=ellipse,
        scores=scores,
        outlined_from=outlined_from,
        kind=refine_kind(kind, sketch, stated_kind),
        light=light,
        saturated=saturated_share(exposure, inside, glows),
        lost_light=lost_light(exposure, inside),
        camera=picture.camera,
        colours=picture.colours,
        only_channel=only_channel(picture) if kind.name == FLUORESCENT else None,
        pixel_size=picture.pixel_size,
        projection=picture.projection,
        gamma=picture.gamma,
        size=picture.file_size,
        flip_probabilities=flips,
        sketch=sketch,
        stage=_suggest_stage(grey, kind, traced, ellipse.tilt, flips),
    )


def _flip_probabilities(grey: Floats, kind: Kind, outline: Points, tilt: float) -> list[float]:
    """Return the model's probability of each flip. A glowing embryo is judged by shape alone."""
    features = orientation_features(grey, outline, tilt)
    if not kind.is_transmitted:
        features[:, RAYS:] = 0
    return [round(float(p), 5) for p in shipped_model().probabilities(features)]


def _suggest_stage(
    grey: Floats, kind: Kind, outline: Points, tilt: float, flips: list[float]
) -> Suggestion | None:
    """Return the model's stage, for an embryo in transmitted light that is long enough."""
    length = np.ptp(Ellipse(0, 0, 1, 1, tilt).level(outline)[:, 0])
    if not kind.is_transmitted or length < SHORTEST:
        return None
    return stage_model().suggest(stage_features(grey, outline, tilt), flips)


def _read_mask(path: str) -> Picture:
    try:
        return read_picture(path, StackSettings(camera_bits=32))  # Any label is then in range.
    except UnusableImageError as error:
        raise UnusableImageError(f"unusable mask: {error}") from None
