"""Understand the words in a sheet's cells, however they are spelled.

These are stages, views, flips, and the statements: the columns kind, dye, anterior and dorsal, in
which a sheet states what we would otherwise recognise from the image. This module also finds the
names that Excel has turned into dates.
"""

import logging
import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from embryomap.io.sheets.tables import Table

# In the order of BDGP's stage codes, which count from 1.
BDGP_STAGES = ("1-3", "4-6", "7-8", "9-10", "11-12", "13-16")
STAGE_OF_CODE = {str(code): stage for code, stage in enumerate(BDGP_STAGES, 1)}  # In BDGP's files.
AUTO_STAGE = "auto"  # In place of a stage, this asks for one to be suggested from the image.
FLIPS = {"none": "none", "ap": "AP", "dv": "DV", "apdv": "AP_DV", "dvap": "AP_DV"}
# Excel writes TRUE and FALSE in its user's language.
YES = {"true", "t", "yes", "y", "1", "1.0", "wahr", "ja", "vrai", "oui", "verdadero", "sí"}
NO = {"false", "f", "no", "n", "0", "0.0", "falsch", "nein", "faux", "non", "falso"}

_DIRECTIONS = {
    "left": "l west",
    "right": "r east",
    "up": "u top upward upwards north",
    "down": "d bottom downward downwards south",
}
# The values of each statement, and their other spellings in lower-case letters only.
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
    "take": {"central": "", "all": ""},
}
STATEMENTS = tuple(SPELLINGS)
HORIZONTAL = ("left", "right")

# Months as Excel abbreviates them in English, German, French and Spanish.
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
# A stage or a run of stages, such as 5, st. 4-6 or stages 4 to 6, with any kind of dash.
_STAGE = re.compile(
    r"(?:stages?|st\.?|s)?[ _]*(\d{1,2})(?:\.0)?(?: *(?:[-‐-―−]|to) *(\d{1,2}))?", re.IGNORECASE
)
_FORMATTED_NUMBER = re.compile(r"\d+[.,]0+|\d([.,]\d+)?E\+0\d", re.IGNORECASE)

log = logging.getLogger(__name__)


def tidy(text: str) -> str:
    """Give text that looks the same one spelling, with composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def plain_integer(text: str) -> str:
    """Undo a spreadsheet's format of a whole number, so that `5.00` and `5E+00` become `5`."""
    if _FORMATTED_NUMBER.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number))
    return text


def is_date(text: str) -> bool:
    """Tell whether the text is a date as Excel writes one."""
    if text == "dec-1":  # This is a gene. Excel would have written Dec-1.
        return False
    return _DATE.fullmatch(text) is not None


def dated_genes(genes: Iterable[str]) -> set[str]:
    """Return the gene names that Excel has turned into dates, as it does with Sep2."""
    names = set(genes) - {""}
    integers = {name for name in names if name.isdecimal()}
    if len(integers) > len(names) / 2:  # They are Entrez ids, and not Excel's counts of days.
        names -= integers
    return {name for name in names if is_date(name)}


def parse_stage(text: str) -> str:
    """Spell a stage in one way, so that `Stage 4–6` becomes `4-6`. Other labels are kept."""
    text = plain_integer(tidy(text))
    if numbers := _STAGE.fullmatch(text):
        return "-".join(str(int(number)) for number in numbers.groups() if number)
    if text.casefold() == AUTO_STAGE:
        return AUTO_STAGE
    text = re.sub(r"^stage[ _]*(?=\d+[a-c]$)", "", text, flags=re.IGNORECASE)  # Stage 5a is 5a.
    return re.sub(r"^nc ?(?=\d+$)", "nc", text, flags=re.IGNORECASE)  # NC 14 is nc14.


def stage_span(stage: str) -> tuple[int, int] | None:
    """Return the first and last stage that a stage, a run of stages or a nuclear cycle covers.

    Any other label gives None.
    """
    if cycle := re.fullmatch(r"(?:nc|cycle|c) ?(\d+) ?[a-d]?", stage, re.IGNORECASE):
        # Stage 3 ends with cycle 9; cycles 10-13 are stage 4, and cycle 14 is stage 5.
        for last_cycle, span in {9: (1, 3), 13: (4, 4), 14: (5, 5)}.items():
            if int(cycle[1]) <= last_cycle:
                return span
    elif numbers := re.fullmatch(r"(\d+)[a-c]?(?:-(\d+))?", stage):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
        if first <= last:
            return first, last
    return None


def bdgp_stage(stage: str) -> str | None:
    """Return the BDGP range that holds the whole of a stage label, or None if none does."""
    if span := stage_span(stage):
        for name in BDGP_STAGES:
            first, last = map(int, name.split("-"))
            if first <= span[0] and span[1] <= last:
                return name
    return None


def parse_view(text: str) -> str:
    """Spell a view in one way: in lower case, and without a final full stop."""
    return tidy(unicodedata.normalize("NFKC", text)).lower().rstrip(".")


def parse_flip(text: str) -> str | None:
    """Return the flip's standard name, "" for an empty cell, or None if the text is no flip."""
    letters = re.sub(r"[-_+&/, ]", "", text.casefold())
    if not letters:
        return ""
    return FLIPS.get(letters.replace("inverted", ""))  # BDGP writes AP_inverted.


def dataset_title(stage: str, view: str, synthetic: bool = False) -> str:
    """Name a dataset for figures and pages, as in "Stage 4-6, lateral"."""
    parts = []
    if synthetic:
        parts.append("synthetic demo")
    if stage:
        parts.append(f"stage {stage}")
    if view:
        parts.append(view)
    if not parts:
        return "No stated stage"
    title = ", ".join(parts)
    return title[0].upper() + title[1:]


def parse_statement(column: str, text: str) -> str | None:
    """Return the value's standard spelling, "" if nothing is stated, or None if it is unknown."""
    letters = _letters(text)
    if not text or letters == "auto":
        return ""
    for value, other_spellings in SPELLINGS[column].items():
        if letters in (_letters(value), *other_spellings.split()):
            return value
    return None


def read_statements(table: Table, used: pd.Series) -> tuple[pd.DataFrame, list[str], list[str]]:
    """Read a sheet's columns kind, dye, anterior and dorsal. Only the `used` rows are checked.

    Return a table of the statements, the columns that hold words of the user's own and so stay
    notes, and a message for each problem.
    """
    stated = pd.DataFrame("", table.cells.index, list(STATEMENTS), dtype=object)
    note_columns, problems = [], []
    for column in STATEMENTS:
        if column not in table.cells:
            continue
        cells = table.cells[column]
        values = cells.map({text: parse_statement(column, text) for text in cells.unique()})
        stated[column] = values.fillna("")
        unknown = cells[values.isna() & used]
        choices = ", ".join(SPELLINGS[column])
        # In a column that also holds our words, an unknown word is probably a typing error.
        # That does not hold for dyes, of which we know only a few.
        if column != "dye" and stated[column][used].any():
            problems += [
                f'{table.at(line)}: the {column} "{text}" is not one of {choices}. '
                f'If the column is only a note, rename it to "note: {column}".'
                for line, text in unknown.items()
            ]
        elif not unknown.empty:
            note_columns.append(column)
            where, text = table.at(unknown.index[0]), unknown.iloc[0]
            message = '%s: the %s "%s" is not one of %s, so it stays a note.'
            log.warning(message, where, column, text, choices)
    oriented = stated[used & (stated["anterior"] != "") & (stated["dorsal"] != "")]
    problems += [
        f"{table.at(line)}: anterior ({anterior}) and dorsal ({dorsal}) cannot lie along one line."
        for line, anterior, dorsal in oriented[["anterior", "dorsal"]].itertuples()
        if (anterior in HORIZONTAL) == (dorsal in HORIZONTAL)
    ]
    return stated, note_columns, problems


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
