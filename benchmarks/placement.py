"""One image of each multi-image gene of wu2016, placed against the rest."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import wu2016
from embryomap.compare.likeness import Collection

DRAWS = 5


def run(data: Path) -> Iterator[str]:
    given = wu2016(data)
    values, gene = given.values, pd.factorize(given.samples["gene"])[0]
    several = np.flatnonzero(np.bincount(gene) > 1)
    shares = []
    for rng in np.random.default_rng(0).spawn(DRAWS):
        held = np.array([rng.choice(np.flatnonzero(gene == g)) for g in several])
        rest = np.setdiff1d(np.arange(len(gene)), held)
        means = pd.DataFrame(values[rest]).groupby(gene[rest]).mean().to_numpy()
        to_images = pd.DataFrame(np.asarray(np.corrcoef(values))[np.ix_(rest, held)])
        scores = {
            "ours": Collection.of(values[rest], gene[rest]).likeness(values[held]),
            "correlation with a gene's mean": np.corrcoef(values[held], means)[
                : len(held), len(held) :
            ],
            "with its closest image": to_images.groupby(gene[rest]).max().to_numpy().T,
        }
        own = np.arange(len(held)), several
        shares.append(
            {name: np.mean((s > s[own][:, None]).sum(axis=1) < 10) for name, s in scores.items()}
        )
    listing = ", ".join(
        f"{name} {share:.1%}" for name, share in pd.DataFrame(shares).mean().items()
    )
    yield f"own gene in the top 10 of {gene.max() + 1}, for {len(several)} genes: {listing}"
