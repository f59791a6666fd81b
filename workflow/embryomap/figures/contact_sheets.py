"""Contact sheets. Pillow draws them, being many times quicker at this than matplotlib."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import distribution

from PIL import Image, ImageDraw, ImageFont

from embryomap.arrays import Floats, Integers, Points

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
