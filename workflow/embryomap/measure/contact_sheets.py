"""Small pictures of images, for checking their outlines by eye.

Contact sheets. Pillow draws them, being many times quicker at this than matplotlib.

Pictures for the atlas's Quality page, which draws their outlines and flips them.
"""

import base64
import io
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distribution
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from embryomap.arrays import Floats, Integers, Points
from embryomap.errors import UnusableImageError
from embryomap.imaging.embryo import Embryo, Finding
from embryomap.imaging.picture import Picture
from embryomap.io.microscopes.images import LONGEST_SIDE, OUTLINING_SIDE
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.outlines import Thumbnail
from embryomap.io.sheets.labels import embryo_name
from embryomap.measure.sources import Reader, Row
from embryomap.mesh.warp import ElasticMesh, warp

TILE_WIDTH, TILE_HEIGHT, CAPTION, MARGIN, HEADING = 320, 220, 52, 8, 36
COLUMNS, ROWS = 5, 6
ACCEPTED, REJECTED, MESH = "#0077BB", "#CC3311", "#EE7733"
FONT = str(distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"))


@dataclass(frozen=True)
class Tile:
    """RGB pixels, with the outline and the (triangles, 3, 2) mesh in those pixels, if any."""

    name: str
    note: str
    accepted: bool
    pixels: Integers | None = None
    outline: Points | None = None
    corners: Floats | None = None


def save_contact_sheets(tiles: Sequence[Tile], total: int, title: str, png: str, pdf: str) -> None:
    """The PDF has every page, and the PNG the first."""
    pages = []
    for first in range(0, len(tiles), COLUMNS * ROWS):
        shown = tiles[first : first + COLUMNS * ROWS]
        span = f"images {first + 1} to {first + len(shown)} of {total}"
        pages.append(_page(shown, f"{title}: {span}, the rejected and most doubtful first"))
    pages[0].save(png, compress_level=3)
    undated = {"creationDate": None, "modDate": None}
    pages[0].save(
        pdf, save_all=True, append_images=pages[1:], resolution=150, quality=85, **undated
    )


def draw_tile(tile: Tile, size: tuple[int, int] = (TILE_WIDTH, TILE_HEIGHT)) -> Image.Image:
    if tile.pixels is None:
        return Image.new("RGB", (size[0], size[0] // 3), "#DDDDDD")
    image = Image.fromarray(tile.pixels)
    # Drawn at twice the size, for smooth lines.
    scale = 2 * min(size[0] / image.width, size[1] / image.height)
    doubled = [max(round(scale * side), 2) for side in image.size]
    image = image.resize(doubled, Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(image)
    for triangle in [] if tile.corners is None else ((tile.corners + 0.5) * scale).tolist():
        pen.polygon(triangle, outline=MESH)
    if tile.outline is not None:
        ring = ((tile.outline + 0.5) * scale).tolist()
        pen.line([*ring, ring[0]], ACCEPTED if tile.accepted else REJECTED, width=3)
    return image.reduce(2)


def _page(tiles: Sequence[Tile], heading: str) -> Image.Image:
    pictures = [draw_tile(tile) for tile in tiles]
    across, tallest = TILE_WIDTH + MARGIN, max(picture.height for picture in pictures)
    down = tallest + CAPTION + MARGIN
    size = COLUMNS * across + MARGIN, HEADING + -(-len(tiles) // COLUMNS) * down
    page = Image.new("RGB", size, "white")
    pen, small = ImageDraw.Draw(page), ImageFont.truetype(FONT, 12)
    pen.text((MARGIN, MARGIN), heading, "black", ImageFont.truetype(FONT, 17))
    for index, (tile, picture) in enumerate(zip(tiles, pictures, strict=True)):
        x, y = MARGIN + index % COLUMNS * across, HEADING + index // COLUMNS * down
        page.paste(picture, (x, y + tallest - picture.height))
        name = tile.name if len(tile.name) <= 44 else "…" + tile.name[-43:]
        pen.text((x, y + tallest + 2), name, "black", small)
        note = textwrap.fill(tile.note, 50, max_lines=2, placeholder="…")
        pen.text((x, y + tallest + 17), note, "#555555" if tile.accepted else REJECTED, small)
    return page


Record = Mapping[Any, Any]


def most_doubtful_first(review: pd.DataFrame) -> list[Record]:
    """A row for each embryo, with its name under `embryo`. The rejected ones lead."""
    review = review.assign(embryo=review["image"].combine(review["scene"], embryo_name))
    ranked = review.sort_values(["status", "doubt", "embryo"], ascending=[False, False, True])
    return list(ranked.drop_duplicates("embryo").to_dict("records"))


def quality_tile(
    row: Record,
    source: Row,
    finding: Finding,
    mesh: ElasticMesh,
    stacks: StackSettings,
    read: Reader,
) -> Tile:
    accepted = row["status"] == "ok"
    note = (
        "doubt {doubt:.2f}, tilt {tilt:.0f}°, flip {flip} ({orientation})".format_map(row)
        if accepted
        else row["reason"]
    )
    try:
        picture = source.picture(stacks, 2 * TILE_WIDTH, read)
    except UnusableImageError:
        return Tile(row["embryo"], note, accepted)
    outline = None if finding.outline is None else picture.from_file(finding.outline)
    corners = None
    if accepted and isinstance(finding, Embryo):
        with suppress(UnusableImageError):
            vertices = warp(mesh, finding.outline, finding.ellipse, row["flip"]).vertices
            corners = picture.from_file(vertices)[mesh.template.triangles]
    return Tile(row["embryo"], note, accepted, picture.for_display(), outline, corners)


MOST_THUMBNAILS = 2000
SHORTEST_EMBRYO = 200
"""In pixels. One that is shorter in the copy kept from outlining is read again from its file."""
THUMBNAILS_MARGIN = 0.08
OUTLINE_POINTS = 64


def by_urgency(review: pd.DataFrame) -> list[str]:
    """The embryos' names: the most doubtful and the least sure in turn."""
    sureness = review[["confidence_ap", "confidence_dv"]].min(axis=1).dropna()
    least_sure = review["image"].combine(review["scene"], embryo_name)[
        sureness.sort_values(kind="stable").index
    ]
    doubtful = [row["embryo"] for row in most_doubtful_first(review)]
    return list(dict.fromkeys(filter(None, chain(*zip_longest(doubtful, least_sure)))))


def thumbnails(
    sources: Iterable[Row], findings: Mapping[str, Finding], stacks: StackSettings, read: Reader
) -> Iterator[Thumbnail]:
    """An embryo is levelled but not flipped. Where none was found or sought, the frame shows."""
    for source in islice(sources, MOST_THUMBNAILS):
        finding = findings.get(source.embryo_id)
        try:
            picture = source.picture(stacks, _side_to_read(finding), read)
        except UnusableImageError:
            continue
        if isinstance(finding, Embryo):
            yield _packed(source.embryo_id, *_levelled(picture, finding), is_level=True)
        else:
            found = None if finding is None else finding.outline
            outline = np.empty((0, 2)) if found is None else picture.from_file(found) + 0.5
            frame = Image.fromarray(picture.for_display())
            yield _packed(source.embryo_id, frame, outline, is_level=False)


def _side_to_read(finding: Finding | None) -> int:
    if not isinstance(finding, Embryo):
        return OUTLINING_SIDE
    kept_length = 2 * finding.ellipse.major * OUTLINING_SIDE / max(finding.size)
    return LONGEST_SIDE if kept_length < SHORTEST_EMBRYO else OUTLINING_SIDE


def _levelled(picture: Picture, embryo: Embryo) -> tuple[Image.Image, Points]:
    """At the picture's own resolution, since more pixels would only fill the page."""
    pixels, level = picture.for_display(), embryo.ellipse.level(embryo.outline)
    low, span = level.min(axis=0), np.ptp(level, axis=0)
    low, span = low - THUMBNAILS_MARGIN * span, (1 + 2 * THUMBNAILS_MARGIN) * span
    step = picture.reduction.mean()
    origin, right, down = picture.from_file(
        embryo.ellipse.unlevel(low + step * np.array([[0, 0], [1, 0], [0, 1]]))
    )
    matrix = np.column_stack([right - origin, down - origin, origin + 0.5]).ravel().tolist()
    width, height = (max(round(side / step), 2) for side in span)
    levelled = Image.fromarray(pixels).transform(
        (width, height),
        Image.Transform.AFFINE,
        matrix,
        Image.Resampling.BILINEAR,
        fillcolor=tuple(pixels[0, 0].tolist()),
    )
    return levelled, (level - low) / step


def _packed(name: str, image: Image.Image, outline: Points, is_level: bool) -> Thumbnail:
    image.save(stream := io.BytesIO(), "JPEG", quality=80, optimize=True)
    points = outline[:: max(len(outline) // OUTLINE_POINTS, 1)]
    return Thumbnail(
        embryo=name,
        jpeg=base64.b64encode(stream.getvalue()).decode(),
        size=list(image.size),
        outline=" ".join(f"{value:.1f}" for value in points.ravel()),
        is_level=is_level,
    )
