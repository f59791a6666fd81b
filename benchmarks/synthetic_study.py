"""A synthetic study of any size, with synthetic annotations."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from embryomap.demo.design import MODULES, band
from embryomap.demo.files import render_embryo
from embryomap.io.sheets.labels import BDGP_STAGES

DISTINCT_REPLICATES = 3
"""Drawing takes longer than analysing, so a gene's further images are links to these."""


def write_study(folder: Path, images: int, genes: int, datasets: int) -> pd.DataFrame:
    """Write the images and anatomy.csv, and return a sheet in which genes and stages take turns."""
    (folder / "images").mkdir(parents=True)
    with ProcessPoolExecutor() as pool:
        modules = list(pool.map(partial(_draw_gene, folder), range(genes), chunksize=50))
    rows = []
    for index in range(images):
        turn, gene = divmod(index, genes)
        replicate, stage = divmod(turn, datasets)
        image = f"images/{index}.png"
        (folder / image).hardlink_to(
            folder / f"images/g{gene}_{replicate % DISTINCT_REPLICATES}.png"
        )
        rows.append((image, f"syn{gene}", BDGP_STAGES[stage], "lateral"))
    terms = [
        f"syn{g},,,{code},synthetic {m}\n" for g, m in enumerate(modules) for code in range(1, 7)
    ]
    (folder / "anatomy.csv").write_text("".join(terms))
    return pd.DataFrame(rows, columns=["image", "gene", "stage", "view"])


def _draw_gene(folder: Path, gene: int) -> str:
    """Draw a module's pattern, shifted and with two patches added. Return the module's name."""
    rng = np.random.default_rng(gene)
    module = str(rng.choice(list(MODULES)))
    dx, dy, share = rng.normal(0, 0.03), rng.normal(0, 0.06), rng.uniform(0.2, 1)
    patches = rng.uniform((0.05, 0.1, 0.04, 0.1), (0.95, 0.9, 0.15, 0.4), (2, 4))

    def pattern(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        own = sum(band(x, cx, width) * band(y, cy, height) for cx, cy, width, height in patches)
        return np.asarray(share * MODULES[module](x - dx, y - dy) + (1.1 - share) * own)

    for replicate in range(DISTINCT_REPLICATES):
        Image.fromarray(render_embryo(pattern, rng)).save(
            folder / f"images/g{gene}_{replicate}.png", compress_level=1
        )
    return module
