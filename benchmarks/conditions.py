"""How often conditions differ where they should not, and where they should.

`differing` and `named` take any Patterns, such as those of a run on painted images.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from benchmarks.simulated_embryos import (
    CONTROL,
    MUTANT,
    SHAPES,
    Group,
    Shape,
    as_patterns,
    real_profiles,
    simulate,
    stripes,
    without_stripes,
)
from embryomap import compare_conditions
from embryomap.patterns import Patterns

GENES = 30
STUDIES = 50
PERMUTATIONS = 1000  # A fifth of the default, which still resolves a p of 0.01.
EVE_TROUGHS = (39.0, 46.5, 53.0, 59.0, 65.0, 71.5)  # In the real profiles, in percent of length.
# The range of ages, how much of the stripes is left, and whether the ages are stated.
PENETRANCE_CASES = [
    ((30, 63), 0, True),
    ((30, 63), 1, True),
    ((30, 63), 0, False),
    ((40, 60), 0, False),
]


@dataclass(frozen=True)
class Case:
    controls: list[Group]
    mutants: list[Group]
    shapes: list[str] = field(default_factory=lambda: list(SHAPES))

    def patterns(self, genes: int, seed: int = 0) -> Patterns:
        return simulate(self.controls, self.mutants, [SHAPES[s] for s in self.shapes], genes, seed)


def with_patch(shape: Shape) -> Shape:
    return lambda x, y: (
        shape(x, y) + 0.6 * np.exp(-0.5 * (((x - 88) / 4) ** 2 + ((y - 25) / 12) ** 2))
    )


def _unstated(groups: list[Group]) -> list[Group]:
    return [replace(group, batch="") for group in groups]


def _lacking(count: int, *numbers: int) -> Group:
    return Group(count, lambda _: lambda x, y: stripes(x, y, numbers))


_DARK = Group(9, gain=1.8, background=0.25, saturation=0.15, batch="dark")
_LIGHT = Group(9, batch="light")
_BATCHED = [_LIGHT, replace(_DARK, count=1)], [_DARK, replace(_LIGHT, count=1)]
_CLEAN = Group(20, jitter=0.02, local_jitter=0, noise=0.001, gain_spread=0.01)
_SCATTERED = Group(5, jitter=3, local_jitter=1)
UNCHANGED = {
    "paler slide": Case([Group(15)], [Group(15, gain=0.35)]),
    "added background": Case([Group(15)], [Group(15, background=0.7)]),
    "darker batch": Case(*_BATCHED),
    "darker batch, not stated": Case(_unstated(_BATCHED[0]), _unstated(_BATCHED[1])),
    "5 noisier mutants": Case([Group(20)], [Group(5, noise=0.15)]),
    "20 noisier mutants": Case([Group(5)], [Group(20, noise=0.15)]),
    "5 scattered mutants": Case([Group(20)], [_SCATTERED]),
    "20 scattered mutants": Case([Group(5)], [replace(_SCATTERED, count=20)]),
    "another taper": Case([Group(15, jitter=0.5)], [Group(15, jitter=0.5, shift=0.2, rim=0.4)]),
    "another taper, no noise": Case([_CLEAN], [replace(_CLEAN, shift=0.3, rim=0.4)]),
    "5 of 20 lack two stripes": Case([Group(20)], [Group(15), _lacking(5, 3, 4)], ["stripes"]),
    "16 of 40 lack two stripes": Case([Group(40)], [Group(24), _lacking(16, 3, 4)], ["stripes"]),
}
CHANGED = {
    "shift of 2": Case([Group(15)], [Group(15, shift=2)], ["stripes", "boundary", "domain"]),
    "lost stripe": Case([Group(15)], [_lacking(15, 4)], ["stripes"]),
    "lost stripe, 5 a side": Case([Group(5)], [_lacking(5, 4)], ["stripes"]),
    "ectopic patch": Case([Group(15)], [Group(15, with_patch)]),
    "unstained mutant": Case([Group(15)], [Group(15, gain=0)]),
    "unstained mutant, 5 a side": Case([Group(5)], [Group(5, gain=0)]),
    "unstained control": Case([Group(15, gain=0)], [Group(15)]),
}


def differing(patterns: Patterns) -> float:
    """Return the fraction of the genes that differ. All of them must be testable."""
    summary = compare_conditions(patterns, permutations=PERMUTATIONS).summary
    assert summary["tested"].all()
    return float(summary["differs"].mean())


def named(patterns: Patterns, truly_abnormal: set[str]) -> pd.DataFrame:
    """Return, for each gene, the abnormal embryos `missed`, the `false` calls, and `differs`."""
    found = compare_conditions(patterns, permutations=PERMUTATIONS)
    embryos = found.embryos[found.embryos["condition"] != patterns.control]
    truth, called = embryos["image"].isin(truly_abnormal), embryos["abnormal"]
    errors = pd.DataFrame({"missed": truth & ~called, "false": ~truth & called})
    return errors.groupby(embryos["gene"]).sum().join(found.summary.set_index("gene")["differs"])


def aged(profiles: pd.DataFrame, youngest: float, oldest: float) -> pd.DataFrame:
    return profiles[(profiles.index >= youngest) & (profiles.index <= oldest)]


def real_penetrance(
    eve: pd.DataFrame, studies: int, left: float = 0, seed: int = 0, with_ages: bool = True
) -> pd.DataFrame:
    """Score studies of 20 real wild types against 20 others, 5 of which lose two stripes."""
    rng, profiles, ages = np.random.default_rng(seed), [], []
    for study in range(studies):
        chosen = eve.iloc[rng.permutation(len(eve))[:40]]
        drawn = chosen.to_numpy(float)
        ages += list(chosen.index)
        first, last = EVE_TROUGHS[study % 4], EVE_TROUGHS[study % 4 + 2]
        profiles += [*drawn[:35], *(without_stripes(one, first, last, left) for one in drawn[35:])]
    rows = [(f"g{n:03}", c) for n in range(studies) for c in [CONTROL] * 20 + [MUTANT] * 20]
    table = pd.DataFrame(rows, columns=["gene", "condition"])
    patterns = as_patterns(table.assign(age=ages) if with_ages else table, np.array(profiles))
    return named(patterns, {str(n) for n in range(len(rows)) if n % 40 >= 35})


def real_unchanged(
    real: Mapping[str, pd.DataFrame], sizes: tuple[int, int], genes: int, seed: int = 0
) -> Patterns:
    """Return studies with real wild types on both sides.

    Those called mutant are made paler and noisier, and get more background.
    """
    rng, profiles, pools = np.random.default_rng(seed), [], list(real.values())
    for gene in range(genes):
        drawn = rng.permutation(pools[gene % len(pools)].to_numpy(float))[: sum(sizes)]
        height = np.nanmax(np.median(drawn[:, 20:-20], axis=0))
        noise = gaussian_filter1d(rng.normal(size=(sizes[1], drawn.shape[1])), 3)
        pale = 0.5 * drawn[sizes[0] :] + height * (0.2 + 0.03 * noise / noise.std())
        profiles += [*drawn[: sizes[0]], *pale]
    conditions = [CONTROL] * sizes[0] + [MUTANT] * sizes[1]
    rows = [(f"g{n:03}", condition) for n in range(genes) for condition in conditions]
    return as_patterns(pd.DataFrame(rows, columns=["gene", "condition"]), np.array(profiles))


def run(data: Path) -> Iterator[str]:
    for kind, cases in (("unchanged", UNCHANGED), ("changed", CHANGED)):
        for name, case in cases.items():
            yield f"{kind}, {name}: {differing(case.patterns(GENES)):.1%} of {GENES} genes differ"
    real = real_profiles(data)
    for sizes in ((15, 15), (20, 5), (5, 20)):
        share = differing(real_unchanged(real, sizes, GENES))
        yield f"unchanged, real profiles, {sizes[1]} paler against {sizes[0]}: {share:.1%} differ"
    for (youngest, oldest), left, with_ages in PENETRANCE_CASES:
        found = real_penetrance(
            aged(real["eve"], youngest, oldest), STUDIES, left, with_ages=with_ages
        )
        right = (found["missed"] == 0) & (found["false"] <= 1)
        yield (
            f"5 of 20 lack two eve stripes, down to the {'troughs' if left else 'background'}, "
            f"{youngest} to {oldest} min, {'stated' if with_ages else 'not stated'}: all named "
            f"with at most one false call in {right.mean():.0%} of studies; "
            f"{found['missed'].mean():.2f} missed, {found['false'].mean():.2f} false, "
            f"{found['differs'].mean():.0%} differ"
        )
