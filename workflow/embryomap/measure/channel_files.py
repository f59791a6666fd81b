"""Embryos that were saved with a file for each channel, which the sheet joins by `outline_from`.

Such an embryo is outlined once. Each of its other files then has a finding of its own, under
`Row.finding_id`, with that outline but with the file's own background, range and channels.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from embryomap.errors import UnusableImageError
from embryomap.imaging.background import light_behind
from embryomap.imaging.clipping import lost_light, saturated_share
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.kinds import FLUORESCENT, casts_shade, recognise, refine_kind
from embryomap.imaging.standard_view import coarse_image_of
from embryomap.io.microscopes.images import OUTLINING_SIDE, read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.outlining import outline_chunk
from embryomap.measure.sources import Reader, Row, close_up, for_each_embryo, remembering
from embryomap.measure.stains import light_over, only_channel
from embryomap.mesh.sampling import interior_pixels


def find_embryos(
    rows: Sequence[Row], stacks: StackSettings, read: Reader = read_picture
) -> dict[str, Finding]:
    """Return the findings that the rows need, by `embryo_id` and by `Row.finding_id`."""
    pictures = {row.picture_id: replace(row.outlined, number=0) for row in rows}
    outlined = outline_chunk(pictures.values(), stacks, read)
    for picture in pictures.values():
        own_ids = [own.embryo_id for own in for_each_embryo([picture], outlined)]
        misread = _with_wrong_gamma(outlined[name] for name in own_ids)
        if misread:
            known = replace(stacks, is_transmitted=misread[0].kind.is_transmitted)
            for name in own_ids:
                del outlined[name]
            outlined |= outline_chunk([picture], known, read)
    findings: dict[str, Finding] = {}
    read = remembering(read)
    for row in for_each_embryo(rows, outlined):
        found = findings[row.embryo_id] = outlined[row.embryo_id]
        if row.finding_id in findings:
            continue
        try:
            own = _in_own_file(row, found, stacks, read) if isinstance(found, Embryo) else found
        except UnusableImageError as error:
            own = Rejection(str(error), found.outline)
        findings[row.finding_id] = own
    return findings


def _with_wrong_gamma(findings: Iterable[Finding]) -> list[Embryo]:
    """Return the embryos whose colour file was encoded for another kind than they have.

    Its reader must guess the kind from the frame, and dark corners look like fluorescence.
    """
    return [
        found
        for found in findings
        if isinstance(found, Embryo)
        and len(found.kind.channels) == 3
        and found.gamma != "srgb"
        and found.kind.is_transmitted != bool(found.gamma)
    ]


def _in_own_file(row: Row, embryo: Embryo, stacks: StackSettings, read: Reader) -> Embryo:
    """Describe an embryo as a row's own file shows it."""
    picture = close_up(row, embryo, stacks, OUTLINING_SIDE, read)
    if tuple(picture.file_size) != tuple(embryo.size):
        own, outlined = ("{} x {}".format(*size) for size in (picture.file_size, embryo.size))
        raise UnusableImageError(
            f'another size: it has {own} pixels, but "{row.outline_from}", which gives its '
            f"outline, has {outlined}; export the channels of an embryo alike"
        )
    outline = picture.from_file(embryo.outline)
    inside = interior_pixels(outline, picture.pixels.shape, 0)
    lit = replace(embryo, light=light_behind(picture.pixels, inside), light_box=picture.box)
    sketch = coarse_image_of(picture.pixels, light_over(picture, lit), outline, embryo.ellipse.tilt)

    # A channel without signal has nothing by which to tell its kind, except that it casts no shade.
    glows = embryo.kind.name == FLUORESCENT and not casts_shade(sketch)
    kind = recognise(picture, row.kind or (FLUORESCENT if glows else ""))
    exposure = picture.pixels / picture.ceiling
    return replace(
        lit,
        kind=refine_kind(kind, sketch, row.kind),
        sketch=sketch,
        saturated=saturated_share(exposure, inside, not kind.is_transmitted),
        lost_light=lost_light(exposure, inside),
        camera=picture.camera,
        colours=picture.colours,
        only_channel=only_channel(picture) if kind.name == FLUORESCENT else None,
        pixel_size=picture.pixel_size or embryo.pixel_size,
        projection=picture.projection,
        gamma=picture.gamma,
    )
