"""What the names of files and folders say beyond doubt, where the user gives no pattern.

Read paths by the user's pattern, such as `{condition}/{gene}_st{stage}_{n}`.

Sort a folder's files into images, their masks, and the rest.
"""

import difflib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from embryomap.errors import InputError
from embryomap.io.microscopes.images import FORMATS, SUFFIXES
from embryomap.io.sheets.labels import parse_stage

MASK = re.compile(r"(?i:(?<![a-z])(cp_)?masks?( of)?(?![a-z]))|(?<=[a-z])Mask$")
"""Cellpose ends a mask's name with `cp_masks`, and ImageJ starts it with `Mask of`."""
SORTING_FOLDER = re.compile(r"masks?|images?|photos?|raw", re.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    """Paths are relative to the folder. `masks` is by image, and `skipped` gives reasons."""

    images: list[Path]
    masks: dict[Path, Path]
    skipped: dict[Path, str]


def list_images(folder: Path) -> Listing:
    if not folder.is_dir():
        raise InputError(f'"{folder}" is not a folder.')
    found = {path.relative_to(folder): reason for path, reason in _walk(folder)}
    skipped = {path: reason for path, reason in found.items() if reason}
    images: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    masks: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path in sorted(found.keys() - skipped.keys()):
        is_mask = any(MASK.search(name) for name in names_in(path))
        (masks if is_mask else images)[_subject(path)].append(path)
    if not images:
        raise InputError(f'"{folder}" holds no {FORMATS} file{" but masks" * bool(masks)}.')
    mask_of = {}
    for subject, paths in masks.items():
        if len(paths) == len(images.get(subject, ())) == 1:
            mask_of[images[subject][0]] = paths[0]
        else:
            skipped |= dict.fromkeys(paths, "named as a mask, but not as that of one image")
    return Listing(sorted(path for paths in images.values() for path in paths), mask_of, skipped)


def names_in(path: Path) -> list[str]:
    """The names of the folders, and then the file's without its ending."""
    return [*path.parts[:-1], re.sub(r"(?i)\.ome$", "", path.stem)]


def _walk(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each file, and each folder that is not entered, with any reason to skip it."""
    for path in folder.iterdir():
        if path.name.startswith("."):
            yield path, "hidden"
        elif re.search("[\ud800-\udfff]", path.name):
            yield path, "a name that is not UTF-8"
        elif not os.access(path, os.R_OK):
            yield path, "cannot be opened"
        elif not path.is_dir():
            yield path, "" if path.suffix.lower() in SUFFIXES else f"not a {FORMATS} file"
        elif path.is_symlink():
            yield path, "a link to a folder"
        else:
            yield from _walk(path)


def _subject(path: Path) -> tuple[str, ...]:
    """What the paths of an image and of its mask have in common."""
    *folders, name = names_in(path)
    words = " ".join(re.findall(r"[^-_.\s]+", MASK.sub("", name)))
    return *(folder for folder in folders if not SORTING_FOLDER.fullmatch(folder)), words


CONTROL = re.compile(
    r"wt|wild[-_ ]?type|control|ctrl|ore(gon)?[-_ ]?r|canton[-_ ]?s|w1118|yw", re.IGNORECASE
)
MUTANT = re.compile(r"mut|mutant|ko|kd|null|rnai|treated", re.IGNORECASE)
MEANINGS = {
    "stage": re.compile(r"(stages?|st|nc)\d\d?([a-c]|-\d\d?)?", re.IGNORECASE),
    "view": re.compile(r"lateral|dorsal|ventral", re.IGNORECASE),
    "condition": re.compile(f"{CONTROL.pattern}|{MUTANT.pattern}", re.IGNORECASE),
    "batch": re.compile(r"batch-?(\d+|[a-z])", re.IGNORECASE),
}
FILLER = re.compile(
    r"(img|images?|dscn?|pics?|photos?|insitu|emb|embryos?|rep|raw|scan|snap|slide|copy|series"
    r"|pos|position|scene|untitled|composite|max|avg)-?\d*"
    r"|p\d{7}|\d\d+x|\(\d+\)|20\d\d[-.]?\d\d[-.]?\d\d",
    re.IGNORECASE,
)
"""Words that cameras, software and counting put in a name."""
GENE = re.compile(
    r"[A-Za-z][a-z]{1,4}|[A-Za-z]{1,2}(\([A-Za-z]+\)\w*|\(\d\)\w+)|[Aa]bd-[AB]|C[GR]\d{4,5}|FBgn\d{7}"
)
"""Symbols with other capitals or digits look like lab shorthand: `SoxN`, `OreR`; `Doc3`, `pos3`."""
NO_GENE = re.compile(
    r"test|new|old|final|good|bad|best|data|file|temp|tmp|crop|stack|tile|frame|field|well|plate"
    r"|exp|day|run|set|batch|stage|early|late|left|right|top|side|lat|red|green|blue|gr[ae]y|merge"
    r"|dapi|gfp|rfp|dic|min|sum|std|proj|fly|flies|egg|eggs|probe|sense|blank|neg|het|hom|male"
    r"|tiff?|jpe?g|png|fig|misc|other|and|of|the",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reading:
    """What a path says, by column, and the parts of it that went into none."""

    cells: dict[str, str]
    unused: list[str]


def read_names(paths: Sequence[Path]) -> dict[Path, Reading]:
    """A gene is read only where every other word is accounted for.

    Any further word may be a genotype, and it is the empty gene that stops a run from pooling it.
    """
    names = {path: names_in(path) for path in paths}
    folders = _condition_folders(paths)
    has_views = any(
        word.lower() in ("lateral", "ventral") for path in paths for word in _words(*names[path])
    )
    readings = {path: _read(names[path], folders, has_views) for path in paths}
    if not any("condition" in reading.cells for reading in readings.values()):
        return readings
    stained_in_control = {
        reading.cells.get("gene")
        for reading in readings.values()
        if CONTROL.fullmatch(reading.cells.get("condition", ""))
    }
    for path, reading in readings.items():
        # In `bcd_1` beside `wt_1`, and in `bcd_mutant_1`, bcd need not be what was stained.
        condition = reading.cells.get("condition", "")
        is_vague = not condition or (MUTANT.fullmatch(condition) and condition not in path.parts)
        if is_vague and reading.cells.get("gene") not in {None, *stained_in_control}:
            doubted = [reading.cells.pop("gene"), reading.cells.pop("condition", "")]
            reading.unused.extend(filter(None, doubted))
    return readings


def condition_words(names: Sequence[str]) -> frozenset[str]:
    return frozenset(word for word in _words(*names) if _column(word) == "condition")


def only_counts(scene: str) -> bool:
    """Whether a scene's name is just the microscope's numbering, such as `Series003` or `P2`."""
    return all(
        _column(word) in ("filler", "number") or re.fullmatch(r"(P|S|TR|XY|#)\d+", word)
        for word in _words(*scene.split("/"))
    )


def _read(names: list[str], condition_folders: Collection[str], has_views: bool) -> Reading:
    said: dict[str, list[str]] = defaultdict(list)
    said["condition"] = [name for name in names[:-1] if name in condition_folders]
    rest = [name for name in names[:-1] if name not in condition_folders]
    for word in dict.fromkeys(_words(*rest, names[-1])):
        said[_column(word)].append(word)
    unknown, filler, numbers = (said.pop(kind, []) for kind in ("unknown", "filler", "number"))
    is_mutant = any(map(MUTANT.fullmatch, said["condition"]))
    if "dorsal" in map(str.lower, said["view"]):
        # It is also a gene, and so a mutant.
        is_view = unknown and not is_mutant and (said["condition"] or has_views)
        unknown += [] if is_view else said.pop("view")
    # One number counts the embryos. A second may be a line, a dose or a temperature.
    (unknown if len(numbers) > 1 else filler).extend(numbers)
    cells = {}
    for column, words in said.items():
        if len(values := {_value(column, word) for word in words}) == 1:
            cells[column] = values.pop()
        else:
            unknown += words
    if len(unknown) == 1 and GENE.fullmatch(unknown[0]) and not NO_GENE.fullmatch(unknown[0]):
        cells["gene"] = unknown.pop()
    elif is_mutant and unknown and "condition" in cells:
        unknown.append(cells.pop("condition"))  # Another word may say which mutant.
    return Reading(cells, unknown + filler)


def _condition_folders(paths: Sequence[Path]) -> set[str]:
    """A control's folder, and those beside it whose names mean nothing else."""
    folders = {folder for path in paths for folder in path.parents[:-1]}
    parents = {folder.parent for folder in folders if CONTROL.fullmatch(folder.name)}
    return {
        folder.name
        for folder in folders
        if folder.parent in parents
        and {_column(word) for word in _words(folder.name)} <= {"unknown", "condition"}
        and not NO_GENE.fullmatch(folder.name)
    }


def _words(*names: str) -> list[str]:
    """`stage 5` and `wild type` are one word each."""
    joint = r"(?i)(?<![a-z])((?:stages?|st|nc|batch)(?=[_ ]+\d)|wild(?=[_ ]type))[_ ]+"
    return [word for name in names for word in re.findall(r"[^_\s]+", re.sub(joint, r"\1", name))]


def _column(word: str) -> str:
    for column, meaning in MEANINGS.items():
        if meaning.fullmatch(word):
            return column
    return "filler" if FILLER.fullmatch(word) else "number" if word.isdecimal() else "unknown"


def _value(column: str, word: str) -> str:
    return parse_stage(word) if column == "stage" else word.lower() if column == "view" else word


FIELDS = ("gene", "stage", "view", "condition", "channel", "flip", "exclude", "batch")
OTHER_NAMES = {"genotype": "condition", "treatment": "condition", "strain": "condition"}
EXAMPLE = "{gene}_{condition}_st{stage}_{n}"


class NamePattern:
    """Describes the end of a path. Fields other than the sheet's columns, and `*`, are ignored."""

    def __init__(self, text: str) -> None:
        self.text = text
        plain = unicodedata.normalize("NFC", text).replace("\\", "/").replace("*", "{}")
        pieces = re.split(r"\{(\w*)\}", plain.removeprefix("./"))
        literals, self.fields = pieces[::2], [name.lower() for name in pieces[1::2]]
        self._check(literals)
        self.depth = "".join(literals).count("/") + 1
        self.has_suffix = literals[-1].lower().endswith(SUFFIXES)
        expression = re.escape(literals[0])
        for before, after in pairwise(literals):
            # A field that could hold its own separators would swallow a further word unseen.
            separators = re.sub(r"[^\W_]", "", before[-1:] + after[:1])
            expression += f"([^/{re.escape(separators)}]+){re.escape(after)}"
        self.expression = re.compile(expression, re.IGNORECASE)

    def read_names(self, paths: Sequence[Path]) -> dict[Path, Reading]:
        """Paths that do not match are left out."""
        readings = {path: reading for path in paths if (reading := self._read(path))}
        if not readings:
            raise self._error(
                f'no image matches, such as "{paths[0].as_posix()}". A field cannot hold the '
                "separator beside it, so give each part of the name a field"
            )
        ignored = {condition_words(reading.unused) for reading in readings.values()}
        if "condition" not in self.fields and len(ignored) > 1:
            words = ", ".join(sorted(frozenset().union(*ignored)))
            raise self._error(
                f"it ignores {words} in the names, and so would pool conditions. "
                "Put {condition} in that place"
            )
        return readings

    def _read(self, path: Path) -> Reading | None:
        names = list(path.parts) if self.has_suffix else names_in(path)
        end = unicodedata.normalize("NFC", "/".join(names[-self.depth :]))
        if not (match := self.expression.fullmatch(end)):
            return None
        reading = Reading({}, names[: -self.depth])
        for field, text in zip(self.fields, match.groups(), strict=True):
            value = parse_stage(text) if field == "stage" else text
            if field not in FIELDS:
                reading.unused.append(text)
            elif reading.cells.setdefault(field, value) != value:
                return None
        return reading

    def _check(self, literals: list[str]) -> None:
        if re.search("[{}]", "".join(literals)):
            raise self._error(f"each field is one word in braces, as in {EXAMPLE}")
        if "" in literals[1:-1]:
            raise self._error("two fields touch, so nothing shows where the first one ends")
        known = {field: field for field in FIELDS} | OTHER_NAMES
        for field in self.fields:
            if field in ("image", "mask"):
                raise self._error(f"{{{field}}} is filled from the files themselves")
            close = difflib.get_close_matches(field, known, 1, 0.8) or [
                name for name in known if len(field) > 3 and name.startswith(field)
            ]
            if close and field not in FIELDS:
                raise self._error(
                    f"{{{field}}} is no column. Write {{{known[close[0]]}}}, or * to ignore it"
                )
        if not set(self.fields) & set(FIELDS):
            raise self._error(f"it has none of the fields {{{'}, {'.join(FIELDS)}}}")

    def _error(self, cause: str) -> InputError:
        return InputError(f'--pattern "{self.text}": {cause}.')
