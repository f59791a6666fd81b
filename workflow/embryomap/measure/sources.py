"""A sheet's row, as the jobs that read images get it.

The small copies that outlining decodes, kept for later jobs.

However small a copy is wanted, all of a JPEG must be unpacked, which takes longer than measuring.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from zipfile import ZipFile

import numpy as np
import pandas as pd

from embryomap.checksums import short_digest
from embryomap.imaging.picture import Picture
from embryomap.io.microscopes.images import LONGEST_SIDE, OUTLINING_SIDE, read_picture
from embryomap.io.microscopes.rasters import Raster, StackSettings, to_picture
from embryomap.io.sheets.labels import embryo_name
from embryomap.io.sheets.samples import SHEET_KEY

Reader = Callable[[str, StackSettings | None, int, str], Picture]
"""Takes what `read_picture` takes: the path, the settings, the longest side and the scene."""


def keeping(archive: ZipFile) -> Reader:
    """Keeps each JPEG that it reduces for outlining. Such a copy has 8 bits, so loses nothing."""
    kept = set()

    def read(path: str, stacks: StackSettings | None, longest_side: int, scene: str) -> Picture:
        picture, name = read_picture(path, stacks, longest_side, scene), _name(path, scene)
        is_reduced = longest_side == OUTLINING_SIDE < max(picture.file_size)
        if picture.is_jpeg and is_reduced and name not in kept:
            kept.add(name)
            with archive.open(name, "w") as stream:
                np.save(stream, picture.file_size)
                np.save(stream, np.rint(255 * np.moveaxis(picture.pixels, 2, 0)).astype(np.uint8))
        return picture

    return read


def kept_in(archives: Iterable[str]) -> Reader:
    """Gives the kept copy where it is fine enough, and otherwise reads the file."""
    opened = lru_cache(maxsize=32)(ZipFile)
    archive_of = {name: archive for archive in archives for name in opened(archive).namelist()}

    def read(path: str, stacks: StackSettings | None, longest_side: int, scene: str) -> Picture:
        if (name := _name(path, scene)) in archive_of:
            with opened(archive_of[name]).open(name) as stream:
                (width, height), planes = (np.lib.format.read_array(stream) for _ in range(2))
            if longest_side / 2 < max(planes.shape):
                size, is_rgb = (int(width), int(height)), len(planes) > 1
                raster = Raster(np.moveaxis(planes, 0, 2), size, is_rgb)
                return replace(to_picture(raster, longest_side), is_jpeg=True)
        return read_picture(path, stacks, longest_side, scene)

    return read


def _name(path: str, scene: str) -> str:
    return short_digest(ascii((path, scene)).encode())


Columns = Mapping[str, Sequence[str]]
Key = tuple[str, str, str]


@dataclass(frozen=True)
class Row:
    """A job gets only the columns that it depends on, and the rest are empty."""

    image: str
    path: str
    scene: str = ""
    channel: str = ""
    mask_path: str = ""
    kind: str = ""
    dye: str = ""
    flip: str = ""
    anterior: str = ""
    dorsal: str = ""
    view: str = ""
    gene: str = ""
    condition: str = ""
    dataset: str = ""
    stage: str = ""

    @property
    def embryo_id(self) -> str:
        """The name that the rows of one embryo share."""
        return embryo_name(self.image, self.scene)

    @property
    def key(self) -> Key:
        return self.image, self.scene, self.channel

    def picture(
        self, stacks: StackSettings, longest_side: int = LONGEST_SIDE, read: Reader = read_picture
    ) -> Picture:
        return read(self.path, stacks, longest_side, self.scene)


def rows_of(columns: Columns) -> list[Row]:
    cells = zip(*columns.values(), strict=True)
    return [Row(**dict(zip(columns, row, strict=True))) for row in cells]


def keys_of(table: pd.DataFrame) -> list[Key]:
    return list(table[SHEET_KEY].itertuples(index=False, name=None))


def by_embryo(rows: Iterable[Row]) -> dict[str, Row]:
    return {row.embryo_id: row for row in rows}
