"""Synthetic profiles and maps that vary as embryos do, from known shapes or real profiles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.special import expit

from embryomap.arrays import Floats
from embryomap.mesh.cells import given_cells
from embryomap.patterns import Patterns, Profile, Traces

ALONG, DOWN = np.arange(0.25, 100, 0.5), np.arange(2.5, 100, 5)
CONTROL, MUTANT = "wt", "mutant"
# A shape is a function of percent along and percent down, with a height of about 1.
Shape = Callable[[Floats, Floats], Floats]


def stripes(x: Floats, y: Floats, without: tuple[int, ...] = ()) -> Floats:
    centres = [c for n, c in enumerate((32, 41, 49, 56, 63, 70, 79), 1) if n not in without]
    return np.sum([np.exp(-0.5 * ((x - c) / 1.5) ** 2) for c in centres], axis=0) + 0 * y


SHAPES: dict[str, Shape] = {
    "stripes": stripes,
    "boundary": lambda x, y: expit((47 - x) / 1.5) + 0 * y,
    "domain": lambda x, y: np.exp(-0.5 * ((x - 52) / 5.5) ** 2) + 0 * y,
    "ventral": lambda x, y: expit((y - 72) / 3) * expit((x - 12) / 2) * expit((88 - x) / 2),
    "gradient": lambda x, y: np.exp(-x / 20) + 0 * y,
}


@dataclass(frozen=True)
class Group:
    """Embryos that were treated alike. Distances are in percent of egg length."""

    count: int
    change: Callable[[Shape], Shape] = lambda shape: shape
    shift: float = 0
    jitter: float = 1
    local_jitter: float = 0.3
    gain: float = 1
    background: float = 0.1
    noise: float = 0.05
    saturation: float = 0
    rim: float = 0
    gain_spread: float = 0.2
    batch: str = ""


def draw_maps(shape: Shape, group: Group, rng: np.random.Generator) -> Floats:
    """Return (embryos, down, along) maps. Their noise is smooth, and does not grow with signal."""
    n = group.count
    bends = gaussian_filter1d(rng.normal(size=(n, 1, len(ALONG))), 12, mode="wrap")
    x = ALONG - group.shift - group.jitter * rng.normal(size=(n, 1, 1))
    x = x - group.local_jitter * bends / bends.std()
    y = DOWN[:, None] - 2.5 * group.jitter * rng.normal(size=(n, 1, 1))
    gain = group.gain * rng.lognormal(0, group.gain_spread, (n, 1, 1))
    signal = gain * group.change(shape)(x, y)
    signal = signal / (1 + group.saturation * signal)
    noise = gaussian_filter(rng.normal(size=signal.shape), (0, 2, 4), mode="wrap")
    background = group.background * rng.lognormal(0, group.gain_spread, (n, 1, 1))
    radius = np.hypot(ALONG / 50 - 1, (DOWN[:, None] / 50 - 1) * np.sqrt(1 - (ALONG / 50 - 1) ** 2))
    is_rim = (radius > 0.96) | (np.abs(DOWN[:, None] - 50) > 45)
    maps = (signal + background) * (1 - group.rim * is_rim)
    return np.asarray(maps + group.noise * noise / noise.std(), np.float32)


def as_patterns(rows: pd.DataFrame, values: Floats) -> Patterns:
    """Return Patterns that hold these maps or AP profiles.

    `rows` has a gene and a condition, and may have a batch, a dye or an image.
    """
    rows = rows.reset_index(drop=True)
    named = {"image": rows.index.astype(str), "symbol": rows["gene"], "unsure_of": ""}
    rows = rows.assign(**{k: v for k, v in named.items() if k not in rows}, scene="", channel="")
    maps = values if values.ndim == 3 else None
    along = values if maps is None else maps[:, 8:12].mean(axis=1)
    if maps is None:
        x, y = ALONG[10:-10:2], np.array([50.0])
        located = pd.DataFrame(along).interpolate(axis=1, limit_direction="both").to_numpy()
        located = located[:, 10:-10:2]
    else:
        x, y = ALONG[12:-8:8], DOWN[2::4]
        located = maps[:, 2::4, 12:-8:8].reshape(len(maps), -1)
    positions = np.array([(a, b) for b in y for a in x]) / 100
    names = [f"p{n}" for n in range(len(positions))]
    traces = Traces.from_rows(rows, {"AP": Profile(ALONG, along)}, maps)
    return Patterns.from_rows(
        rows, names, located, given_cells(names, positions), CONTROL, traces=traces
    )


def simulate(
    controls: list[Group], mutants: list[Group], shapes: list[Shape], genes: int, seed: int = 0
) -> Patterns:
    """Return a study with these groups for every gene. The genes take the shapes in turn."""
    rng, rows, maps = np.random.default_rng(seed), [], []
    for gene in range(genes):
        for condition, groups in ((CONTROL, controls), (MUTANT, mutants)):
            for group in groups:
                maps.append(draw_maps(shapes[gene % len(shapes)], group, rng))
                rows += [(f"g{gene:03}", condition, group.batch)] * group.count
    return as_patterns(pd.DataFrame(rows, columns=["gene", "condition", "batch"]), np.vstack(maps))


def real_profiles(data: Path) -> Mapping[str, pd.DataFrame]:
    """Return each gene's wild types from one batch of Petkova et al., by age in minutes."""
    table = pd.read_csv(data / "petkova2019/profiles.tsv.gz", sep="\t")
    table = table[table["batch"].isin(["wt", "wt_time_series"])].set_index("age_min")
    return {str(gene): rows.iloc[:, 5:] for gene, rows in table.groupby("gene")}


def without_stripes(profile: Floats, first: float, last: float, left: float = 1) -> Floats:
    """Flatten a profile from `first` to `last` percent.

    It falls to its troughs if `left` is 1, and to the background if it is 0.
    """
    inside = expit((ALONG - first) / 0.5) * expit((last - ALONG) / 0.5)
    trough = np.nanmin(profile[np.abs(ALONG - (first + last) / 2) < (last - first) / 2 + 1])
    trough = left * trough + (1 - left) * np.nanmedian(profile[ALONG < 25])
    return np.asarray(profile + inside * (trough - profile))
