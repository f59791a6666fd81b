import numpy as np
import pandas as pd
import pytest

from embryomap.io.results.matrix import PATTERN_FILES, read_background, read_matrix, write_patterns
from embryomap.patterns import Patterns

ROWS = pd.DataFrame(
    {
        "image": ["a", "b", "c"],
        "gene": ["nan", "007", "dl"],
        "symbol": ["nan", "NA", "dl"],
        "scene": "",
        "channel": "",
        "condition": ["wt", "wt", "mut"],
    }
)


@pytest.mark.parametrize(
    ("rows", "control", "expected"),
    [
        (ROWS, "wt", {"007": "NA", "nan": "nan"}),
        (ROWS.assign(condition=""), None, {"007": "NA", "dl": "dl", "nan": "nan"}),
        (ROWS[:2], "mut", {}),
        (ROWS[:0], "wt", {}),
    ],
)
def test_the_background_is_the_controls_genes(tmp_path, rows, control, expected):
    files = {key: tmp_path / name for key, name in PATTERN_FILES.items()}
    files["gene_matrix"] = tmp_path / "genes.tsv.gz"
    write_patterns(Patterns.from_rows(rows, ["t0", "t1"], np.ones((len(rows), 2))), files)
    assert read_background(files, control).symbols == expected
    assert read_matrix(files["matrix"]).of_control(control).symbols == expected
