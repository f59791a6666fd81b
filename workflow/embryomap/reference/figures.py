"""The figure of a search: a query above the genes that are most like it."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from scipy.linalg import block_diag, orthogonal_procrustes

from embryomap.measure.one_image import Measured
from embryomap.plotting.canvas import new_figure, notice
from embryomap.plotting.embryo import ORIENTATION, draw_cells, draw_pattern
from embryomap.plotting.style import GREY, ORANGE, STAIN, shorten
from embryomap.reference.searching import Answer
from embryomap.reference.tables import NO_STAIN, Matches

GENES_PER_ROW = 4
MAX_LIST_LINES = 7
PHOTOGRAPH_MARGIN = 0.06  # Around the outline, in egg lengths.
# An unstained embryo is drawn on a scale up to this absorbance. On a scale of its own, its noise
# would look like a pattern.
DARK_STAIN = 0.5


def plot(matches: Matches, top: int = 20, query: int = 0) -> Figure:
    """Draw the `top` genes for one query, which is given by its row in the summary."""
    answer: Answer = matches.sources["answers"][query]
    title, patterns = f"{answer.name}: {answer.verdict}", answer.patterns
    if patterns is None or answer.pattern is None:
        return notice(title, " ".join(answer.notes))
    shown = answer.ranking.iloc[:top]
    heights = [1.7] + [1.2] * math.ceil(len(shown) / GENES_PER_ROW) + [0.5]
    figure = new_figure(11, sum(heights) + 0.5, f"{title} in {answer.dataset} ({ORIENTATION})")
    head, *rows, foot = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]

    panels = list(head.subplots(1, 4 if answer.photograph else 3))
    if answer.photograph:
        _draw_photograph(panels.pop(0), answer.photograph)
    scale = DARK_STAIN if answer.verdict == NO_STAIN else None
    draw_pattern(panels[0], patterns.cells, answer.pattern, scale)
    panels[0].set_title("Its pattern (darker is more)")
    _draw_list(panels[1], "Predicted terms (probability)", answer.likely_terms)
    _draw_list(panels[2], "Domains (share of its pattern)", answer.domains)

    means = patterns.gene_means()[shown.index.to_numpy(int)]
    for index, gene in enumerate(shown.to_dict("records")):
        row, column = divmod(index, GENES_PER_ROW)
        axes = rows[row].add_subplot(1, GENES_PER_ROW, column + 1)
        colours, ink, remark = STAIN, "black", ""
        if not gene["match"]:
            colours, ink, remark = "Greys", GREY, ", no match"
        draw_cells(axes, patterns.cells, array=means[index], cmap=colours)
        name = shorten(gene["symbol"], 18)
        axes.set_title(f"{gene['rank']}. {name} ({gene['likeness']:.2f}{remark})", color=ink)

    notes = answer.notes
    if len(shown):
        notes = [f"A match has a likeness over {answer.chance:.2f}, the level of chance.", *notes]
    foot.text(0.5, 0.5, textwrap.fill(" ".join(notes), 170), ha="center", va="center", size=8)
    return figure


def _draw_photograph(axes: Axes, measured: Measured) -> None:
    """Draw a photograph and its outline, turned and mirrored as measured, but not stretched."""
    picture, template = (
        measured.stain.picture(measured.stacks, read=measured.memory.read),
        measured.mesh.template,
    )
    vertices = picture.from_file(measured.stain.warp(measured.mesh).vertices)
    centre = vertices.mean(axis=0)
    standard = template.vertices - template.vertices.mean(axis=0)
    turn, _ = orthogonal_procrustes(vertices - centre, standard)
    upright = Affine2D().translate(*-centre) + Affine2D(block_diag(turn.T, 1))
    axes.imshow(picture.for_display(), transform=upright + axes.transData)
    outline = upright.transform(vertices[: template.boundary_count])
    axes.fill(*outline.T, fill=False, edgecolor=ORANGE, linewidth=1)
    margin = PHOTOGRAPH_MARGIN * np.ptp(outline[:, 0])
    left, top = outline.min(axis=0) - margin
    right, bottom = outline.max(axis=0) + margin
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.set_title(f"Outlined (flip: {measured.stain.flip})")
    axes.set_axis_off()


def _draw_list(axes: Axes, title: str, lines: list[str]) -> None:
    shown = [line.replace(" in statu nascendi", " i.s.n.") for line in lines[:MAX_LIST_LINES]]
    if len(lines) > MAX_LIST_LINES:
        shown.append(f"and {len(lines) - MAX_LIST_LINES} more")
    text = "\n".join(textwrap.fill(line, 50, subsequent_indent="   ") for line in shown)
    axes.text(0, 1, text or "None", va="top", size=7.5, in_layout=False)
    axes.set_title(title, loc="left")
    axes.set_axis_off()
