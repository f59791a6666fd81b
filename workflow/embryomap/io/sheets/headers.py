"""What people call the columns of a sheet, and which headers are too close to ignore."""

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
    """Words in lower case, without separators. Their plurals count too."""

    variants: str = ""
    """These plainly mean the column."""
    lookalikes: str = ""
    """These may mean it, or its opposite, so the user is asked."""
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
    "batch": Names("batchid batchname batchno batchnumber"),
}
RECOGNISED = ("scene", "kind", "dye", "anterior", "dorsal")
"""Without these nothing is pooled in silence, so a header such as `anterior border` is let be."""
NOTE_WORDS = {"note", "notes", "comment", "comments", "remark", "remarks"}


def _with_plurals(words: str) -> set[str]:
    return {word + ending for word in words.split() for ending in ("", "s", "es")}


_COLUMN_OF = {
    word: column
    for column, names in NAMES.items()
    for word in _with_plurals(f"{column} {names.variants}")
}
_CLOSE_WORDS = {
    column: _with_plurals(f"{column} {names.variants} {names.lookalikes}")
    for column, names in NAMES.items()
}


def column_of(header: str) -> str | None:
    """The column that a header plainly names."""
    if header[-1:].isdigit():  # Spares the work for a matrix's many locations and values.
        return None
    return _COLUMN_OF.get("".join(_words(header)))


def is_note(header: str) -> bool:
    return not NOTE_WORDS.isdisjoint(_words(header))


def name_columns(
    cells: pd.DataFrame,
    where: str,
    required: Sequence[str],
    optional: Sequence[str],
    locations: Collection[str],
) -> dict[str, str]:
    """Our name for each header that stands in for a column which the table lacks.

    The headers among `locations` are not asked about, whatever they resemble.
    """
    headers = [
        header
        for header in map(str, cells)
        if header not in (*required, *optional) and not is_note(header)
    ]
    meant = {header: column_of(header) for header in headers}
    unclear = [header for header in headers if not meant[header] and header not in locations]
    renamed, problems = {}, {}
    for column in (name for name in (*required, *optional) if name not in cells):
        variants = [header for header in headers if meant[header] == column]
        if len(variants) > 1:
            both = " and ".join(f'"{header}"' for header in variants)
            problems[both] = (
                f'{where}: the columns {both} could each be "{column}". Rename one to "{column}"; '
                "the rest are then notes."
            )
        elif variants and _only_answers(cells[variants[0]]) and not NAMES[column].takes_yes_or_no:
            problems[variants[0]] = (
                f'{where}: the column "{variants[0]}" holds yes or no, which does not say what the '
                f"{column} is. Fill in the {column} itself. {_as_note(variants[0])}"
            )
        elif variants:
            renamed[variants[0]] = column
        if column not in RECOGNISED and not (variants and column in required):
            for header in unclear:
                if _resembles(header, column) and cells[header].any():
                    problems.setdefault(
                        header,
                        f'{where}: there is no column "{column}", but "{header}" resembles it. '
                        f'If that is what it holds, rename it to "{column}". {_as_note(header)}',
                    )
    raise_problems(list(problems.values()))
    return renamed


def _as_note(header: str) -> str:
    return f'If it is only a note, rename it to "note: {header}".'


def _only_answers(cells: pd.Series) -> bool:
    """A digit or a letter may be a channel or a batch."""
    given = {text.casefold() for text in cells.unique()} - {""}
    return bool(given) and all(text.isalpha() and text[1:] and text in YES | NO for text in given)


def _words(header: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def _resembles(header: str, column: str) -> bool:
    words = _words(header)
    spellings = [column, *NAMES[column].variants.split(), *NAMES[column].lookalikes.split()]
    # A short word is a slip away from too many ordinary words.
    targets = [word for word in spellings if word == column or len(word) > 7]
    return any(
        word in _CLOSE_WORDS[column]
        or (len(column) > 4 and word.startswith(column))
        or any(_is_typo(word, target) for target in targets)
        for word in {*words, "".join(words)}
    )


def _is_typo(word: str, target: str) -> bool:
    if sorted(word) == sorted(target):
        return True
    is_near = word[:1] == target[0] and abs(len(word) - len(target)) <= 1
    return is_near and SequenceMatcher(None, word, target).ratio() >= (
        0.75 if len(target) == 4 else 0.8
    )
