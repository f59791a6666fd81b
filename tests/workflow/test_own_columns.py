"""The user's own columns, from the sheet through the workflow's jobs."""

import pytest
from support import Project, table, write_study

from embryomap.io.results.matrix import PATTERN_FILES, STAINS, read_patterns

pytestmark = pytest.mark.snakemake


def test_a_note_reaches_the_jobs_patterns_and_its_edit_measures_no_image_again(tmp_path):
    sheet = write_study(tmp_path, ["even"], 3).assign(age=[30, 40, 50])
    sheet.to_csv(tmp_path / "s.csv", index=False)
    project = Project(tmp_path).configure(samples="s.csv", mesh={"triangles": [60]})
    project.run("segment", "matrix", cores=1)
    names = PATTERN_FILES | {"stains": STAINS}
    files = {key: project.results / "all/mesh60" / name for key, name in names.items()}
    assert list(read_patterns(files).embryos["age"]) == [30, 40, 50]
    assert list(table(project.results / "embryos.tsv")["age"]) == [30, 40, 50]

    sheet.assign(age=[31, 40, 50]).to_csv(tmp_path / "s.csv", index=False)
    jobs = set(project.pending("segment", "matrix")) - {"segment", "matrix"}
    assert jobs == {"list_images", "gather_matrix", "draw_measuring"}
