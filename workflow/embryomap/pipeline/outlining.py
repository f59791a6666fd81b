"""From an image file to its embryo, or to the reason why it has none."""

from embryomap.errors import UnusableImageError
from embryomap.imaging.cutout import is_cutout, outline_cutout
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.kinds import FLUORESCENT, Kind, recognise
from embryomap.imaging.lighting import light_behind, white_light
from embryomap.imaging.masks import outline_mask
from embryomap.imaging.padding import without_padding
from embryomap.imaging.photograph import WORKING_SIDE, Found, outline_photograph
from embryomap.imaging.picture import Picture
from embryomap.imaging.quality import fault, score
from embryomap.imaging.stain import saturated_share
from embryomap.inputs.images import read_picture
from embryomap.inputs.rasters import StackSettings
from embryomap.mesh.ellipse import fit_ellipse
from embryomap.mesh.sampling import interior_pixels


def outline_file(path: str, mask: str = "", stacks: StackSettings | None = None) -> Finding:
    try:
        picture = read_picture(path, stacks)
        return outline_picture(picture, _read_mask(mask) if mask else None)
    except UnusableImageError as error:
        return Rejection(str(error))


def outline_picture(picture: Picture, mask: Picture | None = None) -> Finding:
    """A user's mask is trusted: it is scored, but not rejected for its scores."""
    picture = without_padding(picture)
    kind = recognise(picture)
    on_white = kind.name != FLUORESCENT and is_cutout(picture.pixels)
    try:
        source, found = _find(picture, kind, mask, on_white)
        outline = found.outline.round(2)
        ellipse = fit_ellipse(outline)
        inside = interior_pixels(picture.from_file(outline), picture.pixels.shape, 0)
    except UnusableImageError as error:
        return Rejection(str(error), kind=kind.name)
    scores = score(outline, ellipse, picture.file_size, found.unclear_edge, found.touching)
    if mask is None and (reason := fault(scores, on_white)):
        hint = "; fluorescence needs a counterstain or a mask" * (kind.name == FLUORESCENT)
        return Rejection(reason + hint, outline, kind.name)
    if on_white:
        light = white_light(len(picture.channels))
    else:
        small = picture.shrunk(WORKING_SIDE)
        light = light_behind(
            small.pixels, interior_pixels(small.from_file(outline), small.pixels.shape, 0)
        )
    saturated = saturated_share(picture.pixels, inside, kind.name == FLUORESCENT)
    return Embryo(
        outline, ellipse, scores, source, kind, light, saturated, picture.depth, picture.projection
    )


def _find(picture: Picture, kind: Kind, mask: Picture | None, on_white: bool) -> tuple[str, Found]:
    if mask is not None:
        return "mask", Found(outline_mask(mask, picture.file_size))
    if on_white:
        return "cut-out", Found(picture.to_file(outline_cutout(picture.pixels, picture.is_jpeg)))
    return "photograph", outline_photograph(picture, kind)


def _read_mask(path: str) -> Picture:
    try:
        return read_picture(path)
    except UnusableImageError as error:
        raise UnusableImageError(f"unusable mask: {error}") from None
