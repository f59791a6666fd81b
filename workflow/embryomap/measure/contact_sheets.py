"""Small pictures of embryos, for checking their outlines and orientation by eye.

The contact sheets are pages of them, and the thumbnails go into the atlas's Quality page. Pillow
draws both, since it is many times quicker at this than matplotlib.
"""

import base64
import io
import math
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
from embryomap.embryos import EMBRYO_ID, OK
from embryomap.errors import UnusableImageError
from embryomap.imaging.embryo import Embryo, Finding
from embryomap.imaging.picture import Picture
from embryomap.io.microscopes.images import LONGEST_SIDE, OUTLINING_SIDE
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.outlines import Thumbnail
from embryomap.measure.sources import Reader, Row, by_embryo, for_each_embryo
from embryomap.mesh.warp import ElasticMesh, warp

# The layout of a contact sheet, in pixels.
TILE_WIDTH = 320
TILE_HEIGHT = 220
CAPTION_HEIGHT = 52
HEADING_HEIGHT = 36
MARGIN = 8
TILES_ACROSS = 5
TILES_PER_PAGE = 30
LONGEST_NAME = 44  # In characters.
ACCEPTED_COLOUR = "#0077BB"
REJECTED_COLOUR = "#CC3311"
MESH_COLOUR = "#EE7733"
# We borrow matplotlib's font without importing it, which would be slow.
FONT = str(distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"))

MOST_THUMBNAILS = 2000
SHORTEST_EMBRYO = 200  # In pixels. An embryo that is shorter in the kept copy is read anew.
THUMBNAIL_MARGIN = 0.08  # As a fraction of the embryo's length and height.
OUTLINE_POINTS = 64  # A thumbnail's outline is thinned to about this many.

Record = Mapping[Any, Any]  # A row of the review.


@dataclass(frozen=True)
class Tile:
    """RGB pixels, with the outline and the (triangles, 3, 2) mesh in those pixels, if any."""

    name: str
    note: str
    accepted: bool
    pixels: Integers | None = None
    outline: Points | None = None
    corners: Floats | None = None


def draw_quality(
    rows: Sequence[Row],
    findings: Mapping[str, Finding],
    review: pd.DataFrame,
    mesh: ElasticMesh,
    *,
    stacks: StackSettings,
    read: Reader,
    title: str,
    contact_sheet_images: int,
) -> tuple[list[Image.Image], Iterator[Thumbnail]]:
    """Return the pages of a dataset's contact sheets, and its thumbnails, the most urgent first."""
    row_of = by_embryo(for_each_embryo(rows, findings))
    ranked = most_doubtful_first(review)
    tiles = []
    for verdict in ranked[:contact_sheet_images]:
        name = verdict[EMBRYO_ID]
        tiles.append(_quality_tile(verdict, row_of[name], findings[name], mesh, stacks, read))
    pages = []
    for first in range(0, len(tiles), TILES_PER_PAGE):
        shown = tiles[first : first + TILES_PER_PAGE]
        span = f"embryos {first + 1} to {first + len(shown)} of {len(ranked)}"
        pages.append(_page(shown, f"{title}: {span}, the rejected and most doubtful first"))
    urgent = [row_of[name] for name in by_urgency(review)]
    return pages, thumbnails(urgent, findings, stacks, read)


def save_contact_sheets(pages: Sequence[Image.Image], png: str, pdf: str) -> None:
    """Save the first page as a PNG, and all of them as a PDF whose bytes have no date."""
    pages[0].save(png, compress_level=3)
    undated = {"creationDate": None, "modDate": None}
    pages[0].save(
        pdf, save_all=True, append_images=pages[1:], resolution=150, quality=85, **undated
    )


def most_doubtful_first(review: pd.DataFrame) -> list[Record]:
    """Return the worst row of each embryo: the rejected ones first, and then by their doubt."""
    ranked = review.sort_values(["status", "doubt", EMBRYO_ID], ascending=[False, False, True])
    return list(ranked.drop_duplicates(EMBRYO_ID).to_dict("records"))


def by_urgency(review: pd.DataFrame) -> list[str]:
    """Return the embryos' ids, taking the most doubtful outline and orientation in turn."""
    confidence = review[["confidence_ap", "confidence_dv"]].min(axis=1).dropna()
    least_sure = review[EMBRYO_ID][confidence.sort_values(kind="stable").index]
    doubtful = [row[EMBRYO_ID] for row in most_doubtful_first(review)]
    in_turn = chain.from_iterable(zip_longest(doubtful, least_sure))
    return list(dict.fromkeys(name for name in in_turn if name))


def _quality_tile(
    verdict: Record,
    row: Row,
    finding: Finding,
    mesh: ElasticMesh,
    stacks: StackSettings,
    read: Reader,
) -> Tile:
    """Show as much as there is of an embryo: its picture, its outline and its mesh."""
    accepted = verdict["status"] == OK
    note = verdict["reason"]
    if accepted:
        note = "doubt {doubt:.2f}, tilt {tilt:.0f}°, flip {flip} ({orientation})".format_map(
            verdict
        )
    try:
        picture = row.picture(stacks, 2 * TILE_WIDTH, read)
    except UnusableImageError:
        return Tile(row.embryo_id, note, accepted)
    outline = None if finding.outline is None else picture.from_file(finding.outline)
    corners = None
    if accepted and isinstance(finding, Embryo):
        with suppress(UnusableImageError):  # It may have been accepted for another grid only.
            vertices = warp(mesh, finding.outline, finding.ellipse, verdict["flip"]).vertices
            corners = picture.from_file(vertices)[mesh.template.triangles]
    return Tile(row.embryo_id, note, accepted, picture.for_display(), outline, corners)


def _draw_tile(tile: Tile) -> Image.Image:
    if tile.pixels is None:
        return Image.new("RGB", (TILE_WIDTH, TILE_WIDTH // 3), "#DDDDDD")
    image = Image.fromarray(tile.pixels)
    # Drawing at twice the size, and then reducing, gives smooth lines.
    scale = 2 * min(TILE_WIDTH / image.width, TILE_HEIGHT / image.height)
    doubled = [max(round(scale * side), 2) for side in image.size]
    image = image.resize(doubled, Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(image)
    if tile.corners is not None:
        for triangle in ((tile.corners + 0.5) * scale).tolist():
            pen.polygon(triangle, outline=MESH_COLOUR)
    if tile.outline is not None:
        ring = ((tile.outline + 0.5) * scale).tolist()
        pen.line([*ring, ring[0]], ACCEPTED_COLOUR if tile.accepted else REJECTED_COLOUR, width=3)
    return image.reduce(2)


def _page(tiles: Sequence[Tile], heading: str) -> Image.Image:
    pictures = [_draw_tile(tile) for tile in tiles]
    tallest = max(picture.height for picture in pictures)
    step_across, step_down = TILE_WIDTH + MARGIN, tallest + CAPTION_HEIGHT + MARGIN
    width = TILES_ACROSS * step_across + MARGIN
    height = HEADING_HEIGHT + math.ceil(len(tiles) / TILES_ACROSS) * step_down
    page = Image.new("RGB", (width, height), "white")
    pen, small = ImageDraw.Draw(page), ImageFont.truetype(FONT, 12)
    pen.text((MARGIN, MARGIN), heading, "black", ImageFont.truetype(FONT, 17))
    for index, (tile, picture) in enumerate(zip(tiles, pictures, strict=True)):
        row, column = divmod(index, TILES_ACROSS)
        left = MARGIN + column * step_across
        bottom = HEADING_HEIGHT + row * step_down + tallest
        page.paste(picture, (left, bottom - picture.height))
        name = tile.name
        if len(name) > LONGEST_NAME:  # The end of a path says most.
            name = "…" + name[-(LONGEST_NAME - 1) :]
        pen.text((left, bottom + 2), name, "black", small)
        note = textwrap.fill(tile.note, 50, max_lines=2, placeholder="…")
        pen.text((left, bottom + 17), note, "#555555" if tile.accepted else REJECTED_COLOUR, small)
    return page


def thumbnails(
    rows: Iterable[Row], findings: Mapping[str, Finding], stacks: StackSettings, read: Reader
) -> Iterator[Thumbnail]:
    """Yield a picture of each row's embryo, levelled but not flipped, which the atlas does itself.

    If no embryo was found, or none was sought, the whole picture is shown.
    """
    for row in islice(rows, MOST_THUMBNAILS):
        finding = findings.get(row.embryo_id)
        try:
            picture = row.picture(stacks, _side_to_read(finding), read)
        except UnusableImageError:
            continue
        if isinstance(finding, Embryo):
            yield _thumbnail(row.embryo_id, *_levelled(picture, finding), is_level=True)
        else:
            found = None if finding is None else finding.outline
            outline = np.empty((0, 2)) if found is None else picture.from_file(found) + 0.5
            whole = Image.fromarray(picture.for_display())
            yield _thumbnail(row.embryo_id, whole, outline, is_level=False)


def _side_to_read(finding: Finding | None) -> int:
    if not isinstance(finding, Embryo):
        return OUTLINING_SIDE
    kept_length = 2 * finding.ellipse.major * OUTLINING_SIDE / max(finding.size)
    return LONGEST_SIDE if kept_length < SHORTEST_EMBRYO else OUTLINING_SIDE


def _levelled(picture: Picture, embryo: Embryo) -> tuple[Image.Image, Points]:
    """Cut out the embryo with its long axis level, and return its outline in the new pixels.

    The picture keeps its own resolution, since more pixels would only fill the page.
    """
    pixels, level = picture.for_display(), embryo.ellipse.level(embryo.outline)
    extent = np.ptp(level, axis=0)
    corner = level.min(axis=0) - THUMBNAIL_MARGIN * extent
    step = picture.reduction.mean()
    width, height = (max(round(side / step), 2) for side in (1 + 2 * THUMBNAIL_MARGIN) * extent)
    # Pillow wants the map from the new pixels to the old, which three points determine.
    origin, right, down = picture.from_file(
        embryo.ellipse.unlevel(corner + step * np.array([[0, 0], [1, 0], [0, 1]]))
    )
    matrix = np.column_stack([right - origin, down - origin, origin + 0.5]).ravel().tolist()
    levelled = Image.fromarray(pixels).transform(
        (width, height),
        Image.Transform.AFFINE,
        matrix,
        Image.Resampling.BILINEAR,
        fillcolor=tuple(pixels[0, 0].tolist()),
    )
    return levelled, (level - corner) / step


def _thumbnail(name: str, image: Image.Image, outline: Points, is_level: bool) -> Thumbnail:
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=80, optimize=True)
    points = outline[:: max(len(outline) // OUTLINE_POINTS, 1)]
    return Thumbnail(
        embryo=name,
        jpeg=base64.b64encode(stream.getvalue()).decode(),
        size=list(image.size),
        outline=" ".join(f"{value:.1f}" for value in points.ravel()),
        is_level=is_level,
    )
