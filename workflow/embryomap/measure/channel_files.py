"""Embryos that were saved with a file for each channel, which the sheet joins by `outline_from`.

Such an embryo is outlined once. Each of its other files then has a finding of its own, under
`Row.finding_id`, with that outline but with the file's own background, range and channels.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

from embryomap.arrays import Points
from embryomap.errors import UnusableImageError
from embryomap.imaging.background import light_behind
from embryomap.imaging.clipping import lost_light, saturated_share
from embryomap.imaging.embryo import Embryo, Finding, Rejection
from embryomap.imaging.kinds import FLUORESCENT, casts_shade, recognise, refine_kind
from embryomap.imaging.standard_view import coarse_image_of
from embryomap.io.microscopes.images import OUTLINING_SIDE
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.copies import digest_of_pixels
from embryomap.measure.memory import Memory
from embryomap.measure.outlining import outline_row
from embryomap.measure.sources import Reader, Row, close_up, for_each_embryo
from embryomap.measure.stains import light_over, only_channel
from embryomap.mesh.sampling import interior_pixels
from embryomap.progress import progress


def find_embryos(
    rows: Iterable[Row], stacks: StackSettings, memory: Memory | None = None
) -> dict[str, Finding]:
    """Return the findings that the rows need, by `embryo_id` and by `Row.finding_id`."""
    memory, pictures = memory or Memory(), defaultdict(list)
    for row in rows:
        pictures[row.picture_id].append(row)
    findings: dict[str, Finding] = {}
    for own in progress(pictures.values(), "Outlines", len(pictures)):
        findings |= memory.recall(own, stacks, partial(_in_one_picture, own, stacks, memory.read))
    return findings


def _in_one_picture(rows: Sequence[Row], stacks: StackSettings, read: Reader) -> dict[str, Finding]:
    picture = replace(rows[-1].outlined, number=0)
    outlined = outline_row(picture, stacks, read)
    if misread := _with_wrong_gamma(outlined.values()):
        known = replace(stacks, is_transmitted=misread[0].kind.is_transmitted)
        outlined = outline_row(picture, known, read)
    outlines = [found.outline for found in outlined.values() if found.outline is not None]
    embryo_rows = for_each_embryo(rows, outlined)
    findings: dict[str, Finding] = {}
    for row in embryo_rows:
        found = findings[row.embryo_id] = outlined[row.embryo_id]
        if row.finding_id in findings:
            continue
        findings[row.finding_id] = found
        if isinstance(found, Embryo):
            try:
                findings[row.finding_id] = _in_own_file(row, found, outlines, stacks, read)
            except UnusableImageError as error:
                findings[row.finding_id] = Rejection(str(error), found.outline)

    # A small picture has just been read in full. With its digest, the search for copies need not
    # read it again.
    digest = cache(lambda path: digest_of_pixels(read(path, stacks, OUTLINING_SIDE, picture.scene)))
    for row in embryo_rows:
        found = findings[row.finding_id]
        if isinstance(found, Embryo) and max(found.size) <= OUTLINING_SIDE:
            findings[row.finding_id] = replace(found, digest=digest(row.path))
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


def _in_own_file(
    row: Row, embryo: Embryo, outlines: Iterable[Points], stacks: StackSettings, read: Reader
) -> Embryo:
    """Describe an embryo as a row's own file shows it. `outlines` are all those of its picture."""
    picture = close_up(row, embryo, stacks, OUTLINING_SIDE, read)
    if tuple(picture.file_size) != tuple(embryo.size):
        own, outlined = ("{} x {}".format(*size) for size in (picture.file_size, embryo.size))
        raise UnusableImageError(
            f'another size: it has {own} pixels, but "{row.outline_from}", which gives its '
            f"outline, has {outlined}; export the channels of an embryo alike"
        )
    outline = picture.from_file(embryo.outline)
    inside = interior_pixels(outline, picture.pixels.shape, 0)
    light = light_behind(picture.pixels, inside, picture.pixels_in(outlines))
    lit = replace(embryo, light=light, light_box=picture.box)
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
