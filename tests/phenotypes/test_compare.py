"""Comparisons of values at a matrix's locations, without maps or profiles."""

import numpy as np
import pandas as pd
from PIL import Image
from support import elastic_mesh, matrix_row

from embryomap.demo.design import MODULES, band
from embryomap.demo.files import render_embryo
from embryomap.mesh.cells import triangle_cells
from embryomap.patterns import Patterns
from embryomap.phenotypes.comparing import compare_conditions

CELLS = triangle_cells(elastic_mesh().template)
TEST = {"control": "wt", "alpha": 0.01, "permutations": 5000, "seed": 0}


def patterns(groups):
    rows = pd.DataFrame(
        [key for key, values in groups.items() for _ in values], columns=["gene", "condition"]
    )
    rows = rows.assign(image=rows.index.astype(str), symbol=rows["gene"], scene="", channel="")
    values = np.vstack(list(groups.values()))
    return Patterns.from_rows(rows, CELLS.names[: values.shape[1]], values)


def test_a_lost_stripe_differs_and_added_background_does_not_in_synthetic_images(tmp_path):
    rng, stripes = np.random.default_rng(0), MODULES["even"]

    def embryos(pattern):
        for _ in range(6):
            Image.fromarray(render_embryo(pattern, rng, (160, 64))).save(tmp_path / "a.bmp")
            yield matrix_row(tmp_path / "a.bmp")

    mutant = {
        "lost": lambda x, y: stripes(x, y) - band(x, 0.45, 0.03),
        "gain": lambda x, y: stripes(x, y) + 0.15,
    }
    unchanged = {f"{name}{n}": pattern for name, pattern in MODULES.items() for n in range(2)}
    groups = {
        (gene, "wt"): list(embryos(unchanged.get(gene, stripes))) for gene in [*mutant, *unchanged]
    }
    groups |= {
        (gene, "mutant"): list(embryos(pattern)) for gene, pattern in (mutant | unchanged).items()
    }
    found = compare_conditions(patterns(groups), **TEST)
    summary, places = found.summary.set_index("gene"), found.differences
    assert summary["differs"][list(unchanged)].mean() <= 0.05
    assert not summary.loc["gain", "differs"]
    lost = places.query("gene == 'lost' and significant")
    assert len(lost) > 10
    assert (lost["pattern_difference"] < 0).all()
    assert np.abs(CELLS.centres[lost.index % len(CELLS.names), 0] - 0.45).max() < 0.05


def test_too_few_embryos_and_confounded_batches_are_named():
    values = np.random.default_rng(0).random((12, 8))
    groups = {
        ("a", "wt"): values[:6],
        ("a", "m"): values[6:],
        ("b", "wt"): values[:3],
        ("b", "m"): values[:3] + 9,
        ("c", "m"): values,
    }
    batches = {str(n): "May" if n < 6 else "June" for n in range(30)}
    summary = compare_conditions(patterns(groups).assign(batch=batches), **TEST).summary
    assert list(summary["tested"]) == [True, False, False]
    assert list(summary["batch_confounded"]) == [True, False, False]
    assert not summary["differs"][1]
    assert "3 against 3 cannot give a p below 0.1" in summary["note"][1]
    assert "no embryo" in summary["note"][2]
