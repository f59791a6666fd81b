"""What the synthetic study holds: twelve planted modules, some lone genes, and a mutant.

The run should find these again. Nothing is drawn here, so the Snakefile can list the study's rows
before its images exist.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.io.sheets.samples import complete

STAGE = "4-6"
VIEW = "lateral"
CONTROL = "wild type"
MUTANT = "synthetic mutant"
GENES_PER_MODULE = 6
LONE_GENES = 8  # These belong to no module.
EMBRYOS_PER_GENE = 2

# A pattern gives the expression, from 0 to 1, at positions (x, y). x is the fraction of egg length
# from the anterior pole, and y the fraction of egg height from the dorsal side.
Pattern = Callable[[Floats, Floats], Floats]


def band(position: Floats, centre: float, half_width: float) -> Floats:
    """Return a plateau with soft edges, which is 1 at its centre and 1/e a half width away."""
    return np.exp(-(((position - centre) / half_width) ** 4))


def stripes(x: Floats, first: float) -> Floats:
    """Return four evenly spaced stripes, as of a pair-rule gene, the first centred at `first`."""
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
    """A synthetic gene, and the module whose pattern it shares. A lone gene has no module."""

    name: str
    module: str | None

    @property
    def images(self) -> list[str]:
        return [f"images/{self.name}_{n + 1}.png" for n in range(EMBRYOS_PER_GENE)]


GENES = [
    DemoGene(f"syn-{module}{n + 1}", module) for module in MODULES for n in range(GENES_PER_MODULE)
]
GENES += [DemoGene(f"syn-lone{n + 1}", None) for n in range(LONE_GENES)]


@dataclass(frozen=True)
class Phenotype:
    """A gene that is also stained in the mutant, and what the mutant does to its pattern."""

    gene: str
    embryos: int  # In each of the two conditions.
    # Given the usual pattern and a mutant embryo's number, this returns that embryo's pattern.
    change: Callable[[Pattern, int], Pattern]

    def images(self, condition: str) -> list[str]:
        """Return the images of this condition, beyond the controls that every gene has."""
        if condition == CONTROL:
            count = self.embryos - EMBRYOS_PER_GENE
            return [f"images/{self.gene}_wt{n + 1}.png" for n in range(count)]
        return [f"images/{self.gene}_mutant{n + 1}.png" for n in range(self.embryos)]


def _shift_to_anterior(pattern: Pattern, _embryo: int) -> Pattern:
    return lambda x, y: pattern(x + 0.04, y)


def _lose_second_stripe_in_every_fourth(pattern: Pattern, embryo: int) -> Pattern:
    """Change a quarter of the embryos, as a recessive mutation does in a cross of carriers."""
    if embryo % 4 != 0:
        return pattern
    return lambda x, y: pattern(x, y) * (1 - band(x, 0.45, 0.06))


PHENOTYPES = [
    Phenotype("syn-central1", embryos=8, change=_shift_to_anterior),
    Phenotype("syn-even1", embryos=12, change=_lose_second_stripe_in_every_fourth),
]


def demo_samples(folder: str) -> pd.DataFrame:
    """Return the study's rows, as if read from a sample sheet in `folder`."""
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
