"""corrections.tsv: the flips and exclusions made in the atlas, laid over the study's own rows."""

import json
import logging
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from embryomap.embryos import embryo_id
from embryomap.errors import InputError, raise_problems
from embryomap.io.sheets.files import spreadsheet_fault
from embryomap.io.sheets.headers import is_note
from embryomap.io.sheets.labels import NO, parse_flip, plain_integer
from embryomap.io.sheets.samples import NO_REASONS, SHEET_KEY
from embryomap.io.sheets.tables import read_rows

USUAL_FILE = "corrections.tsv"
COLUMNS = (*SHEET_KEY, "flip", "exclude", "folder", "x", "y")
Key = tuple[str, str, str]  # An image, a scene and a channel.
POSITION = re.compile(r"\d+(\.\d+)?")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Correction:
    """One line of the file. Without a channel, it is for the whole embryo.

    `folder` is where the image's name leads from. It tells apart the studies that share a file.
    `x` and `y` are a pixel inside the embryo that is meant, which outlasts the embryo's number.
    Without them, the line is for every embryo in the picture.
    """

    image: str = ""
    scene: str = ""
    channel: str = ""
    flip: str = ""
    exclude: str = ""
    folder: str = ""
    line: int = 0
    x: str = ""
    y: str = ""


@dataclass(frozen=True)
class Corrections:
    """A file's corrections: this study's `own`, spelt as its rows are, and the `others`."""

    folder: str = ""
    own: tuple[Correction, ...] = ()
    others: tuple[Correction, ...] = ()


def read_corrections(path: str | None, samples: pd.DataFrame, folder: str) -> Corrections:
    """Read the file, if there is one, and match its lines to the rows of `samples`.

    A line that matches no row is not an error, since it may belong to another study.
    """
    if path is None:
        return Corrections(folder)
    spelt_in_sheet = {}
    for image, scene, channel, outlined in samples[[*SHEET_KEY, "outline_from"]].to_numpy():
        spelt_in_sheet[_loose_key(outlined or image, scene, "")] = outlined or image, scene, ""
        for part in ("", channel):  # The whole embryo, and this one stain.
            spelt_in_sheet[_loose_key(image, scene, part)] = image, scene, part

    own: dict[tuple[Key, str, str], Correction] = {}
    others, problems = [], []
    for row in _read_lines(path):
        key = _loose_key(row.image, row.scene, row.channel)
        if key not in spelt_in_sheet or not _is_same_folder(row.folder or folder, folder):
            others.append(row)
            continue
        image, scene, channel = spelt_in_sheet[key]
        spelt = replace(row, image=image, scene=scene, channel=channel)
        first = own.setdefault((key, row.x, row.y), spelt)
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
    """Apply the corrections to `flip` and `exclude`. A row that the sheet excludes stays as it is.

    The new column `corrected` says what was changed, and `stated_flip` keeps the sheet's flip.
    Corrections with a position must wait for the outlines, and go into the column `placed`.
    """
    given: dict[Key, list[Correction]] = defaultdict(list)
    for line in corrections:
        given[line.image, line.scene, line.channel].append(line)
    # A flip that names any file of an embryo turns all of them.
    files = samples[["image", "scene", "outline_from"]].drop_duplicates()
    for image, scene, outlined in files.to_numpy():
        if outlined not in ("", image):
            flips = [replace(line, exclude="") for line in given[image, scene, ""] if line.flip]
            given[outlined, scene, ""] += flips

    changed = []
    columns = [*SHEET_KEY, "outline_from", "flip", "exclude"]
    for image, scene, channel, outlined, flip, reason in samples[columns].to_numpy():
        # A stain's own reason comes before that of its file, and that before its embryo's.
        keys = [(image, scene, channel), (image, scene, ""), (outlined or image, scene, "")]
        lines = [] if reason else [line for key in dict.fromkeys(keys) for line in given[key]]
        for_all = [line for line in lines if not line.x]
        flips = [line for line in for_all if line.flip]
        if len({line.flip for line in flips}) > 1:
            raise InputError(
                f'The corrections give the files of the embryo "{outlined}" different flips. '
                "Keep one."
            )
        new_flip = flips[0].flip if flips else ""
        new_reason = next((line.exclude for line in for_all if line.exclude), "")
        changes = [name for name, new in (("flip", new_flip), ("exclude", new_reason)) if new]
        placed = placed_text([line for line in lines if line.x])
        changed.append((new_flip or flip, new_reason or reason, ", ".join(changes), placed))
    new = pd.DataFrame(changed, samples.index, ["flip", "exclude", "corrected", "placed"], object)
    return samples.assign(stated_flip=samples["flip"], **dict(new.items()))


def placed_text(corrections: Sequence[Correction]) -> str:
    """Return corrections with a position as one cell, in which they travel to the jobs."""
    cells = [(line.x, line.y, line.flip, line.exclude) for line in corrections]
    return json.dumps(cells) if cells else ""


def read_placed(text: str) -> list[Correction]:
    """Return the corrections in a cell from `placed_text`."""
    return [Correction(flip=flip, exclude=why, x=x, y=y) for x, y, flip, why in json.loads(text)]


def _read_lines(path: str) -> list[Correction]:
    """Return the lines that change something. A header alone means that all were undone."""
    lines = read_rows(path, lambda cells: "image" in map(str.casefold, cells))
    header = [name.casefold() for name in lines[0][1]] if lines else []
    header = ["" if is_note(name) else name for name in header]
    named = [name for name in header if name]
    if not named or len(set(named) & set(COLUMNS)) < len(named):
        raise InputError(
            f"{path}: a file of corrections has the column image, and any of "
            f"{', '.join(COLUMNS[1:])}, once each (found: {', '.join(named) or 'no image'}). "
            'Put "note:" before the header of any other column. If this file is something else, '
            "rename it, or set `corrections` to another."
        )
    rows, problems = [], []
    for line, cells in lines[1:]:
        if cells == lines[0][1]:  # Files that were pasted together repeat the header.
            continue
        given = {name: _unguarded(cell) for name, cell in zip(header, cells, strict=False) if name}
        if failed := next(filter(None, map(spreadsheet_fault, given.values())), ""):
            problems.append(f"{path}, line {line}: {failed}.")
            continue
        row = Correction(**given, line=line)
        problems += [f"{path}, line {line}: {fault}" for fault in _faults(row)]
        exclude = "" if plain_integer(row.exclude).casefold() in NO else row.exclude
        rows.append(replace(row, flip=parse_flip(row.flip) or "", exclude=exclude))
    raise_problems(problems)
    return [row for row in rows if row.flip or row.exclude]


def _faults(row: Correction) -> list[str]:
    faults = []
    if not row.image:
        faults.append("the image is empty.")
    if parse_flip(row.flip) is None:
        faults.append(f'the flip "{row.flip}" is not one of none, AP, DV and AP_DV.')
    if (row.x or row.y) and not (POSITION.fullmatch(row.x) and POSITION.fullmatch(row.y)):
        faults.append(f'x and y must both be pixels, such as 412, and not "{row.x}" and "{row.y}".')
    if row.flip and row.channel:
        faults.append("a flip is for the whole embryo. Give it a row with no channel.")
    if row.exclude.casefold() in NO_REASONS:
        faults.append(f'"{row.exclude}" under exclude would leave the row out. Empty it instead.')
    return faults


def _unguarded(cell: str) -> str:
    """Remove the apostrophe that the atlas puts before text that looks like a formula."""
    return re.sub(r"^'(?=[=+\-@])", "", cell)


def _loose_key(image: str, scene: str, channel: str) -> Key:
    """Return a key that survives a spreadsheet, which drops leading zeros, and other systems."""
    image, scene, channel = (
        str(int(text)) if text.isdecimal() else unicodedata.normalize("NFC", text)
        for text in map(plain_integer, (image, scene, channel))
    )
    return image.replace("\\", "/"), scene, channel.casefold()


def _is_same_folder(first: str, second: str) -> bool:
    return first == second or os.path.realpath(first) == os.path.realpath(second)


def _warn_of_unmatched(path: str, rows: Sequence[Correction]) -> None:
    if not rows:
        return
    first = rows[0]
    example = f'"{embryo_id(first.image, first.scene)}"'
    if first.folder:
        example += f' in "{first.folder}"'
    log.warning(
        f"{path}: {len(rows)} of its rows match no image of this study and are not applied, such "
        f"as {example} on line {first.line}. Unless they are another study's, mend their image "
        "or folder."
    )


def _warn_of_newer_copy(path: Path) -> None:
    """Point out "corrections (1).tsv", which a browser saves when it finds the name taken."""
    numbered = re.compile(rf"{re.escape(path.stem)}( ?\(\d+\)|-\d+){re.escape(path.suffix)}")
    for copy in sorted(path.parent.iterdir()):
        if numbered.fullmatch(copy.name) and copy.stat().st_mtime > path.stat().st_mtime:
            log.warning('"%s" is newer than %s, but is not read. Rename it to that.', copy, path)
