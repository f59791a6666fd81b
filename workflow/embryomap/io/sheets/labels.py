"""The words in a sheet: stages, views, flips, and what Excel does to them.

Columns in which a sheet states what is otherwise recognised: kind, dye, anterior and dorsal.
"""

import logging
import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from embryomap.io.sheets.tables import Table

BDGP_STAGES = ("1-3", "4-6", "7-8", "9-10", "11-12", "13-16")
"""In the order of BDGP's stage codes, which count from 1."""
AUTO_STAGE = "auto"
FLIPS = {"none": "none", "ap": "AP", "dv": "DV", "apdv": "AP_DV", "dvap": "AP_DV"}
YES = {"true", "t", "yes", "y", "1", "1.0", "wahr", "ja", "vrai", "oui", "verdadero", "sí"}
NO = {"false", "f", "no", "n", "0", "0.0", "falsch", "nein", "faux", "non", "falso"}
"""Excel writes TRUE and FALSE in its user's language."""

_MONTH = (
    r"(janv?|feb|f[eé]vr?|mar|mär|mrz|mars|apr|avr|abr|ma[iy]|jun[ei]?|juin|jul[iy]?|juil|aug|ago"
    r"|août|sept?|o[ck]t|nov|d[eé][cz]|dic|ene|march|april|august|(sept|nov|dec)ember|october)\.?"
)
_DATE = re.compile(
    rf"\d{{1,2}}[-./ ]+{_MONTH}([-./ ]+\d{{2,4}})?"  # 04-Jun
    rf"|{_MONTH}[-./ ]+(\d\d?(,? \d{{4}})?|\d{{4}})"  # Sep-2
    r"|\d\d?/\d\d?|\d\d?\.\d\d?\.|\d\d?[月월] ?\d\d?[日일]"  # 9/2
    r"|\d{1,4}([-./])\d{1,2}[-./]\d{1,4}([ T]\d\d?:[\d:]+)?"  # 2026-06-04 00:00:00
    r"|[34]\d{4}([.,]0+)?",  # Excel's count of days
    re.IGNORECASE,
)
_STAGE = re.compile(
    r"(?:stages?|st\.?|s)?[ _]*(\d{1,2})(?:\.0)?(?: *(?:[-‐-―−]|to) *(\d{1,2}))?", re.IGNORECASE
)


def is_date(text: str) -> bool:
    """dec-1 is a gene, and Excel would have written Dec-1."""
    return text != "dec-1" and _DATE.fullmatch(text) is not None


def dated_genes(genes: Iterable[str]) -> set[str]:
    """The names that Excel has turned into dates. Where most are integers, those are Entrez ids."""
    names = set(genes) - {""}
    integers = set(filter(str.isdecimal, names))
    return set(filter(is_date, names - integers if len(integers) > len(names) / 2 else names))


def tidy(text: str) -> str:
    """One spelling for text that looks the same: composed accents, and single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def parse_stage(text: str) -> str:
    """`4-6` for `Stage 4–6` and the like. Any other label stays as it is."""
    if numbers := _STAGE.fullmatch(text := tidy(text)):
        return "-".join(str(int(number)) for number in numbers.groups() if number)
    if text.casefold() == AUTO_STAGE:
        return AUTO_STAGE
    text = re.sub(r"^stage[ _]*(?=\d+[a-c]$)", "", text, flags=re.IGNORECASE)
    return re.sub(r"^nc ?(?=\d+$)", "nc", text, flags=re.IGNORECASE)


def parse_view(text: str) -> str:
    return tidy(unicodedata.normalize("NFKC", text)).lower().rstrip(".")


def parse_flip(text: str) -> str | None:
    """The flip's own name, "" where it is left to the workflow, or None if it is no flip."""
    letters = re.sub(r"[-_+&/, ]", "", text.casefold())
    return FLIPS.get(letters.replace("inverted", "")) if letters else ""


def stage_span(stage: str) -> tuple[int, int] | None:
    """The first and last stage of a stage, a run of stages, or a nuclear cycle."""
    if cycle := re.fullmatch(r"(?:nc|cycle|c) ?(\d+) ?[a-d]?", stage, re.IGNORECASE):
        # Stage 3 ends with cycle 9; cycles 10-13 are stage 4, and cycle 14 is stage 5.
        spans = {9: (1, 3), 13: (4, 4), 14: (5, 5)}
        return next((span for last, span in spans.items() if int(cycle[1]) <= last), None)
    if numbers := re.fullmatch(r"(\d+)[a-c]?(?:-(\d+))?", stage):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
        return (first, last) if first <= last else None
    return None


def bdgp_stage(stage: str) -> str | None:
    """The BDGP range that holds a stage, a run of stages, or a nuclear cycle."""
    if span := stage_span(stage):
        for name in BDGP_STAGES:
            low, high = map(int, name.split("-"))
            if low <= span[0] and span[1] <= high:
                return name
    return None


def embryo_name(image: str, scene: str) -> str:
    return f"{image} [{scene}]" if scene else image


def dataset_title(stage: str, view: str, synthetic: bool = False) -> str:
    """What figures and pages call a dataset."""
    name = ", ".join(filter(None, ["synthetic demo" * synthetic, stage and f"stage {stage}", view]))
    return name[:1].upper() + name[1:] or "All images"


_DIRECTIONS = {
    "left": "l west",
    "right": "r east",
    "up": "u top upward upwards north",
    "down": "d bottom downward downwards south",
}
SPELLINGS = {
    "kind": {
        "bright-field": "bf dic nomarski transmitted transmittedlight",
        "colour": "color",
        "grey": "gray greyscale grayscale",
        "fluorescent": "fluorescence confocal epifluorescence",
        "dark-field": "",
    },
    "dye": {
        "NBT/BCIP": "nbt bcip bcipnbt bmpurple purple",
        "DAB": "diaminobenzidine brown",
        "Fast Red": "vectorred",
        "X-gal": "",
    },
    "anterior": _DIRECTIONS,
    "dorsal": _DIRECTIONS,
}
"""For each column, its values and their other spellings, in lower case and letters only."""
STATEMENTS = tuple(SPELLINGS)
HORIZONTAL = ("left", "right")

log = logging.getLogger(__name__)


def parse_statement(column: str, text: str) -> str | None:
    """The value's own spelling, "" where nothing is stated, or None if it means nothing to us."""
    if not text or (letters := _letters(text)) == "auto":
        return ""
    for value, others in SPELLINGS[column].items():
        if letters in (_letters(value), *others.split()):
            return value
    return None


def read_statements(table: Table, used: pd.Series) -> tuple[pd.DataFrame, list[str], list[str]]:
    """What the rows state, the columns that stay notes, and what is wrong."""
    stated = pd.DataFrame("", table.cells.index, list(STATEMENTS), dtype=object)
    notes, problems = [], []
    for column in (name for name in STATEMENTS if name in table.cells):
        cells = table.cells[column]
        values = cells.map({text: parse_statement(column, text) for text in cells.unique()})
        stated[column], unknown = values.fillna(""), cells[values.isna() & used]
        known = ", ".join(SPELLINGS[column])
        # Beside our own words, another is a slip. Dyes are too many to say that of.
        if column != "dye" and stated[column][used].any():
            problems += [
                f'{table.at(line)}: the {column} "{text}" is not one of {known}. '
                f'If the column is only a note, rename it to "note: {column}".'
                for line, text in unknown.items()
            ]
        elif len(unknown):
            notes.append(column)
            log.warning(
                '%s: the %s "%s" is not one of %s, so it stays a note.',
                *(table.at(unknown.index[0]), column, unknown.iloc[0], known),
            )
    both = stated[used & (stated["anterior"] != "") & (stated["dorsal"] != "")]
    problems += [
        f"{table.at(line)}: anterior ({anterior}) and dorsal ({dorsal}) cannot lie along one line."
        for line, anterior, dorsal in both[["anterior", "dorsal"]].itertuples()
        if (anterior in HORIZONTAL) == (dorsal in HORIZONTAL)
    ]
    return stated, notes, problems


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
