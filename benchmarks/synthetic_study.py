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
"""Drawing takes longer than analysing, so a gene's further images are these with new noise."""


def write_study(folder: Path, images: int, genes: int, datasets: int) -> pd.DataFrame:
    """Write the images and anatomy.csv, and return a sheet in which genes and stages take turns."""
    (folder / "images").mkdir(parents=True)
    with ProcessPoolExecutor() as pool:
        draw = partial(_draw_gene, folder, images, genes, datasets)
        modules = list(pool.map(draw, range(genes), chunksize=50))
    rows = []
    for index in range(images):
        turn, gene = divmod(index, genes)
        rows.append((f"images/{index}.png", f"syn{gene}", BDGP_STAGES[turn % datasets], "lateral"))
    terms = [
        f"syn{g},,,{code},synthetic {m}\n" for g, m in enumerate(modules) for code in range(1, 7)
    ]
    (folder / "anatomy.csv").write_text("".join(terms))
    return pd.DataFrame(rows, columns=["image", "gene", "stage", "view"])


def _draw_gene(folder: Path, images: int, genes: int, datasets: int, gene: int) -> str:
    """Draw a module's pattern, shifted and with two patches added. Return the module's name."""
    rng = np.random.default_rng(gene)
    module = str(rng.choice(list(MODULES)))
    dx, dy, share = rng.normal(0, 0.03), rng.normal(0, 0.06), rng.uniform(0.2, 1)
    patches = rng.uniform((0.05, 0.1, 0.04, 0.1), (0.95, 0.9, 0.15, 0.4), (2, 4))

    def pattern(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        own = sum(band(x, cx, width) * band(y, cy, height) for cx, cy, width, height in patches)
        return np.asarray(share * MODULES[module](x - dx, y - dy) + (1.1 - share) * own)

    drawn = [render_embryo(pattern, rng) for _ in range(DISTINCT_REPLICATES)]
    for turn, index in enumerate(range(gene, images, genes)):
        pixels = drawn[turn // datasets % DISTINCT_REPLICATES].copy()
        # Identical pictures of a gene would count once, so one line of tissue gets new noise.
        middle = pixels[len(pixels) // 2]
        middle ^= rng.integers(2, size=middle.shape, dtype=np.uint8) * (middle < 250)
        Image.fromarray(pixels).save(folder / f"images/{index}.png", compress_level=1)
    return module
