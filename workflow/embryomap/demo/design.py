"""What the synthetic study holds: twelve planted modules, some lone genes, and a mutant."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.io.sheets.samples import complete

STAGE, VIEW = "4-6", "lateral"
GENES_PER_MODULE = 6
LONE_GENES = 8
REPLICATES = 2
CONTROL, MUTANT = "wild type", "synthetic mutant"

Pattern = Callable[[Floats, Floats], Floats]
"""Expression from 0 to 1, at fractions of egg length and height."""


def band(position: Floats, centre: float, half_width: float) -> Floats:
    return np.exp(-(((position - centre) / half_width) ** 4))


def stripes(x: Floats, first: float) -> Floats:
    return np.sum([band(x, first + 0.13 * index, 0.03) for index in range(4)], axis=0)


MODULES: dict[str, Pattern] = {
    "anterior": lambda x, y: band(x, 0.02, 0.12),
    "head": lambda x, y: band(x, 0.22, 0.06),
    "thorax": lambda x, y: band(x, 0.39, 0.07),
    "central": lambda x, y: band(x, 0.56, 0.07),
    "abdomen": lambda x, y: band(x, 0.74, 0.07),
    "posterior": lambda x, y: band(x, 0.98, 0.12),
    "even": lambda x, y: stripes(x, 0.32),
    "odd": lambda x, y: stripes(x, 0.385),
    "ventral": lambda x, y: band(y, 1, 0.24) * band(x, 0.5, 0.38),
    "dorsal": lambda x, y: band(y, 0, 0.24) * band(x, 0.55, 0.35),
    "lateral": lambda x, y: band(y, 0.6, 0.11) * band(x, 0.55, 0.33),
    "brain": lambda x, y: band(x, 0.17, 0.12) * band(y, 0.25, 0.17),
}


@dataclass(frozen=True)
class DemoGene:
    name: str
    module: str | None

    @property
    def images(self) -> list[str]:
        return [f"images/{self.name}_{replicate + 1}.png" for replicate in range(REPLICATES)]


GENES = [
    *(DemoGene(f"syn-{m}{n + 1}", m) for m in MODULES for n in range(GENES_PER_MODULE)),
    *(DemoGene(f"syn-lone{n + 1}", None) for n in range(LONE_GENES)),
]


@dataclass(frozen=True)
class Phenotype:
    """A gene that has further embryos in each condition, and what the mutant does to it."""

    gene: str
    embryos: int
    change: Callable[[Pattern, int], Pattern]
    """From the gene's pattern to that of the mutant embryo with this number."""

    def images(self, condition: str) -> list[str]:
        count = self.embryos - REPLICATES * (condition == CONTROL)
        tag = "wt" if condition == CONTROL else "mutant"
        return [f"images/{self.gene}_{tag}{n + 1}.png" for n in range(count)]


def _moved_forward(pattern: Pattern, _number: int) -> Pattern:
    return lambda x, y: pattern(x + 0.04, y)


def _a_quarter_lack_a_stripe(pattern: Pattern, number: int) -> Pattern:
    return pattern if number % 4 else lambda x, y: pattern(x, y) * (1 - band(x, 0.45, 0.06))


PHENOTYPES = [
    Phenotype("syn-central1", 8, _moved_forward),
    Phenotype("syn-even1", 12, _a_quarter_lack_a_stripe),
]


def demo_samples(folder: str) -> pd.DataFrame:
    """The rows are known before the images are drawn, so the demo needs no checkpoint."""
    rows = [(image, gene.name, CONTROL) for gene in GENES for image in gene.images]
    rows += [
        (image, phenotype.gene, condition)
        for phenotype in PHENOTYPES
        for condition in (CONTROL, MUTANT)
        for image in phenotype.images(condition)
    ]
    samples = pd.DataFrame(rows, columns=["image", "gene", "condition"])
    paths = f"{folder}/" + samples["image"]
    return complete(samples.assign(path=paths, stage=STAGE, view=VIEW, flip="none"))
