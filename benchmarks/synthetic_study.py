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

MUTANT_SHIFT = 0.04  # Of egg length, in every second gene.


def write_study(
    folder: Path, images: int, genes: int, datasets: int, mutated: int = 0
) -> dict[str, object]:
    """Write a study in which genes and stages take turns, and return its config.

    Every second image of the first `mutated` genes is of a mutant.
    """
    turns, numbers = np.divmod(np.arange(images), genes)
    sheet = pd.DataFrame({
        "image": [f"{folder}/{index}.png" for index in range(images)],
        "gene": [f"syn{number}" for number in numbers],
        "stage": np.roll(BDGP_STAGES, -1)[turns % datasets],
        "view": "lateral",
        "condition": np.where((numbers < mutated) & (turns // datasets % 2 == 1), "mut", "wt"),
    })  # fmt: skip
    with ProcessPoolExecutor() as pool:
        of_genes = (rows for _, rows in sheet.groupby(numbers))
        modules = list(pool.map(partial(_draw_gene, datasets), range(genes), of_genes))
    terms = [
        f"syn{g},,,{code},synthetic {m}\n" for g, m in enumerate(modules) for code in range(1, 7)
    ]
    (folder / "anatomy.csv").write_text("".join(terms))
    sheet.drop(columns=[] if mutated else "condition").to_csv(folder / "sheet.csv", index=False)
    config = {"samples": folder / "sheet.csv", "annotations": {"anatomy": folder / "anatomy.csv"}}
    return {**config, "control": "wt" if mutated else None}


def _draw_gene(datasets: int, gene: int, rows: pd.DataFrame) -> str:
    """Draw a module's pattern, shifted and with two patches added. Return the module's name."""
    rng = np.random.default_rng(gene)
    module = str(rng.choice(list(MODULES)))
    dx, dy, share = rng.normal(0, 0.03), rng.normal(0, 0.06), rng.uniform(0.2, 1)
    patches = rng.uniform((0.05, 0.1, 0.04, 0.1), (0.95, 0.9, 0.15, 0.4), (2, 4))

    def pattern(x: np.ndarray, y: np.ndarray, shift: float) -> np.ndarray:
        x = x - shift
        own = sum(band(x, cx, width) * band(y, cy, height) for cx, cy, width, height in patches)
        return np.asarray(share * MODULES[module](x - dx, y - dy) + (1.1 - share) * own)

    for turn, (path, condition) in enumerate(rows[["image", "condition"]].to_numpy()):
        # Drawing takes longer than analysing, so the datasets share an embryo, with new noise.
        if turn % datasets == 0:
            shift = MUTANT_SHIFT if condition == "mut" and gene % 2 else 0
            pixels = render_embryo(partial(pattern, shift=shift), rng)
        middle = pixels[len(pixels) // 2]
        middle ^= rng.integers(2, size=middle.shape, dtype=np.uint8) * (middle < 250)
        Image.fromarray(pixels).save(path, compress_level=1)
    return module
