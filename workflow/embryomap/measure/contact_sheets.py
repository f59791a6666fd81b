"""Small pictures of embryos, for checking their outlines and orientation by eye.

The contact sheets are pages of them. Pillow draws them, since it is many times quicker at this
than matplotlib.
"""

import math
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import distribution
from typing import Any

import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from embryomap.arrays import Floats, Points
from embryomap.embryos import EMBRYO_ID, OK
from embryomap.errors import UnusableImageError
from embryomap.imaging.embryo import Embryo, Finding
from embryomap.imaging.picture import Picture
from embryomap.io.microscopes.images import OUTLINING_SIDE
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.measure.memory import Memory
from embryomap.measure.sources import Reader, Row, by_embryo, close_up, for_each_embryo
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

Record = Mapping[Any, Any]  # A row of the review.


@dataclass(frozen=True)
class Tile:
    """RGB pixels, with the outline and the (triangles, 3, 2) mesh in those pixels, if any."""

    name: str
    note: str
    accepted: bool
    pixels: Floats | None = None
    outline: Points | None = None
    corners: Floats | None = None


def draw_quality(
    rows: Sequence[Row],
    findings: Mapping[str, Finding],
    review: pd.DataFrame,
    mesh: ElasticMesh,
    *,
    stacks: StackSettings,
    memory: Memory,
    title: str,
    contact_sheet_images: int,
) -> list[Image.Image]:
    """Return the pages of a dataset's contact sheets, the most doubtful embryos first."""
    row_of = by_embryo(for_each_embryo(rows, findings))
    ranked = most_doubtful_first(review)
    chosen = {verdict[EMBRYO_ID]: verdict for verdict in ranked[:contact_sheet_images]}
    tile_of = {  # In the order of their names, the embryos of a picture need it read only once.
        name: _quality_tile(
            chosen[name], row_of[name].outlined, findings[name], mesh, stacks, memory
        )
        for name in sorted(chosen)
    }
    tiles = [tile_of[name] for name in chosen]
    pages = []
    for first in range(0, len(tiles), TILES_PER_PAGE):
        shown = tiles[first : first + TILES_PER_PAGE]
        span = f"embryos {first + 1} to {first + len(shown)} of {len(ranked)}"
        pages.append(_page(shown, f"{title}: {span}, the rejected and most doubtful first"))
    return pages


def save_contact_sheets(pages: Sequence[Image.Image], png: str, pdf: str) -> None:
    """Save the first page as a PNG, and all of them as a PDF whose bytes have no date."""
    pages[0].save(png, compress_level=1)
    undated = {"creationDate": None, "modDate": None}
    pages[0].save(
        pdf, save_all=True, append_images=pages[1:], resolution=150, quality=85, **undated
    )


def most_doubtful_first(review: pd.DataFrame) -> list[Record]:
    """Return the worst row of each embryo: the rejected ones first, and then by their doubt."""
    ranked = review.sort_values(["status", "doubt", EMBRYO_ID], ascending=[False, False, True])
    return list(ranked.drop_duplicates(EMBRYO_ID).to_dict("records"))


def _quality_tile(
    verdict: Record,
    row: Row,
    finding: Finding,
    mesh: ElasticMesh,
    stacks: StackSettings,
    memory: Memory,
) -> Tile:
    """Show as much as there is of an embryo: its picture, its outline and its mesh."""
    accepted = verdict["status"] == OK
    note = verdict["reason"]
    if accepted:
        tilt = round(verdict["tilt"])
        note = f"doubt {verdict['doubt']:.2f}, tilt {tilt}°, flip {verdict['flip']}"
        note += f" ({verdict['orientation']})"
    try:
        work = partial(_small_picture, row, finding, stacks, memory.read)
        picture = memory.recall([row], (finding, stacks), work)
    except UnusableImageError:
        return Tile(row.embryo_id, note, accepted)
    outline = None if finding.outline is None else picture.from_file(finding.outline)
    corners = None
    if accepted and isinstance(finding, Embryo):
        with suppress(UnusableImageError):  # It may have been accepted for another grid only.
            vertices = warp(mesh, finding.outline, finding.ellipse, verdict["flip"]).vertices
            corners = picture.from_file(vertices)[mesh.template.triangles]
    return Tile(row.embryo_id, note, accepted, picture.pixels, outline, corners)


def _small_picture(row: Row, finding: Finding, stacks: StackSettings, read: Reader) -> Picture:
    """Return the picture with the 8-bit pixels in which it is shown."""
    picture = close_up(row, finding, stacks, OUTLINING_SIDE, read)
    shown: Any = picture.for_display()
    return replace(picture, pixels=shown)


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
