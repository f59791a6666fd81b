"""How the model of the experiment copes with ages, tubes and screens."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks
from scipy.special import expit

from benchmarks.conditions import aged
from benchmarks.simulated_embryos import ALONG, CONTROL, MUTANT, as_patterns, real_profiles
from embryomap import compare_conditions, find_boundaries
from embryomap.arrays import Floats
from embryomap.patterns import Patterns
from embryomap.phenotypes.experiment import Facts

STUDIES = 70
STRIPE_REACH = 1.5  # Within this many points of its peak, a stripe moves as a whole.


def with_stripe_moved(profile: Floats, stripe: int, points: float) -> Floats:
    """Move one of a real eve profile's stripes, counted from 0. The other peaks stay in place."""
    is_known = np.isfinite(profile)
    whole = np.interp(ALONG, ALONG[is_known], profile[is_known])
    peaks, found = find_peaks(gaussian_filter1d(whole, 1.5), prominence=0)
    seven = [0, *np.sort(ALONG[peaks[np.argsort(found["prominences"])[-7:]]]), 100]
    before, peak, after = seven[stripe : stripe + 3]
    moved = peak + points + STRIPE_REACH * np.array([-1, 1])
    shifts = np.interp(ALONG, [before, *moved, max(after, moved[1] + 1)], [0, points, points, 0])
    return np.where(is_known, np.interp(ALONG - shifts, ALONG, whole), np.nan)


def across_a_gap(
    real: dict[str, pd.DataFrame], seed: int, moved: float = 0, clock: tuple[str, ...] = ()
) -> Patterns:
    """Return 15 wild types aged 38 to 54 minutes against 15 others aged 46 to 62.

    Studies move each stripe in turn. With `clock` genes, the embryos have no stated age.
    """
    rng, ages = np.random.default_rng(seed), real["eve"].index.to_numpy()
    young = rng.choice(np.flatnonzero((ages >= 38) & (ages <= 54)), 15, replace=False)
    others = np.setdiff1d(np.flatnonzero((ages >= 46) & (ages <= 62)), young)
    chosen = np.append(young, rng.choice(others, 15, replace=False))
    genes = ["eve", *clock]
    values = np.vstack([real[gene].to_numpy(float)[chosen] for gene in genes])
    if moved:
        values[15:30] = [with_stripe_moved(one, seed % 7, moved) for one in values[15:30]]
    embryos = pd.DataFrame(
        {"image": chosen.astype(str), "condition": [CONTROL] * 15 + [MUTANT] * 15}
    )
    if not clock:
        embryos["age"] = ages[chosen]
    return as_patterns(pd.concat([embryos.assign(gene=gene) for gene in genes]), values)


def shifted(patterns: Patterns, clock: tuple[str, ...] = ()) -> pd.DataFrame:
    return find_boundaries(patterns, clock_genes=clock).shifts.query("fdr <= 0.05")


def finds_stripe(real: dict[str, pd.DataFrame], seed: int, clock: tuple[str, ...] = ()) -> bool:
    found = shifted(across_a_gap(real, seed, 2, clock), clock)
    own = found[(found["stripe"] == str(seed % 7 + 1)) & (found["measure"] != "width")]
    return bool((own["shift"] > 0).any())


def false_levels(studies: int, tube_effect: float = 0.1) -> float:
    """Return the share of unchanged levels with p <= 0.01, in three batches of ten a side."""
    rng, blank = np.random.default_rng(0), np.full(60, "")
    facts = Facts(
        np.tile(np.repeat(["a", "b"], 10), 3), np.repeat(list("xyz"), 20), blank, blank, {}
    )
    logs = np.repeat(rng.normal(0, tube_effect, (6, studies)), 10, axis=0)
    logs += rng.normal(0, 0.15, logs.shape)
    model = facts.brightness_model([facts.are("a"), facts.are("b")])
    return float((model.contrast(logs).p() <= 0.01).mean())


def domains(rows: pd.DataFrame, start: Floats, end: Floats, seed: int = 0) -> Patterns:
    """Return synthetic profiles of one domain, whose edges scatter by half a point."""
    rng = np.random.default_rng(seed)
    start, end = (edge + rng.normal(0, 0.5, len(rows)) for edge in (start, end))
    values = expit(ALONG - start[:, None]) * expit(end[:, None] - ALONG)
    values = values * rng.lognormal(0, 0.05, (len(rows), 1)) + rng.normal(0.1, 0.01, values.shape)
    return as_patterns(rows.assign(gene="Kr"), values)


def screen(conditions: int, hits: int, seed: int = 0) -> Patterns:
    """Return 30 controls and 8 embryos of each condition. The first `hits` end 3 points later."""
    names = [CONTROL] * 30 + [f"line{n:03}" for n in range(conditions) for _ in range(8)]
    is_hit = np.array([name != CONTROL and int(name[4:]) < hits for name in names])
    rows = pd.DataFrame({"condition": names})
    return domains(rows, np.full(len(rows), 40.0), 60.0 + 3 * is_hit, seed)


def age_lines(data: Path, studies: int) -> Iterator[str]:
    real = {gene: aged(rows, 38, 62) for gene, rows in real_profiles(data).items()}
    for name, clock in (("stated ages", ()), ("run and prd as the clock", ("run", "prd"))):
        false = sum(
            len(shifted(across_a_gap(real, n, 0, clock), clock)) > 0 for n in range(studies)
        )
        found = np.array([finds_stripe(real, n, clock) for n in range(studies)])
        yield (
            f"8 minutes apart, {name}: a false shift in {false} of {studies} studies, and a stripe "
            f"moved by 2 points found in {found.sum()} (stripe 7 in {found[6::7].sum()} of "
            f"{len(found[6::7])})"
        )


def run(data: Path) -> Iterator[str]:
    yield from age_lines(data, STUDIES)
    yield f"three batches, tube effect 10%: {false_levels(10_000):.1%} of levels differ at 1%"
    started = time.process_time()
    overview = compare_conditions(screen(200, 10)).overview
    hits = overview["condition"][overview["hit"]]
    true = (hits < "line010").sum()
    yield (
        f"screen of 200 with 10 that are changed: {true} true and {len(hits) - true} false hits, "
        f"in {time.process_time() - started:.0f} core-seconds"
    )
