"""Gather the sections' findings: all of them for the atlas, and the main ones for the terminal."""

import textwrap
from collections.abc import Iterable, Sequence

from embryomap.atlas.section import (
    DatasetAtlas,
    Detail,
    Section,
    Sentence,
    dataset_atlases,
)
from embryomap.embryos import counted
from embryomap.io.results.folder import Run

MAX_LINES = 25
LINE_WIDTH = 100  # A longer sentence counts as the several lines that a terminal wraps it into.
MIN_LINES_PER_DATASET = 8  # It is better to say something of a few datasets than little of all.


def findings_by_heading(
    atlas: DatasetAtlas, sections: Iterable[Section]
) -> dict[str, list[Sentence]]:
    """Return a dataset's findings. A section that did not run, or says nothing, has no heading."""
    found = {}
    for section in sections:
        if section.has_run(atlas) and (texts := list(section.findings(atlas))):
            found[section.heading] = [
                text if isinstance(text, Sentence) else Sentence(text) for text in texts
            ]
    return found


def short_summary(run: Run, sections: Sequence[Section]) -> list[str]:
    """Return the main findings under their datasets' titles, and say how many more there are.

    If a leading section has findings, no other section is quoted. Datasets with more stains come
    first, so that it is the smallest that are left out.
    """
    atlases = sorted(dataset_atlases(run), key=lambda atlas: -atlas.budget.values)
    found = {atlas.title: findings_by_heading(atlas, sections) for atlas in atlases}
    leading = [section.heading for section in sections if section.leads]
    has_answers = any(heading in own for own in found.values() for heading in leading)

    main: dict[str, list[str]] = {}
    total = 0
    for title, own in found.items():
        for heading, sentences in own.items():
            total += len(sentences)
            if heading in leading or not has_answers:
                main.setdefault(title, []).extend(
                    sentence for sentence in sentences if not isinstance(sentence, Detail)
                )

    shown = _within_lines({title: own for title, own in main.items() if own}, MAX_LINES - 1)
    paragraphs = []
    for title, own_shown in shown.items():
        paragraphs += [f"{title}:", *(f"  {sentence}" for sentence in own_shown)]
    left_out = total - sum(map(len, shown.values()))
    if paragraphs and left_out:
        paragraphs.append(f"The atlas has {counted(left_out, 'more finding')}.")
    return paragraphs


def _within_lines(findings: dict[str, list[str]], room: int) -> dict[str, list[str]]:
    """Return each dataset's first sentences, so that they and the titles fill `room` lines."""
    shown: dict[str, list[str]] = {}
    for done, (title, sentences) in enumerate(findings.items()):
        share = max(room // (len(findings) - done), MIN_LINES_PER_DATASET)
        used = _line_count(title)
        for sentence in sentences:
            needed = used + _line_count(sentence)
            # A first sentence may exceed the dataset's share, which would otherwise go unused.
            if needed > room or (needed > share and title in shown):
                break
            shown.setdefault(title, []).append(sentence)
            used = needed
        if title not in shown:
            break
        room -= used
    return shown


def _line_count(text: str) -> int:
    return len(textwrap.wrap(text, LINE_WIDTH, initial_indent="  ", subsequent_indent="  "))
