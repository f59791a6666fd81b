"""How well boundaries and shifts are read, on known shapes and on Petkova et al.'s profiles.

Each measurement takes a `Reader`, which turns source profiles into Traces. `as_given` and `noisy`
do so directly; one that paints them onto outlines and measures the images tests the whole path.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks
from scipy.special import expit

from embryomap import find_boundaries, read_matrix
from embryomap.arrays import Floats
from embryomap.patterns import Patterns, Profile, Traces
from embryomap.phenotypes.tables import Boundaries

# A reader takes rows and their profiles at PERCENT. Its traces keep the rows' `image` and `gene`.
Reader = Callable[[pd.DataFrame, Floats], Traces]
PERCENT = np.arange(0.25, 100, 0.5)
CONTROL = "wt"
EDGES = ["start", "peak", "end"]
HALF_WIDTH = np.sqrt(2 * np.log(2))


def as_given(rows: pd.DataFrame, values: Floats) -> Traces:
    return Traces.from_rows(
        rows.assign(length_um=500.0, height_um=np.nan), {"AP": Profile(PERCENT, values)}
    )


def noisy(noise: float = 0.03, every: int = 1, seed: int = 0) -> Reader:
    """Return a reader that adds gain, background and noise, and averages `every` steps into one.

    `noise` is a fraction of each profile's range.
    """

    def read(rows: pd.DataFrame, values: Floats) -> Traces:
        rng, count = np.random.default_rng(seed), len(values)
        span = (np.nanmax(values, axis=1) - np.nanmin(values, axis=1))[:, None]
        values = values + span * (
            rng.uniform(0, 1, (count, 1)) + rng.normal(0, noise, values.shape)
        )
        values = (values * rng.uniform(0.5, 2, (count, 1))).reshape(count, -1, every).mean(axis=2)
        profile = Profile(PERCENT.reshape(-1, every).mean(axis=1), values)
        return Traces.from_rows(as_given(rows, values).rows, {"AP": profile})

    return read


def named_rows(genes: object, conditions: list[str]) -> pd.DataFrame:
    images = [f"embryo{index}" for index in range(len(conditions))]
    rows = pd.DataFrame({"image": images, "gene": genes, "symbol": genes, "condition": conditions})
    return rows.assign(scene="", channel="")


def measure(
    traces: Traces,
    batches: dict[str, str] | None = None,
    listing: pd.DataFrame | None = None,
    **options: Any,
) -> Boundaries:
    patterns = Patterns.from_rows(
        traces.rows, ["all"], np.zeros((len(traces.rows), 1)), traces=traces, left_out=listing
    )
    if batches:
        patterns = patterns.assign(batch=batches)
    return find_boundaries(patterns, control=CONTROL, **options)


def domain(start: Floats, end: Floats, softness: float) -> Floats:
    return expit((PERCENT - start[:, None]) / softness) * expit((end[:, None] - PERCENT) / softness)


def bump(peak: Floats, sd: float) -> Floats:
    return np.exp(-0.5 * ((PERCENT - peak[:, None]) / sd) ** 2)


def known_shapes(read: Reader, count: int = 200) -> pd.DataFrame:
    """Return each measure's bias and SD on synthetic shapes, and how often it is found."""
    at = 47 + np.random.default_rng(1).uniform(-1, 1, count)
    flat = {"start": at - 15, "peak": at, "end": at + 15}
    shapes = {
        "sharp": (domain(at - 15, at + 15, 0.1), flat),
        "soft": (domain(at - 15, at + 15, 2), flat),
        "to a tip": (domain(at - 200, at, 2), {"end": at}),
        "gradient": (np.exp(-PERCENT / (at[:, None] - 27)), {"decay_length": at - 27}),
    }
    for name, sd in (("narrow", 1.5), ("bell", 6)):
        truth = {"start": at - HALF_WIDTH * sd, "peak": at, "end": at + HALF_WIDTH * sd}
        shapes[name] = bump(at, sd), truth
    records = []
    for name, (values, truth) in shapes.items():
        rows = named_rows(name, [CONTROL] * count)
        found = _first_stripe(measure(read(rows, values))).reindex(rows["image"])
        for key, true in truth.items():
            error = found[key] - true
            records.append((name, key, error.mean(), error.std(), error.notna().mean()))
    return pd.DataFrame(records, columns=["shape", "measure", "bias", "sd", "found"])


def simulated_shifts(
    read: Reader, genes: int, sizes: tuple[int, int], spreads: tuple[float, float], shift: float
) -> pd.DataFrame:
    """Return the measured shift of one edge in each synthetic gene.

    `sizes` and `spreads` hold the control's value, and then the mutant's.
    """
    conditions = ([CONTROL] * sizes[0] + ["mutant"] * sizes[1]) * genes
    rows = named_rows(np.repeat([f"gene{n}" for n in range(genes)], sum(sizes)), conditions)
    is_mutant, rng = rows["condition"].to_numpy() != CONTROL, np.random.default_rng(2)
    # The start stays put, so the correction has true nulls to count.
    start = rng.normal(30, 1, len(rows))
    end = rng.normal(60 + shift * is_mutant, np.where(is_mutant, spreads[1], spreads[0]))
    shifts = measure(read(rows, domain(start, end, 1))).shifts
    ends = shifts.query("axis == 'AP' and stripe == '1' and measure == 'end'")
    return ends.assign(covers=(ends["low"] <= shift) & (shift <= ends["high"]))


def petkova(data: Path, gene: str) -> tuple[pd.DataFrame, Floats]:
    table = pd.read_csv(data / "petkova2019/profiles.tsv.gz", sep="\t").query("gene == @gene")
    rows = named_rows(gene, table["genotype"].tolist()).assign(slide=table["batch"].to_numpy())
    return rows, table.iloc[:, -len(PERCENT) :].to_numpy(float)


def by_definition(profile: Floats) -> tuple[float, float, float]:
    """Return the tallest stripe's start, peak and end, after smoothing over one step.

    The start and the end lie half-way between the peak and the lowest value on their side.
    """
    x, y = PERCENT[np.isfinite(profile)], gaussian_filter1d(profile[np.isfinite(profile)], 1)
    top, edges = y.argmax(), []
    for xs, ys in ((x[top::-1], y[top::-1]), (x[top:], y[top:])):
        half = (ys[0] + ys.min()) / 2
        below = np.argmax(ys <= half)
        edges.append(np.interp(half, ys[[below, below - 1]], xs[[below, below - 1]]))
    return edges[0], x[top], edges[1]


def kruppel(read: Reader, data: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the errors of each embryo and of each shift, in the genotypes with two Kr edges."""
    rows, values = petkova(data, "Kr")
    keep = ~rows["condition"].isin(["bcd_tsl", "bcd_nos_tsl"]).to_numpy()
    rows, values = rows[keep].reset_index(drop=True), values[keep]
    truth = pd.DataFrame(map(by_definition, values), rows["image"], EDGES)
    result = measure(read(rows, values))
    means = truth.groupby(rows["condition"].to_numpy()).mean()
    shifts = result.shifts.query("axis == 'AP' and stripe == '1'")
    shifts = shifts.pivot(index="condition", columns="measure", values="shift")[EDGES]
    return _first_stripe(result)[EDGES] - truth, shifts - (means - means.loc[CONTROL]).drop(CONTROL)


def seven_stripes(read: Reader, data: Path) -> pd.Series:
    """Return whether all seven eve stripes are numbered, for each wild type that has seven.

    A stripe of the source profile counts if it stands out by a tenth of the range.
    """
    rows, values = petkova(data, "eve")
    keep = (rows["condition"] == CONTROL).to_numpy()
    rows, values = rows[keep].reset_index(drop=True), values[keep]
    smooth = [gaussian_filter1d(row[np.isfinite(row)], 1) for row in values]
    has_seven = [len(find_peaks(row, prominence=np.ptp(row) / 10)[0]) == 7 for row in smooth]
    found = measure(read(rows, values)).boundaries.query("axis == 'AP'")
    counts = found[found["stripe"].astype(int) <= 7].groupby("image").size()
    return counts.reindex(rows["image"][has_seven]) == 7


def wild_type_gap_genes(data: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the expected domains of the wild type's gap genes, and their precision."""
    patterns = read_matrix(data / "petkova2019/profiles.tsv.gz", positions="percent")
    rows = patterns.rows
    found = find_boundaries(
        patterns.where((rows["condition"] == CONTROL) & (rows["panel"] == "gap"))
    )
    expected = found.stripes.query("expected")
    return expected, found.precision.merge(expected[["gene", "stripe"]])


def false_changes(data: Path, studies: int = 40, size: int = 15) -> pd.Series:
    """Return how often a gene is said to lose or gain a domain between two draws of wild types.

    Pair-rule genes are drawn from the ages at which they have stripes.
    """
    patterns = read_matrix(data / "petkova2019/profiles.tsv.gz", positions="percent")
    embryos = patterns.embryos.query("condition == @CONTROL and 38 <= age_min <= 63")
    rng, changed = np.random.default_rng(0), []
    for _ in range(studies):
        drawn = [
            rng.choice(own.index, 2 * size, replace=False) for _, own in embryos.groupby("panel")
        ]
        sides = {name: [CONTROL, "other"][n % 2] for n, name in enumerate(np.concatenate(drawn))}
        study = patterns.where(patterns.rows["embryo_id"].isin(sides)).assign(condition=sides)
        stripes = find_boundaries(study, control=CONTROL).stripes
        changed.append((stripes["change"] != "").groupby(stripes["gene"]).any())
    return pd.DataFrame(changed).mean()


def report(read: Reader, data: Path, genes: int = 150) -> Iterator[str]:
    for row in known_shapes(read).itertuples():
        figures = f"bias {row.bias:+.2f}, sd {row.sd:.2f}, found in {row.found:.0%}"
        yield f"synthetic, {row.shape}, {row.measure}: {figures}"
    embryos, shifts = kruppel(read, data)
    for name in EDGES:
        yield (
            f"Kr {name}: {(embryos[name].abs() <= 0.5).mean():.1%} of {len(embryos)} within 0.5, "
            f"bias {embryos[name].mean():+.2f}; shifts within {shifts[name].abs().max():.2f}"
        )
    seven = seven_stripes(read, data)
    yield f"eve: all seven stripes in {seven.sum()} of {len(seven)}"
    for sizes, spreads, shift in (((15, 15), (1, 1), 2), ((20, 5), (1, 3), 0)):
        ends = simulated_shifts(read, genes, sizes, spreads, shift)
        found = (ends["fdr"] <= 0.05).mean()
        yield (
            f"synthetic, {sizes} embryos, spreads {spreads}, shift {shift}: covered in "
            f"{ends['covers'].mean():.1%}, found in {found:.1%} of {len(ends)}"
        )


def run(data: Path) -> Iterator[str]:
    readers = {"as given": as_given, "3% noise": noisy()}
    for name, read in readers.items():
        yield from (f"{name}: {line}" for line in report(read, data))
    domains, precision = wild_type_gap_genes(data)
    for row in domains.itertuples():
        yield f"wild-type {row.gene}, {row.domain}: matched in {row.n_showing} of {row.n_embryos}"
    for row in precision.itertuples():
        yield f"wild-type {row.gene}, {row.domain}, {row.measure}: sd {row.sd:.2f}"
    for gene, share in false_changes(data).items():
        yield f"{gene}: a false lost or extra domain in {share:.0%} of studies of wild types"


def _first_stripe(result: Boundaries) -> pd.DataFrame:
    return result.boundaries.query("axis == 'AP' and stripe in ['1', 'gradient']").set_index(
        "image"
    )
