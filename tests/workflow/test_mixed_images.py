import numpy as np
import pytest
from PIL import Image
from support import Project, synthetic_embryo, table

from embryomap.demo.files import photograph

MATRIX = "results/all/mesh311/matrix.tsv.gz"


def test_kinds_mix_only_under_one_measure(tmp_path):
    cutout = synthetic_embryo("head")
    Image.fromarray(cutout).convert("L").save(tmp_path / "grey.png")
    Image.fromarray(photograph(cutout, 40, 1.3)[0]).save(tmp_path / "raw.jpg")
    (tmp_path / "bad.jpg").write_text("not an image")
    (tmp_path / "s.tsv").write_text(
        "image\tgene\tflip\n"
        + "".join(f"{n}\tg\tnone\n" for n in ("grey.png", "raw.jpg", "bad.jpg"))
    )
    project = Project(tmp_path).configure(samples="s.tsv")
    output = project.run("segment", MATRIX, "--keep-going", succeeds=False)
    assert '1 colour embryo (such as "raw.jpg") and 1 grey' in output
    images = table(project.results / "images.tsv")
    assert list(images["status"]) == ["rejected", "ok", "ok"]
    assert abs(float(images["tilt"][2]) - 40) < 2

    project.configure(samples="s.tsv", imaging={"measure": "darkness"}).run(MATRIX)
    assert np.corrcoef(table(tmp_path / MATRIX).filter(regex=r"^t\d+$"))[0, 1] > 0.95


def test_a_run_without_a_usable_image_says_why(tmp_path):
    Image.new("RGB", (200, 100), "white").save(tmp_path / "blank.png")
    (tmp_path / "s.tsv").write_text("image\tgene\nblank.png\teve\n")
    output = Project(tmp_path).configure(samples="s.tsv").run("results/images.tsv", succeeds=False)
    assert 'No embryo can be used.\n  1 embryo like "blank.png": no embryo' in output


@pytest.mark.xdist_group("lab")
def test_three_channels_give_three_patterns_on_one_outline_and_one_scale(channels):
    assert (channels.results / "all/outlines.geojson").read_text().count("Polygon") == 2
    values = table(channels.folder / MATRIX).filter(regex=r"^t\d+$").to_numpy()
    peaks = table(channels.results / "all/mesh311/locations.tsv").iloc[values[:3].argmax(axis=1)]
    assert peaks["x"].iloc[0] < 0.15 < 0.8 < peaks["y"].iloc[1]
    assert peaks["x"].iloc[2] > 0.85
    assert np.allclose(values[:3], 8 * values[3:], atol=0.005)
