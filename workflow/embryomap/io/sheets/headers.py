"""Recognise the columns of a sheet by the headers that people give them.

A header that plainly means one of our columns is renamed. A header that only resembles one stops
the run with a question: ignoring a column such as `treatment` would pool conditions in silence.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import pandas as pd

from embryomap.errors import raise_problems
from embryomap.io.sheets.labels import NO, YES


@dataclass(frozen=True)
class Names:
    """Other headers for one of our columns.

    Each list is a string of words in lower case, written without spaces or underscores. Their
    plurals count too.
    """

    variants: str = ""  # These plainly mean the column.
    lookalikes: str = ""  # These may mean it, or its opposite, so the user is asked.
    takes_yes_or_no: bool = False


NAMES = {
    "image": Names(
        "file filename filepath path imagefile imagefilename imagename imagepath",
        "img photo picture",
    ),
    "gene": Names("genename genesymbol geneid", "symbol fbgn probe target"),
    "stage": Names(
        "staged stagerange embryostage embryonicstage developmentalstage devstage",
        "staging stg nc nuclearcycle timepoint",
    ),
    "view": Names("viewed embryoview", "orientation"),
    "channel": Names("channelname channelnumber", "ch chan"),
    "condition": Names(
        "genotype conditionname", "cond geno treatment treated strain mutant mutation allele rnai"
    ),
    "flip": Names("flipped", "flipping mirror mirrored invert inverted orientation"),
    "mask": Names("masked maskfile maskfilename maskpath maskimage", "outline"),
    "outline_from": Names("outlinefrom outlinedfrom"),
    "pixel_size_um": Names(
        "pixelsizeum pixelsizeμm pixelsizemicron umperpixel μmperpixel micronsperpixel"
    ),
    "exclude": Names(
        "excluded exclusion",
        "excl include included keep use skip skipped omit omitted ignore ignored discard "
        "discarded reject rejected drop dropped remove removed",
        takes_yes_or_no=True,
    ),
    "scene": Names("scenename scenenumber"),
    "kind": Names("imagekind"),
    "dye": Names("chromogen"),
    "anterior": Names(),
    "dorsal": Names(),
    "take": Names(),
    "batch": Names("batchid batchname batchno batchnumber"),
}
# Missing one of these columns pools nothing in silence, so we do not ask about headers that
# resemble them, such as `anterior border`.
NOT_ASKED_ABOUT = (
    "outline_from",
    "pixel_size_um",
    "scene",
    "kind",
    "dye",
    "anterior",
    "dorsal",
    "take",
)
# A short word is one slip away from too many ordinary words. So typos are sought only in a
# column's own name, and in other spellings of at least this length.
MIN_TYPO_LETTERS = 8
MIN_PREFIX_LETTERS = 5  # A header resembles a name of this length if it just starts with it.
NOTE_WORDS = {"note", "notes", "comment", "comments", "remark", "remarks"}


def _with_plurals(words: str) -> set[str]:
    return {word + ending for word in words.split() for ending in ("", "s", "es")}


_COLUMN_OF_WORD = {
    word: column
    for column, names in NAMES.items()
    for word in _with_plurals(f"{column} {names.variants}")
}
_CLOSE_WORDS = {
    column: _with_plurals(f"{column} {names.variants} {names.lookalikes}")
    for column, names in NAMES.items()
}


def column_of(header: str) -> str | None:
    """Return our name for the column that a header plainly means, or None."""
    if header[-1:].isdigit():  # This saves time on the thousands of locations of a matrix.
        return None
    return _COLUMN_OF_WORD.get("".join(_words(header)))


def is_note(header: str) -> bool:
    """Tell whether a header marks its column as a note, as `note: treatment` does."""
    return not NOTE_WORDS.isdisjoint(_words(header))


def name_columns(
    cells: pd.DataFrame,
    where: str,
    required: Sequence[str],
    optional: Sequence[str],
    locations: Collection[str],
) -> dict[str, str]:
    """Map each header that stands in for one of our missing columns to that column's name.

    One InputError reports all headers whose meaning is unclear, and `where` starts each of its
    lines. The headers in `locations` belong to a matrix's values, and are never asked about.
    """
    columns = (*required, *optional)
    headers = [name for name in map(str, cells) if name not in columns and not is_note(name)]
    meaning = {header: column_of(header) for header in headers}
    unknown = [header for header in headers if not meaning[header] and header not in locations]
    renamed: dict[str, str] = {}
    problems: dict[str, str] = {}  # By header, so that each is reported once.
    for column in columns:
        if column in cells:
            continue
        variants = [header for header in headers if meaning[header] == column]
        if len(variants) > 1:
            listed = " and ".join(f'"{header}"' for header in variants)
            problems[listed] = (
                f'{where}: the columns {listed} could each be "{column}". Rename one to '
                f'"{column}"; the rest are then notes.'
            )
        elif variants:
            header = variants[0]
            if _holds_only_yes_or_no(cells[header]) and not NAMES[column].takes_yes_or_no:
                problems[header] = (
                    f'{where}: the column "{header}" holds yes or no, which does not say what the '
                    f"{column} is. Fill in the {column} itself. {_note_advice(header)}"
                )
            else:
                renamed[header] = column
        if column in NOT_ASKED_ABOUT or (variants and column in required):
            continue
        for header in unknown:
            if header not in problems and _resembles(header, column) and cells[header].any():
                problems[header] = (
                    f'{where}: there is no column "{column}", but "{header}" resembles it. '
                    f'If that is what it holds, rename it to "{column}". {_note_advice(header)}'
                )
    raise_problems(list(problems.values()))
    return renamed


def _note_advice(header: str) -> str:
    return f'If it is only a note, rename it to "note: {header}".'


def _holds_only_yes_or_no(cells: pd.Series) -> bool:
    """Only whole words count, since a digit or a single letter may name a channel or a batch."""
    answers = {word for word in YES | NO if word.isalpha() and len(word) > 1}
    given = {text.casefold() for text in cells.unique()} - {""}
    return bool(given) and given <= answers


def _words(header: str) -> list[str]:
    """Split a header into lower-case words and numbers: `geneName_2` gives gene, name and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def _resembles(header: str, column: str) -> bool:
    """Tell whether the header, or any word of it, is close to a name for the column."""
    words = _words(header)
    spellings = [*NAMES[column].variants.split(), *NAMES[column].lookalikes.split()]
    typo_targets = [column, *(word for word in spellings if len(word) >= MIN_TYPO_LETTERS)]
    return any(
        word in _CLOSE_WORDS[column]
        or (len(column) >= MIN_PREFIX_LETTERS and word.startswith(column))
        or any(_is_typo(word, target) for target in typo_targets)
        for word in {*words, "".join(words)}
    )


def _is_typo(word: str, target: str) -> bool:
    """Tell whether a word is the target with its letters swapped, or with about one wrong."""
    if sorted(word) == sorted(target):
        return True
    if word[:1] != target[0] or abs(len(word) - len(target)) > 1:
        return False
    min_similarity = 0.75 if len(target) == 4 else 0.8  # One wrong letter in four leaves 0.75.
    return SequenceMatcher(None, word, target).ratio() >= min_similarity
