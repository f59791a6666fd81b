"""The atlas's small pictures: each embryo, its channels, and any picture of many embryos."""

import base64
import io
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NotRequired, TypedDict

import numpy as np
import pandas as pd
from PIL import Image

from embryomap.arrays import Points
from embryomap.embryos import EMBRYO_ID
from embryomap.errors import UnusableImageError
from embryomap.imaging.embryo import Embryo, Finding
from embryomap.imaging.picture import Picture
from embryomap.io.microscopes.images import LONGEST_SIDE, OUTLINING_SIDE
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.contact_sheets import most_doubtful_first
from embryomap.measure.memory import Memory
from embryomap.measure.sources import FULL_RESOLUTION, Reader, Row, close_up

MOST_BYTES = 8_000_000  # All the thumbnails of an atlas may take this much.
MOST_THUMBNAILS = 2000
SHORTEST_EMBRYO = 200  # In pixels. An embryo that is shorter in the kept copy is read anew.
SLIDE_SIDE = 1000  # A picture of many embryos is shown with at most this many pixels on a side.
MARGIN = 0.08  # As a fraction of the embryo's length and height.
OUTLINE_POINTS = 64  # An outline is thinned to about this many.


class Channel(TypedDict):
    """One channel of an embryo alone, in grey."""

    image: str
    number: int  # From 1, as `measured_channel` in images.tsv counts.
    name: str
    colour: str  # Its colour in the embryo's own thumbnail, or "" if that does not show it.
    jpeg: str


class Thumbnail(TypedDict):
    """A small picture of an embryo or, if it has `outlines`, of all the embryos of a slide."""

    jpeg: str  # In base64.
    size: list[int]
    embryo: NotRequired[str]  # Its `embryo_id`.
    outline: NotRequired[str]  # The points of an SVG polygon.
    is_level: NotRequired[bool]
    channels: NotRequired[list[Channel]]
    outlines: NotRequired[dict[str, str]]  # By `embryo_id`.


def by_urgency(rows: Iterable[Row], review: pd.DataFrame) -> list[Row]:
    """Sort rows by their embryos, taking the most doubtful outline and orientation in turn."""
    confidence = review[["confidence_ap", "confidence_dv"]].min(axis=1).dropna()
    least_sure = review[EMBRYO_ID][confidence.sort_values(kind="stable").index]
    doubtful = [row[EMBRYO_ID] for row in most_doubtful_first(review)]
    in_turn = dict.fromkeys(chain.from_iterable(zip_longest(doubtful, least_sure)))
    rank = {name: index for index, name in enumerate(in_turn)}
    return sorted(rows, key=lambda row: rank.get(row.embryo_id, len(rank)))


def thumbnails(
    rows: Iterable[Row], findings: Mapping[str, Finding], stacks: StackSettings, memory: Memory
) -> Iterator[Thumbnail]:
    """Make a picture of each row's embryo, levelled but not flipped, which the atlas does itself.

    If no embryo was found, or none was sought, the whole picture is shown. A picture of many
    embryos comes whole as well, before the first of them.
    """
    pictures: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        pictures[row.picture_id][row.embryo_id].append(row)

    def made(embryos: Mapping[str, Sequence[Row]]) -> list[Thumbnail]:
        own = [row for rows in embryos.values() for row in rows]
        question = [findings.get(name) for name in embryos], stacks
        lazily = _of_picture(embryos, findings, stacks, memory.read)
        return memory.recall(own, question, lambda: list(lazily))

    return islice(chain.from_iterable(map(made, pictures.values())), MOST_THUMBNAILS)


def _of_picture(
    embryos: Mapping[str, Sequence[Row]],
    findings: Mapping[str, Finding],
    stacks: StackSettings,
    read: Reader,
) -> Iterator[Thumbnail]:
    """Yield the thumbnails of one picture, given the rows of each of its embryos."""
    with suppress(UnusableImageError):
        first = next(iter(embryos.values()))[0].outlined
        if first.number:
            whole = first.picture(stacks, FULL_RESOLUTION, read).shrunk(SLIDE_SIDE)
            yield _slide(whole, {name: findings.get(name) for name in embryos})
        for name, rows in embryos.items():
            finding = findings.get(name)
            side = OUTLINING_SIDE if first.number else _side_to_read(finding)
            files = {row.image: row for row in (rows[0].outlined, *rows)}
            if isinstance(finding, Embryo):
                parts = {n: close_up(row, finding, stacks, side, read) for n, row in files.items()}
                yield _levelled_embryo(name, parts, finding)
            else:
                part = close_up(rows[0].outlined, finding, stacks, side, read)
                image, outline = Image.fromarray(part.for_display()), _outline_in(part, finding)
                yield Thumbnail(
                    embryo=name, jpeg=_jpeg(image), size=list(image.size), outline=_polygon(outline)
                )


def _side_to_read(finding: Finding | None) -> int:
    if not isinstance(finding, Embryo):
        return OUTLINING_SIDE
    kept_length = 2 * finding.ellipse.major * OUTLINING_SIDE / max(finding.size)
    return LONGEST_SIDE if kept_length < SHORTEST_EMBRYO else OUTLINING_SIDE


def _outline_in(picture: Picture, finding: Finding | None) -> Points:
    if finding is None or finding.outline is None:
        return np.empty((0, 2))
    return picture.from_file(finding.outline) + 0.5


def _slide(picture: Picture, findings: Mapping[str, Finding | None]) -> Thumbnail:
    image = Image.fromarray(picture.for_display())
    outlines = {name: _polygon(_outline_in(picture, found)) for name, found in findings.items()}
    return Thumbnail(jpeg=_jpeg(image), size=list(image.size), outlines=outlines)


def _levelled_embryo(name: str, pictures: Mapping[str, Picture], embryo: Embryo) -> Thumbnail:
    """Cut out the embryo with its long axis level. `pictures` are its files, by their names.

    The picture keeps its own resolution, since more pixels would only fill the page.
    """
    first = next(iter(pictures.values()))
    level = embryo.ellipse.level(embryo.outline)
    extent, step = np.ptp(level, axis=0), first.reduction.mean()
    corner = level.min(axis=0) - MARGIN * extent
    width, height = (max(round(side / step), 2) for side in (1 + 2 * MARGIN) * extent)
    # Pillow wants the map from the new pixels to the old, which three points determine.
    anchors = embryo.ellipse.unlevel(corner + step * np.array([[0, 0], [1, 0], [0, 1]]))

    def levelled(picture: Picture, channel: int | None = None) -> str:
        if channel is not None:
            picture = replace(picture, pixels=picture.pixels[:, :, [channel]], colours=())
        origin, right, down = picture.from_file(anchors)
        matrix = np.column_stack([right - origin, down - origin, origin + 0.5]).ravel().tolist()
        pixels = picture.for_display()
        image = Image.fromarray(pixels).transform(
            (width, height),
            Image.Transform.AFFINE,
            matrix,
            Image.Resampling.BILINEAR,
            fillcolor=tuple(pixels[0, 0].tolist()),
        )
        return _jpeg(image if channel is None else image.convert("L"))

    sources = [
        (image, picture, index)
        for image, picture in pictures.items()
        for index in _channels_to_show(picture, embryo)
    ]
    channels = [
        Channel(
            image=image,
            number=index + 1,
            name=picture.channels[index],
            colour=picture.display_colours()[index] if picture is first else "",
            jpeg=levelled(picture, index),
        )
        for image, picture, index in (sources if len(sources) > 1 else [])
    ]
    return Thumbnail(
        embryo=name,
        jpeg=levelled(first),
        size=[width, height],
        outline=_polygon((level - corner) / step),
        is_level=True,
        channels=channels,
    )


def _channels_to_show(picture: Picture, embryo: Embryo) -> Sequence[int]:
    """Leave out the red, green and blue of a bright field, and any empty or repeated channel."""
    if embryo.kind.is_transmitted:
        return []
    planes = np.moveaxis(picture.pixels[::4, ::4], 2, 0)
    distinct = {plane.tobytes(): index for index, plane in enumerate(planes) if plane.any()}
    return sorted(distinct.values())


def _jpeg(image: Image.Image) -> str:
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=80, optimize=True)
    return base64.b64encode(stream.getvalue()).decode()


def _polygon(outline: Points) -> str:
    """Return an outline as the points of an SVG polygon. It keeps the tips and the two sides."""
    if not len(outline):
        return ""
    spaced = np.arange(0, len(outline), max(len(outline) // OUTLINE_POINTS, 1))
    kept = np.unique([*spaced, *outline.argmin(axis=0), *outline.argmax(axis=0)])
    return " ".join(f"{value:.1f}" for value in outline[kept].ravel())


def write_thumbnails(thumbnails: Iterable[Thumbnail], path: str) -> None:
    """Write as many of the first thumbnails as an atlas could hold."""
    Path(path).write_text(json.dumps(list(_within_budget(thumbnails))))


def read_thumbnails(paths: Iterable[str]) -> list[Thumbnail]:
    """Take one from each file in turn, so that what a small dataset leaves goes to the others."""
    lists = [json.loads(Path(path).read_bytes()) for path in paths]
    in_turn = chain.from_iterable(zip_longest(*lists))
    return list(_within_budget(thumbnail for thumbnail in in_turn if thumbnail))


def _within_budget(thumbnails: Iterable[Thumbnail]) -> Iterator[Thumbnail]:
    spent = 0
    for thumbnail in thumbnails:
        spent += len(json.dumps(thumbnail))
        if spent > MOST_BYTES:
            return
        yield thumbnail
