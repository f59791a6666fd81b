"""Outlining: from an image file to its embryos, or to the reason why it has none.

The embryos' ids are made here, as the keys of what `outline_row` finds. Every later step takes
its embryos from those, and not from the sheet.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from embryomap.arrays import Booleans
from embryomap.embryos import embryo_id
from embryomap.errors import UnusableImageError
from embryomap.imaging.anatomy import read_pose_and_stage
from embryomap.imaging.background import (
    cutout_white,
    evaluate_surface,
    is_lit_around,
    light_behind,
    white_light,
    without_field_stop,
    without_padding,
)
from embryomap.imaging.choosing import ALL, CENTRAL, choose_embryos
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
from embryomap.imaging.masks import outlines_in_mask
from embryomap.imaging.network_inputs import CUTOUT_MARGIN, egg_size
from embryomap.imaging.outliner import find_outlines
from embryomap.imaging.picture import Picture, surroundings
from embryomap.imaging.quality import Judged, judge
from embryomap.imaging.standard_view import coarse_image_of
from embryomap.io.microscopes.images import OUTLINING_SIDE, read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.sources import FULL_RESOLUTION, Reader, Row
from embryomap.measure.stains import only_channel
from embryomap.mesh.sampling import interior_pixels

THINNEST = 4  # The least minor semi-axis that can be measured, in the file's pixels.
SHORTEST_IN_REDUCED = 80  # An embryo with fewer pixels is described from the full resolution.
EDGE_BLUR = 0.01  # An embryo tints the background over this fraction of its length.
MIN_GLOW = 2  # An embryo that is this many times as bright as the light behind it glows.
UNCLEAR_KIND = "unclear kind: the frame is dark, but the embryo does not glow; state its kind"


def outline_row(row: Row, stacks: StackSettings, read: Reader = read_picture) -> dict[str, Finding]:
    """Outline a row's picture, and return the findings by `embryo_id`."""
    found = embryos_in_file(row.path, row.mask_path, stacks, row.scene, row.kind, row.take, read)
    numbered = enumerate(found, 1 if len(found) > 1 else 0)
    return {embryo_id(row.image, row.scene, number): finding for number, finding in numbered}


def outline_file(
    path: str, mask: str = "", stacks: StackSettings | None = None, scene: str = "", kind: str = ""
) -> Finding:
    """Outline the central embryo in one scene of a file."""
    return embryos_in_file(path, mask, stacks, scene, kind, CENTRAL)[0]


def embryos_in_file(
    path: str,
    mask: str = "",
    stacks: StackSettings | None = None,
    scene: str = "",
    kind: str = "",
    take: str = "",
    read: Reader = read_picture,
) -> list[Finding]:
    """Return one or more findings for a scene. `mask`, `kind` and `take` are the user's."""
    try:
        return embryos_in_picture(
            read(path, stacks, OUTLINING_SIDE, scene),
            _read_mask(mask) if mask else None,
            cache(lambda: read(path, stacks, FULL_RESOLUTION, scene)),
            kind,
            take,
        )
    except UnusableImageError as error:
        return [Rejection(str(error))]


def outline_picture(picture: Picture) -> Finding:
    """Outline the central embryo of a picture that has no finer copy."""
    return embryos_in_picture(picture, None, lambda: picture, "", CENTRAL)[0]


def embryos_in_picture(
    picture: Picture,
    mask: Picture | None,
    in_full: Callable[[], Picture],
    stated_kind: str,
    take: str,
) -> list[Finding]:
    """Find, judge and describe the embryos of a reduced picture.

    `in_full` gives it at full resolution, and is called only for small embryos.
    """
    field = without_padding(picture)
    kind = recognise(field, stated_kind)
    if mask is None:
        found = find_outlines(_tissue(picture, kind), lambda: _tissue(in_full(), kind))
    else:
        found = outlines_in_mask(mask.laid_over(picture), picture.file_size)
        take = CENTRAL if take == CENTRAL else ALL
    glows = not kind.is_transmitted
    judged = list(filter(None, (judge(one, picture.file_size, glows) for one in found)))
    if mask is not None and len(judged) == 1:
        # A mask of one embryo is trusted. A mask of many often holds cut embryos and debris.
        judged = [replace(judged[0], fault="")]
    try:
        chosen = choose_embryos(judged, picture.file_size, take)
    except UnusableImageError as error:
        return [Rejection(str(error), kind=kind.name)]

    setting = Setting(field, in_full, judged, len(chosen) > 1, mask is not None, stated_kind)
    usable = [one for one in chosen if not one.fault]
    if usable and not stated_kind and (field.is_rgb or len(field.channels) == 1):
        surest = max(usable, key=lambda one: one.scores.outline_confidence)
        first = _finding(surest, kind, setting)
        settled = _kind_by_embryo(first, kind, surest, setting)
        if settled is None and mask is None:
            return [Rejection(UNCLEAR_KIND, one.outline, scores=one.scores) for one in chosen]
        if settled in (kind, None) and len(chosen) == 1:
            return [first]
        kind = settled or kind
    return [_finding(one, kind, setting) for one in chosen]


@dataclass(frozen=True)
class Setting:
    """What the embryos of one picture share."""

    field: Picture
    """The reduced picture, without any padding."""
    in_full: Callable[[], Picture]
    outlines: Sequence[Judged]
    is_crowd: bool
    is_masked: bool
    stated_kind: str

    def picture_of(self, embryo: Judged, kind: Kind) -> Picture:
        """Return the pixels from which to describe an embryo."""
        length = egg_size(self.field.from_file(embryo.outline))
        if self.is_crowd or (length < SHORTEST_IN_REDUCED and self.field.reduction.max() > 1):
            return self.in_full().cropped(*surroundings(embryo.outline)).shrunk(OUTLINING_SIDE)
        return without_field_stop(self.field) if kind.is_transmitted else self.field

    def neighbours_of(self, embryo: Judged, picture: Picture) -> Booleans:
        """Mark the pixels of the other embryos, and of debris."""
        return picture.pixels_in(other.outline for other in self.outlines if other is not embryo)


def _tissue(picture: Picture, kind: Kind) -> Picture:
    """Return the picture as the networks should see it.

    A cut-out gets a margin, since it is known to be whole. Of a stack, they see the channels that
    glow, with their gains evened out.
    """
    if kind.is_transmitted and (white := cutout_white(picture.pixels)):
        margin = round(CUTOUT_MARGIN * max(picture.pixels.shape))
        margins = (margin, margin), (margin, margin), (0, 0)
        x, y = (margin * picture.reduction).tolist()
        width, height = picture.file_size
        pixels = np.pad(picture.pixels, margins, constant_values=white)
        return replace(picture, pixels=pixels, crop=(-x, -y, width + x, height + y))
    if picture.is_rgb or len(picture.channels) == 1 or not kind.glowing:
        return picture
    glowing = picture.pixels[..., list(kind.glowing)]
    tops = np.percentile(glowing[::3, ::3], 99.8, axis=(0, 1)).clip(1e-9).astype(np.float32)
    return replace(picture, pixels=glowing / tops)


def _kind_by_embryo(first: Finding, guess: Kind, embryo: Judged, setting: Setting) -> Kind | None:
    """Check the kind that the frame suggests against an embryo. Return None if it stays unclear.

    Dark corners make transmitted light look like fluorescence, and a white margin does the reverse.
    """
    if isinstance(first, Rejection):
        return guess
    if guess.is_transmitted:
        if np.percentile(first.sketch.pixels, 90) > MIN_GLOW * first.sketch.light.mean():
            return recognise(setting.field, FLUORESCENT)
        return guess
    if not casts_shade(first.sketch):
        return guess
    lit = recognise(setting.field, BRIGHT_FIELD)
    second, picture = _finding(embryo, lit, setting), setting.picture_of(embryo, lit)
    if isinstance(second, Rejection) or not casts_shade(second.sketch):
        return None
    inside = interior_pixels(picture.from_file(embryo.outline), picture.pixels.shape, 0)
    return lit if is_lit_around(picture.pixels, inside, float(second.sketch.light.mean())) else None


def _finding(embryo: Judged, kind: Kind, setting: Setting) -> Finding:
    """Describe an embryo in a picture that is taken to be of this kind, unless it has a fault."""
    outline, ellipse, reason = embryo.outline, embryo.ellipse, embryo.fault
    if ellipse.minor < THINNEST:
        reason = reason or "implausible shape: the outline is too small or thin to measure"
    if reason:
        if kind.name == FLUORESCENT and reason.startswith(("not an", "no clear", "implausible")):
            reason += "; fluorescence needs a counterstain or a mask"
        return Rejection(reason, outline, kind.name, embryo.scores)

    picture = setting.picture_of(embryo, kind)
    traced = picture.from_file(outline)  # In the picture's pixels.
    inside = interior_pixels(traced, picture.pixels.shape, 0)
    white = cutout_white(picture.pixels) if kind.is_transmitted and not picture.crop else 0
    if white:
        light = white * white_light(len(kind.channels))
    else:
        light = light_behind(picture.pixels, inside, setting.neighbours_of(embryo, picture))
    behind = evaluate_surface(light, picture.pixels.shape, 1)
    sketch = coarse_image_of(picture.pixels, behind, traced, ellipse.tilt)
    exposure = picture.pixels / picture.ceiling
    with_blur = interior_pixels(traced, picture.pixels.shape, -EDGE_BLUR * egg_size(traced))
    grey = picture.pixels.mean(axis=2)
    pose, stage = read_pose_and_stage(grey, traced, ellipse.tilt, kind.is_transmitted)
    outlined_from = "cut-out" if white else "photograph"
    return Embryo(
        outline=outline,
        ellipse=ellipse,
        scores=embryo.scores,
        outlined_from="mask" if setting.is_masked else outlined_from,
        kind=refine_kind(kind, sketch, setting.stated_kind),
        light=light,
        light_box=picture.crop,
        saturated=saturated_share(exposure, inside, not kind.is_transmitted),
        lost_light=lost_light(exposure, with_blur),
        camera=picture.camera,
        colours=picture.colours,
        only_channel=only_channel(picture) if kind.name == FLUORESCENT else None,
        pixel_size=picture.pixel_size,
        projection=picture.projection,
        gamma=picture.gamma,
        size=picture.file_size,
        pose=pose,
        sketch=sketch,
        stage=stage,
    )


def _read_mask(path: str) -> Picture:
    """Read a mask. With a range of 32 bits, any label fits."""
    try:
        return read_picture(path, StackSettings(camera_bits=32), FULL_RESOLUTION)
    except UnusableImageError as error:
        raise UnusableImageError(f"unusable mask: {error}") from None
