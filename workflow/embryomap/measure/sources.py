"""Where a job's pixels come from: the rows of the sheet, and the pictures that they name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, takewhile
from typing import Any

import numpy as np
import pandas as pd

from embryomap.embryos import embryo_id
from embryomap.errors import InputError
from embryomap.imaging.embryo import Embryo, Finding
from embryomap.imaging.picture import Picture, surroundings
from embryomap.io.microscopes.images import LONGEST_SIDE, read_picture
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.sheets.corrections import Correction, read_placed
from embryomap.limits import MOST_PIXELS
from embryomap.mesh.polygon import holds
from embryomap.patterns import ROW_KEY

Key = tuple[str, str, str]  # A stain's values in the columns of ROW_KEY.
# A reader takes what `read_picture` takes: the path, the settings, the longest side and the scene.
Reader = Callable[[str, StackSettings | None, int, str], Picture]
SMALL_EMBRYO = 0.05  # Half the length of a small embryo, as a fraction of the frame.
FULL_RESOLUTION = MOST_PIXELS  # As a longest side, this reduces no picture.


@dataclass(frozen=True)
class Row:
    """A row of the sheet, as a job that reads pixels gets it.

    Each job is given only the columns that it depends on, and the others are empty. The user's own
    columns are not among them, so that the edit of a note makes no job read an image again.
    """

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
    take: str = ""
    outline_from: str = ""
    outline_path: str = ""
    pixel_size_um: str = ""
    placed: str = ""  # The corrections that name a position in the picture, from `placed_text`.
    exclude: str = ""  # This and `corrected` are what those corrections do to this embryo.
    corrected: str = ""
    number: int = 0  # Which embryo of the picture this is, if outlining has found several.

    @property
    def picture_id(self) -> str:
        """The name of the picture in which this row's embryos are outlined."""
        return embryo_id(self.outline_from or self.image, self.scene)

    @property
    def embryo_id(self) -> str:
        return embryo_id(self.outline_from or self.image, self.scene, self.number)

    @property
    def finding_id(self) -> str:
        """The name of what was found in this row's own file. No `embryo_id` holds a tab."""
        is_outlined = self.outline_path in ("", self.path)
        return self.embryo_id if is_outlined else f"{self.embryo_id}\t{self.image}"

    @property
    def outlined(self) -> "Row":
        """This row with the file that shows its outline in place of its own."""
        if not self.outline_from:
            return self
        return replace(self, image=self.outline_from, path=self.outline_path)

    @property
    def pictures(self) -> list[tuple[str, str]]:
        """The path and scene of each picture that the row reads."""
        named = [(self.path, self.scene), (self.outline_path, self.scene), (self.mask_path, "")]
        return [(path, scene) for path, scene in named if path]

    @property
    def key(self) -> Key:
        return self.embryo_id, self.image, self.channel

    def picture(
        self, stacks: StackSettings, longest_side: int = LONGEST_SIDE, read: Reader = read_picture
    ) -> Picture:
        """Read this row's picture, reduced to at most `longest_side` pixels."""
        return read(self.path, stacks, longest_side, self.scene)


def rows_of(columns: Mapping[str, Sequence[Any]]) -> list[Row]:
    """Turn a job's params, which are columns of the sheet, into rows."""
    cells = zip(*columns.values(), strict=True)
    return [Row(**dict(zip(columns, row, strict=True))) for row in cells]


def for_each_embryo(rows: Iterable[Row], findings: Mapping[str, Finding]) -> list[Row]:
    """Repeat each row for every embryo in its picture, with any correction that lies on it.

    The sheet does not know how many embryos a picture holds, so every later step asks here.
    """
    return [
        _corrected(own, findings[own.embryo_id]) for row in rows for own in _numbered(row, findings)
    ]


def _numbered(row: Row, findings: Mapping[str, Finding]) -> list[Row]:
    if row.embryo_id in findings:
        return [row]
    numbered = (replace(row, number=number) for number in count(1))
    rows = list(takewhile(lambda own: own.embryo_id in findings, numbered))
    if not rows:
        raise KeyError(f'"{row.embryo_id}" has not been outlined.')
    return rows


def _corrected(row: Row, finding: Finding) -> Row:
    if not row.placed:
        return row
    lines = [line for line in read_placed(row.placed) if lies_on(line, finding)]
    flips = {line.flip for line in lines} - {""}
    if len(flips) > 1:
        raise InputError(
            f'The corrections give "{row.embryo_id}" the flips {" and ".join(sorted(flips))}, on '
            "lines whose x and y both lie in it. Keep one."
        )
    changes = {
        "flip": min(flips, default=""),
        "exclude": next((line.exclude for line in lines if line.exclude), ""),
    }
    corrected = ", ".join(name for name, value in changes.items() if value)
    flip, exclude = changes["flip"] or row.flip, changes["exclude"]
    return replace(row, flip=flip, exclude=exclude, corrected=corrected)


def lies_on(correction: Correction, finding: Finding) -> bool:
    """Return whether a correction's position is inside the outline that was found."""
    position = np.array([correction.x, correction.y], float)
    return finding.outline is not None and bool(holds(finding.outline, position))


def centre_of(finding: Finding) -> tuple[int, int] | None:
    """Return the middle of an embryo in the pixels of its file, if it has an outline."""
    if finding.outline is None:
        return None
    x, y = (finding.outline.min(axis=0) + finding.outline.max(axis=0)) / 2
    return round(x), round(y)


def by_embryo(rows: Iterable[Row]) -> dict[str, Row]:
    """Return one row of each embryo, by `embryo_id`."""
    return {row.embryo_id: row for row in rows}


def keys_of(table: pd.DataFrame) -> list[Key]:
    """Return the `Row.key` of each stain in a table."""
    return list(table[ROW_KEY].itertuples(index=False, name=None))


def close_up(
    row: Row, finding: Finding | None, stacks: StackSettings, longest_side: int, read: Reader
) -> Picture:
    """Read a row's picture or, if its embryo is small or one of several, the part around that.

    That part is cut from the full resolution, and only then reduced to `longest_side`.
    """
    if finding is None or finding.outline is None or not (row.number or _is_small(finding)):
        return row.picture(stacks, longest_side, read)
    whole = row.picture(stacks, FULL_RESOLUTION, read)
    return whole.cropped(*surroundings(finding.outline)).shrunk(longest_side)


def _is_small(finding: Finding) -> bool:
    return isinstance(finding, Embryo) and finding.ellipse.major < SMALL_EMBRYO * max(finding.size)
