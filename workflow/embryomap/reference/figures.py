"""A query beside its best matches."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from embryomap.measure.one_image import Measured
from embryomap.plotting.canvas import GREY, ORANGE, STAIN, new_figure, notice, shorten
from embryomap.plotting.embryo import ORIENTATION, draw_cells, draw_pattern
from embryomap.reference.searching import Answer
from embryomap.reference.tables import NO_STAIN, Matches

COLUMNS, MOST_LINES, MARGIN = 4, 7, 0.06
DARK_STAIN = 0.5
"""The absorbance at the top of the scale on which an unstained embryo is drawn."""


def plot(matches: Matches, top: int = 20, query: int = 0) -> Figure:
    """`query` is a row of the summary."""
    answer: Answer = matches.sources["answers"][query]
    title, patterns = f"{answer.name}: {answer.verdict}", answer.patterns
    if patterns is None or answer.pattern is None:
        return notice(title, " ".join(answer.notes))
    shown = answer.ranking.iloc[:top]
    heights = [1.7, *[1.2] * -(-len(shown) // COLUMNS), 0.5]
    figure = new_figure(11, sum(heights) + 0.5, f"{title} in {answer.dataset} ({ORIENTATION})")
    head, *rows, foot = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    panels = list(head.subplots(1, 3 + bool(answer.photograph)))
    if answer.photograph:
        _draw_photograph(panels.pop(0), answer.photograph)
    scale = DARK_STAIN if answer.verdict == NO_STAIN else None
    draw_pattern(panels[0], patterns.cells, answer.pattern, scale)
    panels[0].set_title("Its pattern (darker is more)")
    _draw_list(panels[1], "Predicted terms (probability)", answer.likely_terms)
    _draw_list(panels[2], "Domains (share of its pattern)", answer.domains)
    means = patterns.gene_means()[shown.index.to_numpy(int)]
    for place, (rank, _, symbol, likeness, match) in enumerate(shown.to_numpy()):
        axes = rows[place // COLUMNS].add_subplot(1, COLUMNS, place % COLUMNS + 1)
        draw_cells(axes, patterns.cells, array=means[place], cmap=STAIN if match else "Greys")
        name = f"{rank}. {shorten(symbol, 18)} ({likeness:.2f}{'' if match else ', no match'})"
        axes.set_title(name, color="black" if match else GREY)
    chance = [f"A match has a likeness over {answer.chance:.2f}, the level of chance."]
    notes = textwrap.fill(" ".join(chance * bool(len(shown)) + answer.notes), 170)
    foot.text(0.5, 0.5, notes, ha="center", va="center", size=8)
    return figure


def _draw_photograph(axes: Axes, found: Measured) -> None:
    """Turned and mirrored as it was measured, without stretching."""
    from scipy.linalg import block_diag, orthogonal_procrustes  # Slow to import.

    picture, template = found.stain.row.picture(found.stacks), found.mesh.template
    vertices = picture.from_file(found.stain.warp(found.mesh).vertices)
    centre = vertices.mean(axis=0)
    turn = orthogonal_procrustes(vertices - centre, template.vertices - template.vertices.mean(0))[
        0
    ]
    upright = Affine2D().translate(*-centre) + Affine2D(block_diag(turn.T, 1))
    axes.imshow(picture.for_display(), transform=upright + axes.transData)
    outline = upright.transform(vertices[: template.boundary_count])
    axes.fill(*outline.T, fill=False, edgecolor=ORANGE, linewidth=1)
    margin = MARGIN * np.ptp(outline[:, 0])
    (left, up), (right, down) = outline.min(axis=0) - margin, outline.max(axis=0) + margin
    axes.set(xlim=(left, right), ylim=(down, up), title=f"Outlined (flip: {found.stain.flip})")
    axes.set_axis_off()


def _draw_list(axes: Axes, title: str, lines: list[str]) -> None:
    more = [f"and {len(lines) - MOST_LINES} more"] * (len(lines) > MOST_LINES)
    short = [line.replace(" in statu nascendi", " i.s.n.") for line in lines[:MOST_LINES]]
    text = "\n".join(textwrap.fill(line, 50, subsequent_indent="   ") for line in short + more)
    axes.text(0, 1, text or "None", va="top", size=7.5, in_layout=False)
    axes.set_title(title, loc="left")
    axes.set_axis_off()
