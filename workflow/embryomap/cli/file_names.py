"""Read an image's gene, stage, view and condition from the names of its file and folders.

`read_names` goes by a vocabulary, and takes only what is beyond doubt. `NamePattern` goes by a
pattern of the user's, such as `{condition}/{gene}_st{stage}_{n}`.

The danger in both is to miss a genotype, since mutants would then be pooled with controls. So
where a name is in doubt, its gene stays empty, and a run refuses the sheet until that is filled in.
"""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from embryomap.errors import InputError
from embryomap.io.image_folder import names_in
from embryomap.io.microscopes.images import SUFFIXES
from embryomap.io.sheets.labels import parse_stage

CONTROL_WORD = re.compile(
    r"wt|wild[-_ ]?type|control|ctrl|ore(gon)?[-_ ]?r|canton[-_ ]?s|w1118|yw", re.IGNORECASE
)
MUTANT_WORD = re.compile(r"mut|mutant|ko|kd|null|rnai|treated", re.IGNORECASE)
WORDS_OF_COLUMN = {
    "stage": re.compile(r"(stages?|st|nc)\d\d?([a-c]|-\d\d?)?", re.IGNORECASE),
    "view": re.compile(r"lateral|dorsal|ventral", re.IGNORECASE),
    "condition": re.compile(f"{CONTROL_WORD.pattern}|{MUTANT_WORD.pattern}", re.IGNORECASE),
    "batch": re.compile(r"batch-?(\d+|[a-z])", re.IGNORECASE),
}
# What cameras, software and counting put in a name, with magnifications and dates.
FILLER_WORD = re.compile(
    r"(img|images?|dscn?|pics?|photos?|insitu|emb|embryos?|rep|raw|scan|snap|slide|copy|series"
    r"|pos|position|scene|untitled|composite|max|avg)-?\d*"
    r"|p\d{7}|\d\d+x|\(\d+\)|20\d\d[-.]?\d\d[-.]?\d\d",
    re.IGNORECASE,
)
# Symbols with further capitals or digits are left out, because they look like a lab's shorthand.
# Nothing tells the gene SoxN from the stock OreR, or Doc3 from pos3.
GENE_SYMBOL = re.compile(
    r"[A-Za-z][a-z]{1,4}|[A-Za-z]{1,2}(\([A-Za-z]+\)\w*|\(\d\)\w+)|[Aa]bd-[AB]"
    r"|C[GR]\d{4,5}|FBgn\d{7}"
)
# These have the shape of a gene's symbol, but in a file's name they mean something else.
COMMON_WORD = re.compile(
    r"test|new|old|final|good|bad|best|data|file|temp|tmp|crop|stack|tile|frame|field|well|plate"
    r"|exp|day|run|set|batch|stage|early|late|left|right|top|side|lat|red|green|blue|gr[ae]y|merge"
    r"|dapi|gfp|rfp|dic|min|sum|std|proj|fly|flies|egg|eggs|probe|sense|blank|neg|het|hom|male"
    r"|tiff?|jpe?g|png|fig|misc|other|and|of|the",
    re.IGNORECASE,
)
# These have that shape too, but are what microscopes and people call a channel that shows anything.
CHANNEL_WORD = re.compile(
    r"mono|colou?r|rgb|cyan|amber|white|far|uv|nir|alexa|atto|cy|fitc|tritc|texas|txred|rhod|fluo"
    r"|opal|dsred|venus|[ecmst]?[cgyrb]fp|nuc|nucl|dna|rna|mrna|actin|memb|wga|phall|stain|dye|gene"
    r"|ch|chan|chs|ch[a-d]|track|cam|pmt|hyd|laser|led|lamp|light|dia|epi|trans|phase|pol|none|empty"
    r"|one|two|three|four|five|first|third|other|main|image|label|mask|auto",
    re.IGNORECASE,
)
# "stage 5", "batch_2" and "wild type" are one word each. This matches the first part and the gap.
FIRST_OF_TWO_PARTS = re.compile(
    r"(?<![a-z])((?:stages?|st|nc|batch)(?=[_ ]+\d)|wild(?=[_ ]type))[_ ]+", re.IGNORECASE
)
SCENE_NUMBER = re.compile(r"(P|S|TR|XY|#)\d+")

PATTERN_FIELDS = ("gene", "stage", "view", "condition", "channel", "flip", "exclude", "batch")
FIELD_SYNONYMS = {"genotype": "condition", "treatment": "condition", "strain": "condition"}
EXAMPLE_PATTERN = "{gene}_{condition}_st{stage}_{n}"


@dataclass(frozen=True)
class Reading:
    """What one path says."""

    cells: dict[str, str]  # By the sheet's column.
    unused: list[str]  # The parts of the path that went into no column.


def read_names(paths: Sequence[Path]) -> dict[Path, Reading]:
    """Read each path by the vocabulary. It gets a gene only if all its other words are known."""
    condition_folders = _condition_folders(paths)
    all_words = {word.lower() for path in paths for word in _words(*names_in(path))}
    names_views = "lateral" in all_words or "ventral" in all_words
    readings = {path: _read_path(path, condition_folders, names_views) for path in paths}
    if any("condition" in reading.cells for reading in readings.values()):
        _drop_genes_that_may_be_mutants(readings)
    return readings


def is_numbering(scene_name: str) -> bool:
    """Return whether a scene's name is only the microscope's count, such as Series003 or P2."""
    return all(
        _kind(word) in ("filler", "number") or SCENE_NUMBER.fullmatch(word)
        for word in _words(*scene_name.split("/"))
    )


def names_gene(channel_name: str) -> bool:
    """Return whether a channel is named for a gene, and not for a dye, a colour or a detector."""
    is_ordinary_word = _kind(channel_name) != "unknown" or CHANNEL_WORD.fullmatch(channel_name)
    return _looks_like_gene(channel_name) and not is_ordinary_word


def unknown_words(reading: Reading) -> set[str]:
    """Return the words of a path that the vocabulary does not explain, with its likely gene."""
    words = {word for word in reading.unused if _kind(word) != "filler"}
    numbers = set(filter(str.isdecimal, words))
    if len(numbers) == 1:  # It counts the embryos.
        words -= numbers
    return words | {reading.cells.get("gene", "")} - {""}


def _read_path(path: Path, condition_folders: Collection[str], names_views: bool) -> Reading:
    """Read one path. `names_views` is whether any path of the study says lateral or ventral."""
    *folders, file_name = names_in(path)
    words: dict[str, list[str]] = defaultdict(list)
    words["condition"] = [name for name in folders if name in condition_folders]
    other_folders = [name for name in folders if name not in condition_folders]
    for word in dict.fromkeys(_words(*other_folders, file_name)):
        words[_kind(word)].append(word)
    unknown = words.pop("unknown", [])
    filler = words.pop("filler", [])
    numbers = words.pop("number", [])
    says_mutant = any(MUTANT_WORD.fullmatch(word) for word in words["condition"])

    # dorsal is also a gene, and so can name the stain or the mutant. It is the view only if another
    # word can be the gene, and the condition is stated or other paths name views too.
    if any(word.lower() == "dorsal" for word in words["view"]):
        is_view = unknown and not says_mutant and (words["condition"] or names_views)
        if not is_view:
            unknown += words.pop("view")

    # One number counts the embryos. A second may be a line, a dose or a temperature.
    if len(numbers) > 1:
        unknown += numbers
    else:
        filler += numbers

    cells = {}
    for column, candidates in words.items():
        values = {_cell(column, word) for word in candidates}
        if len(values) == 1:
            cells[column] = values.pop()
        else:
            unknown += candidates

    if len(unknown) == 1 and _looks_like_gene(unknown[0]):
        cells["gene"] = unknown.pop()
    elif says_mutant and unknown and "condition" in cells:
        unknown.append(cells.pop("condition"))  # An unknown word may say which mutant it is.
    return Reading(cells, unknown + filler)


def _drop_genes_that_may_be_mutants(readings: dict[Path, Reading]) -> None:
    """Move a gene to the unused words where it may name the mutant and not the stain.

    That is so for bcd in `bcd_1` beside `wt_1`, and in `bcd_mutant_1`. A gene that a control is
    stained for is taken to be the stain.
    """
    control_genes = {
        reading.cells.get("gene")
        for reading in readings.values()
        if CONTROL_WORD.fullmatch(reading.cells.get("condition", ""))
    }
    for path, reading in readings.items():
        if "gene" not in reading.cells or reading.cells["gene"] in control_genes:
            continue
        condition = reading.cells.get("condition")
        if condition is None:
            reading.unused.append(reading.cells.pop("gene"))
        elif MUTANT_WORD.fullmatch(condition) and condition not in path.parts:
            reading.unused.extend([reading.cells.pop("gene"), reading.cells.pop("condition")])


def _condition_folders(paths: Sequence[Path]) -> set[str]:
    """Return the names of a control's folder, and of those beside it that mean nothing else."""
    folders = {folder for path in paths for folder in path.parents[:-1]}
    parents = {folder.parent for folder in folders if CONTROL_WORD.fullmatch(folder.name)}
    return {
        folder.name
        for folder in folders
        if folder.parent in parents
        and all(_kind(word) in ("unknown", "condition") for word in _words(folder.name))
        and not COMMON_WORD.fullmatch(folder.name)
    }


def _words(*names: str) -> list[str]:
    """Split names into words at spaces and underscores."""
    joined = [FIRST_OF_TWO_PARTS.sub(r"\1", name) for name in names]
    return [word for name in joined for word in re.findall(r"[^_\s]+", name)]


def _kind(word: str) -> str:
    """Return the column that a word belongs in, or else "filler", "number" or "unknown"."""
    for column, expression in WORDS_OF_COLUMN.items():
        if expression.fullmatch(word):
            return column
    if FILLER_WORD.fullmatch(word):
        return "filler"
    return "number" if word.isdecimal() else "unknown"


def _cell(column: str, word: str) -> str:
    """Return a word as the sheet spells it in this column."""
    if column == "stage":
        return parse_stage(word)
    return word.lower() if column == "view" else word


def _looks_like_gene(word: str) -> bool:
    return bool(GENE_SYMBOL.fullmatch(word)) and not COMMON_WORD.fullmatch(word)


class NamePattern:
    """The user's description of how paths end, with a field in braces for each part of a name.

    A field that is named for a column of the sheet fills it. Any other, such as `{n}` or `*`,
    matches a part that is ignored.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        # macOS stores é as two characters, and people who use Windows type backslashes.
        plain = unicodedata.normalize("NFC", text).replace("\\", "/").replace("*", "{}")
        pieces = re.split(r"\{(\w*)\}", plain.removeprefix("./"))
        literals = pieces[::2]  # The text before, between and after the fields.
        self.fields = [name.lower() for name in pieces[1::2]]
        self._check(literals)
        self.depth = "".join(literals).count("/") + 1
        self.has_suffix = literals[-1].lower().endswith(SUFFIXES)

        expression = re.escape(literals[0])
        for before, after in pairwise(literals):
            # A field may not hold the separators beside it. If it could, a further word in a name,
            # which may be a genotype, would go into the field unnoticed.
            separators = "".join(sign for sign in before[-1:] + after[:1] if not sign.isalnum())
            expression += f"([^/{re.escape(separators)}]+){re.escape(after)}"
        self.expression = re.compile(expression, re.IGNORECASE)

    def read_names(self, paths: Sequence[Path]) -> dict[Path, Reading]:
        """Read each path that matches the pattern, and leave out the others."""
        readings = {path: reading for path in paths if (reading := self._read_path(path))}
        if not readings:
            raise self._error(
                f'no image matches, such as "{paths[0].as_posix()}". A field cannot hold the '
                "separator beside it, so give each part of the name a field"
            )
        ignored_conditions = {
            frozenset(word for word in _words(*reading.unused) if _kind(word) == "condition")
            for reading in readings.values()
        }
        if "condition" not in self.fields and len(ignored_conditions) > 1:
            words = ", ".join(sorted(frozenset().union(*ignored_conditions)))
            raise self._error(
                f"it ignores {words} in the names, and so would pool conditions. "
                "Put {condition} in that place"
            )
        return readings

    def _read_path(self, path: Path) -> Reading | None:
        names = list(path.parts) if self.has_suffix else names_in(path)
        end = unicodedata.normalize("NFC", "/".join(names[-self.depth :]))
        match = self.expression.fullmatch(end)
        if not match:
            return None
        reading = Reading(cells={}, unused=names[: -self.depth])
        for field, text in zip(self.fields, match.groups(), strict=True):
            if field not in PATTERN_FIELDS:
                reading.unused.append(text)
                continue
            value = parse_stage(text) if field == "stage" else text
            if reading.cells.get(field, value) != value:
                return None  # The pattern has this field twice, and the path gives two values.
            reading.cells[field] = value
        return reading

    def _check(self, literals: list[str]) -> None:
        """Refuse a pattern that cannot be read, or in which a column seems to be misspelled."""
        if re.search("[{}]", "".join(literals)):
            raise self._error(f"each field is one word in braces, as in {EXAMPLE_PATTERN}")
        if "" in literals[1:-1]:
            raise self._error("two fields touch, so nothing shows where the first one ends")
        for field in self.fields:
            if field in ("image", "mask"):
                raise self._error(f"{_braced(field)} is filled from the files themselves")
            if field not in PATTERN_FIELDS and (meant := _column_meant_by(field)):
                raise self._error(
                    f"{_braced(field)} is no column. Write {_braced(meant)}, or * to ignore it"
                )
        if set(self.fields).isdisjoint(PATTERN_FIELDS):
            choices = ", ".join(_braced(field) for field in PATTERN_FIELDS)
            raise self._error(f"it has none of the fields {choices}")

    def _error(self, cause: str) -> InputError:
        return InputError(f'--pattern "{self.text}": {cause}.')


def _column_meant_by(field: str) -> str | None:
    """Return the column that a field is a misspelling, a synonym or an abbreviation of."""
    columns = {name: name for name in PATTERN_FIELDS} | FIELD_SYNONYMS
    close = difflib.get_close_matches(field, columns, n=1, cutoff=0.8)
    if not close and len(field) > 3:
        close = [name for name in columns if name.startswith(field)]
    return columns[close[0]] if close else None


def _braced(field: str) -> str:
    return "{" + field + "}"
