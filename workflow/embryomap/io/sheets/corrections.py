"""corrections.tsv: the flips and exclusions made in the atlas, laid over the study's own rows."""

import logging
import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from embryomap.errors import InputError, raise_problems
from embryomap.io.sheets.labels import NO, embryo_name, parse_flip
from embryomap.io.sheets.samples import NO_REASONS
from embryomap.io.sheets.tables import read_rows

USUAL_FILE = "corrections.tsv"
COLUMNS = ("image", "scene", "channel", "flip", "exclude", "folder")
Key = tuple[str, str, str]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Correction:
    """Without a channel it is for the whole embryo.

    `folder` is where the image's name leads from, and tells apart the studies that share a file.
    """

    image: str
    scene: str = ""
    channel: str = ""
    flip: str = ""
    exclude: str = ""
    folder: str = ""
    line: int = 0

    @property
    def key(self) -> Key:
        return _key(self.image, self.scene, self.channel)


@dataclass(frozen=True)
class Corrections:
    """The study's `own` are spelt as its rows are. The `others` match none of them."""

    folder: str = ""
    own: tuple[Correction, ...] = ()
    others: tuple[Correction, ...] = ()


def read_corrections(path: str | None, samples: pd.DataFrame, folder: str) -> Corrections:
    """A row that matches nothing is no error, since it may be another study's."""
    if path is None:
        return Corrections(folder)
    names = {
        _key(image, scene, part): (image, scene, part)
        for image, scene, channel in samples[["image", "scene", "channel"]].to_numpy()
        for part in ("", channel)
    }
    own: dict[Key, Correction] = {}
    others, problems = [], []
    for row in _read(path):
        if row.key not in names or not _is_same_folder(row.folder or folder, folder):
            others.append(row)
            continue
        image, scene, channel = names[row.key]
        first = own.setdefault(row.key, replace(row, image=image, scene=scene, channel=channel))
        if (first.flip, first.exclude) != (row.flip, row.exclude):
            problems.append(
                f'{path}, line {row.line}: "{image}" is corrected in another way on line '
                f"{first.line}. Keep one."
            )
    raise_problems(problems)
    _warn_of_unmatched(path, others)
    _warn_of_newer_copy(Path(path))
    return Corrections(folder, tuple(own.values()), tuple(others))


def with_corrections(samples: pd.DataFrame, corrections: Sequence[Correction]) -> pd.DataFrame:
    """Adds `corrected` and `stated_flip`. A row that is excluded already stays as it is."""
    given = {(row.image, row.scene, row.channel): row for row in corrections}
    nothing = Correction("")

    def corrected(image: str, scene: str, channel: str, flip: str, exclude: str) -> list[str]:
        if exclude:
            return [flip, exclude, ""]
        whole, part = (given.get((image, scene, name), nothing) for name in ("", channel))
        reason = part.exclude or whole.exclude
        what = ["flip"] * bool(whole.flip) + ["exclude"] * bool(reason)
        return [whole.flip or flip, reason, ", ".join(what)]

    rows = samples[["image", "scene", "channel", "flip", "exclude"]].to_numpy()
    flips, reasons, marks = map(list, zip(*(corrected(*row) for row in rows), strict=True))
    return samples.assign(stated_flip=samples["flip"], flip=flips, exclude=reasons, corrected=marks)


def _read(path: str) -> list[Correction]:
    """A header alone is a file whose corrections were all undone."""
    lines = read_rows(path, lambda cells: "image" in map(str.casefold, cells))
    header = [name.casefold() for name in lines[0][1]] if lines else []
    named = list(filter(None, header))
    if not named or len(set(named) & set(COLUMNS)) < len(named):
        raise InputError(
            f"{path}: a file of corrections has the column image, and any of "
            f"{', '.join(COLUMNS[1:])}, once each (found: {', '.join(named) or 'no image'}). "
            "If this file is something else, rename it, or set `corrections` to another."
        )
    rows, problems = [], []
    for line, cells in lines[1:]:
        if cells == lines[0][1]:  # Pasted-together files repeat the header.
            continue
        given = {name: _unguarded(cell) for name, cell in zip(header, cells, strict=False) if name}
        row = Correction(**({"image": ""} | given), line=line)
        problems += [f"{path}, line {line}: {fault}" for fault in _faults(row)]
        exclude = "" if row.exclude.casefold() in NO else row.exclude
        rows.append(replace(row, flip=parse_flip(row.flip) or "", exclude=exclude))
    raise_problems(problems)
    return [row for row in rows if row.flip or row.exclude]


def _faults(row: Correction) -> list[str]:
    faults = {
        "the image is empty.": not row.image,
        f'the flip "{row.flip}" is not one of none, AP, DV and AP_DV.': parse_flip(row.flip)
        is None,
        "a flip is for the whole embryo. Give it a row with no channel.": row.flip and row.channel,
        f'"{row.exclude}" under exclude would leave the row out. Empty it instead.': (
            row.exclude.casefold() in NO_REASONS
        ),
    }
    return [text for text, applies in faults.items() if applies]


def _unguarded(cell: str) -> str:
    """The atlas puts an apostrophe before text that a spreadsheet would run as a formula."""
    return re.sub(r"^'(?=[=+\-@])", "", cell)


def _key(image: str, scene: str, channel: str) -> Key:
    """What survives a spreadsheet, which drops leading zeros, and a move between systems."""
    image, scene, channel = (
        str(int(text)) if text.isdecimal() else unicodedata.normalize("NFC", text)
        for text in (image, scene, channel)
    )
    return image.replace("\\", "/"), scene, channel.casefold()


def _is_same_folder(first: str, second: str) -> bool:
    return first == second or os.path.realpath(first) == os.path.realpath(second)


def _warn_of_unmatched(path: str, rows: Sequence[Correction]) -> None:
    if rows:
        first = rows[0]
        log.warning(
            '%s: %d of its rows match no image of this study and are not applied, such as "%s"%s '
            "on line %d. Unless they are another study's, mend their image or folder.",
            *(path, len(rows), embryo_name(first.image, first.scene)),
            *(f' in "{first.folder}"' * bool(first.folder), first.line),
        )


def _warn_of_newer_copy(path: Path) -> None:
    """A browser that finds the name taken saves "corrections (1).tsv"."""
    numbered = re.compile(rf"{re.escape(path.stem)}( ?\(\d+\)|-\d+){re.escape(path.suffix)}")
    for copy in sorted(path.parent.iterdir()):
        if numbered.fullmatch(copy.name) and copy.stat().st_mtime > path.stat().st_mtime:
            log.warning('"%s" is newer than %s, but is not read. Rename it to that.', copy, path)
