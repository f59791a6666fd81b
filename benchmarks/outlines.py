"""How accurate the outlines and the matrix rows of raw photographs are."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.common import elastic_mesh, matrix_row
from embryomap.demo.files import photograph
from embryomap.imaging.embryo import Embryo
from embryomap.measure.outlining import outline_file
from embryomap.mesh.sampling import fill_polygon

PATTERNED = 0.05
"""The standard deviation of a row from which an embryo counts as patterned."""


def run(data: Path) -> Iterator[str]:
    found = {path.stem: outline_file(str(path)) for path in data.glob("bdgp-photos/*.*")}
    embryos = {name: embryo for name, embryo in found.items() if isinstance(embryo, Embryo)}
    mask = np.asarray(Image.open(data / "bdgp-photos/masks/touching1.png").convert("L")) < 128
    inside = fill_polygon(embryos["touching1"].outline, *mask.shape)
    overlap = np.sum(inside & mask) / np.sum(inside | mask)
    yield f"{len(embryos)} of {len(found)} photographs accepted; touching1's IoU is {overlap:.3f}"

    labels = pd.read_csv(data / "bdgp-thumbnails/labels.tsv", sep="\t")
    for shows, images in labels.groupby("shows")["image"]:
        accepted = sum(
            isinstance(outline_file(f"{data}/bdgp-thumbnails/{i}"), Embryo) for i in images
        )
        yield f"thumbnails of {shows}: {accepted} of {len(images)} accepted"

    mesh, rng, correlations = elastic_mesh(311), np.random.default_rng(0), []
    with TemporaryDirectory() as folder:
        for path in sorted(data.glob("flyexpress-colour/images/*")):
            if (original := matrix_row(path, mesh)).std() > PATTERNED:
                pixels, _ = photograph(
                    np.asarray(Image.open(path)), rng.uniform(-60, 60), rng.uniform(0.7, 1.6)
                )
                Image.fromarray(pixels).save(raw := Path(folder, "raw.jpg"))
                correlations.append(np.corrcoef(original, matrix_row(raw, mesh))[0, 1])
    yield (
        f"{len(correlations)} patterned embryos, photographed synthetically: rows correlate at "
        f"least {min(correlations):.3f}, median {np.median(correlations):.3f}"
    )
