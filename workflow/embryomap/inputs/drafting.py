"""Guess a sample sheet from the names of files and folders, for the user to check."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from embryomap.errors import InputError
from embryomap.inputs.labels import bdgp_stage, parse_stage

SUFFIXES = {".jpg", ".jpeg", ".jpe", ".png", ".bmp", ".tif", ".tiff"}
VIEWS = {"lateral", "dorsal", "ventral"}
CONTROL = re.compile(r"wt|wild[-_ ]?type|control|ctrl", re.IGNORECASE)
MUTANT = re.compile(r"mut|mutant|ko|rnai|treated", re.IGNORECASE)
NO_NAME = re.compile(
    r"(img|image|images|dsc|dscn|pic|photo|photos|insitu|emb|embryo|embryos|rep|raw|scan|snap|slide|copy)?-?\d*"
    r"|p\d{7}|\d+x|[\d.-]+|\(\d+\)",
    re.IGNORECASE,
)
"""Words that cameras and counting put in a name."""


def draft_sheet(images: Path, project: Path) -> pd.DataFrame:
    """Paths are relative to the project's folder, where the sheet goes."""
    if not images.is_dir():
        raise InputError(f'"{images}" is not a folder.')
    found = (
        path.relative_to(images)
        for path in sorted(images.rglob("*"))
        if path.suffix.lower() in SUFFIXES
    )
    files = [path for path in found if not any(part.startswith(".") for part in path.parts)]
    if not files:
        raise InputError(f'"{images}" holds no JPEG, PNG, BMP or TIFF file.')
    # Folders that lie beside a control's folder are the other conditions.
    depths = {
        depth
        for path in files
        for depth, name in enumerate(path.parts[:-1])
        if CONTROL.fullmatch(name)
    }
    start = os.path.relpath(images.resolve(), project.resolve())
    rows = [{"image": Path(start, path).as_posix()} | _describe(path, depths) for path in files]
    return pd.DataFrame(
        rows, columns=["image", "gene", "stage", "view", "condition", "channel", "flip", "exclude"]
    ).fillna("")


def control_among(conditions: Iterable[str]) -> str | None:
    return next((name for name in sorted(set(conditions)) if CONTROL.fullmatch(name)), None)


def _describe(path: Path, condition_depths: set[int]) -> dict[str, str]:
    """The gene is the first word that means nothing else: in the name, or the nearest folder's."""
    row: dict[str, str] = {}
    for depth, name in reversed(
        list(enumerate([*path.parts[:-1], path.stem.removesuffix(".ome")]))
    ):
        if depth in condition_depths and depth < len(path.parts) - 1:
            row.setdefault("condition", name)
            continue
        for word in re.split(r"[_\s]+", re.sub(r"(?i)\b(stages?|nc)[_ ]+(?=\d)", r"\1", name)):
            if column := _meaning(word):
                row.setdefault(column, parse_stage(word) if column == "stage" else word)
    return row


def _meaning(word: str) -> str | None:
    if re.match(r"(?i)(stages?|st|nc)\d|\d+-\d+$", word) and bdgp_stage(parse_stage(word)):
        return "stage"
    if word.lower() in VIEWS:
        return "view"
    if CONTROL.fullmatch(word) or MUTANT.fullmatch(word):
        return "condition"
    return None if NO_NAME.fullmatch(word) else "gene"
