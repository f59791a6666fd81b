"""Decide what the figures of a comparison show, for the files and the atlas alike."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.embryos import EMBRYO_ID, with_embryo_ids
from embryomap.mesh.cells import Cells
from embryomap.phenotypes.experiment import AGE
from embryomap.phenotypes.groups import GeneEmbryos, embryos_by_gene
from embryomap.phenotypes.shift_findings import Row
from embryomap.phenotypes.tables import Comparison
from embryomap.phenotypes.traits import seen
from embryomap.phenotypes.verdicts import levelled
from embryomap.plotting.chart import Axis, Chart, Dots, Line, Mark, Panel, Rows, jitter
from embryomap.plotting.style import condition_colours, shorten

TYPICAL_CONTROLS = 5
MAX_ABNORMAL_SHOWN = 20
SCALE_QUANTILE = 0.995  # A colour scale ends here, so that one bright speck does not set it.
MIN_DIFFERENCE_SCALE = 0.5  # In heights of the pattern, so that mere noise stays pale.
POSITION_STEP = 0.025  # In a screen, locations within this share of egg length are averaged.


def scored_embryos(comparison: Comparison) -> dict[str, GeneEmbryos]:
    """Return each gene's embryos that embryos.tsv lists, with their `score` and `age` from it."""
    genes = dict(embryos_by_gene(comparison.sources["patterns"]))
    if "embryos" not in comparison.sources:
        return genes
    key = ["gene", "condition", EMBRYO_ID]
    listed = with_embryo_ids(comparison.embryos)  # Version 0.2 wrote no `embryo_id` and no `age`.
    table = listed.reindex(columns=[*key, "score", "age"]).to_numpy()
    facts = {tuple(row[:3]): row[3:] for row in table}
    scored = {}
    for gene in sorted(set(listed["gene"])):
        embryos = genes[gene]
        keys = list(zip(*(embryos.rows[name] for name in key), strict=True))
        score, age = np.array([facts.get(one, (np.nan, np.nan)) for one in keys], float).T
        embryos = replace(embryos, rows=embryos.rows.assign(score=score, age=age))
        scored[gene] = embryos.where(np.array([one in facts for one in keys]))
    return scored


def compared_embryos(embryos: GeneEmbryos, row: Row) -> GeneEmbryos:
    """Return those of the embryos that a comparison rests on which have a picture to draw."""
    return embryos.where(are_compared(embryos, row) & seen(embryos.pictures))


def are_compared(embryos: GeneEmbryos, row: Row) -> Booleans:
    """Mark those of a gene's `scored_embryos` that a row of the summary rests on."""
    rows, is_other, is_versus = (
        embryos.rows,
        embryos.are(row["condition"]),
        embryos.are(row["versus"]),
    )
    keep = is_other | is_versus
    if AGE in row.get("adjusted_for", "").split(", "):
        keep &= rows["age"].notna().to_numpy()
    shared = set(rows["batch"][keep & is_other]) & set(rows["batch"][keep & is_versus])
    if shared and row["tested"] and not row["batch_confounded"]:
        keep &= rows["batch"].isin(shared).to_numpy()
    return keep


def pattern_change(pictures: Floats, is_other: Booleans, change: str) -> tuple[Floats, float]:
    """Return the condition's mean minus the control's, and the limit of its colour scale.

    Both are in heights of the pattern. `change` is the summary's column of that name.
    """
    values = levelled(np.nan_to_num(pictures).reshape(len(pictures), -1), is_other, change)
    difference = values[is_other].mean(axis=0) - values[~is_other].mean(axis=0)
    limit = max(float(np.quantile(np.abs(difference), SCALE_QUANTILE)), MIN_DIFFERENCE_SCALE)
    return difference.reshape(pictures.shape[1:]), limit


def typical_and_abnormal(
    embryos: GeneEmbryos, scores: Floats, control: str, condition: str
) -> tuple[Integers, Integers]:
    """Return the indices of controls with a middling score, and of the abnormal, worst first."""
    order = np.argsort(-scores, kind="stable")
    normal = order[(embryos.are(control) & (scores <= 1))[order]]
    abnormal = order[(embryos.are(condition) & (scores > 1))[order]]
    first = max((len(normal) - TYPICAL_CONTROLS) // 2, 0)
    return normal[first : first + TYPICAL_CONTROLS], abnormal


def score_chart(comparison: Comparison, row: Row, embryos: GeneEmbryos) -> Chart:
    """Return a dot for the score of each embryo of the control and of a row's condition."""
    colours, scored = colours_of(comparison), embryos.rows.dropna(subset="score")
    names = []
    marks: list[Mark] = []
    for line, name in enumerate([control_of(comparison), row["condition"]]):
        own = scored[scored["condition"] == name].sort_values("score")
        names.append(f"{shorten(name, 16)} ({len(own)})")
        y, ids = line + 0.6 * jitter(len(own)), list(own[EMBRYO_ID])
        marks.append(Dots(own["score"], y, colour=colours[name], embryos=ids))
    highest = max(np.asarray(mark.x, float).max(initial=1.2) for mark in marks)
    marks.append(Line([1, 1], [-1, 2], is_dashed=True, width=0.6))
    axis = Axis("Score: largest deviation from the controls, over the limit", 0, 1.05 * highest)
    title = f"{comparison.origin.title}: how abnormal {row['symbol']} is in {row['condition']}"
    note = "A dot is an embryo, and beyond the dashed line it is abnormal. In brackets: embryos."
    return Chart(title, [Panel(axis, Rows(names, height=28), marks, width=330)], note)


def control_of(comparison: Comparison) -> str:
    return str(comparison.origin.control)


def colours_of(comparison: Comparison) -> dict[str, str]:
    control = control_of(comparison)
    return condition_colours([control, *comparison.summary["condition"]], control)


class ScreenedGene(NamedTuple):
    """What a screen's figure shows of one gene, in the file and in the atlas."""

    rows: pd.DataFrame  # Of the summary, ranked, with each condition's `hit`.
    edges: Floats  # Of the steps along the egg, in percent.
    along: Floats  # The difference in each row and step, in heights of the pattern.
    limit: float  # Of the colour scale.


def screened_genes(comparison: Comparison) -> Iterator[ScreenedGene]:
    """Yield each gene's differences from the control, beginning with the gene of the smallest p."""
    control, cells = comparison.origin.control, comparison.origin.cells
    assert cells is not None
    ranking = comparison.overview[comparison.overview["versus"] == control]
    summary = comparison.summary[comparison.summary["versus"] == control]
    differences = comparison.differences[comparison.differences["versus"] == control]
    for gene in summary.sort_values("p", kind="stable")["gene"].unique():
        own = summary[summary["gene"] == gene]
        values = differences["pattern_difference"][differences["gene"] == gene].to_numpy(float)
        edges, along = _along_the_egg(values.reshape(len(own), -1), cells)
        rows = ranking[["condition", "hit"]].merge(own.assign(row=range(len(own))), on="condition")
        limit = np.nanmax(np.abs(along), initial=MIN_DIFFERENCE_SCALE)
        yield ScreenedGene(rows, edges, along[rows["row"]], float(limit))


def _along_the_egg(values: Floats, cells: Cells) -> tuple[Floats, Floats]:
    """Return the edges of steps along the egg, in percent, and each row's mean in each step."""
    x = cells.centres[:, 0]
    steps = np.floor(x / POSITION_STEP)
    middles = pd.Series(x).groupby(steps).mean().to_numpy()
    ends = max(x.min() - POSITION_STEP / 2, 0), min(x.max() + POSITION_STEP / 2, 1)
    edges = np.array([ends[0], *(middles[1:] + middles[:-1]) / 2, ends[1]])
    return 100 * edges, pd.DataFrame(values.T).groupby(steps).mean().to_numpy().T
