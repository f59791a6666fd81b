"""Decide which stripe is which, between embryos and between conditions.

One model answers that. A pattern is a known one that has slid and stretched as a whole. Each known
stripe is lost or else keeps its edges roughly, stripes keep their order, and new ones may appear
anywhere. Summing over every slide, stretch and pairing gives the chance that two stripes are the
same one, as in the probabilistic alignment of two sequences (Durbin et al. 1998, chapter 4).

Embryos are matched with their condition's consensus, and each consensus with the control's.
Positions are in percent.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

import numpy as np

from embryomap.arrays import Floats
from embryomap.phenotypes.stripes import Stripe

SURE = 0.9  # Two stripes are taken for the same one at this chance.
LIKELY = 0.5
MIN_OVERLAP = 0.4  # Unmatched stripes are pooled if they share this much of their joint extent.
STEADY_SHARE = 0.9  # A shallow dip or a minor stripe counts if this share of the embryos show it.
MINOR_HEIGHT = 0.15  # As a share of the embryo's tallest stripe.
MIN_PROPORTION = 0.25  # With less of its usual height, a stripe is a trace, and gets no shift.
DIM_PROPORTIONS = (0.5, 2.0)  # In a dim pattern, its relative height must stay within these.
DRAFT_EMBRYOS = 60
PAIRS_AT_ONCE = 48  # Of a reading and a known stripe. So many stay in the processor's cache.

Readings = Sequence[Stripe]  # All that `find_stripes` offers for one embryo.
Group = list[Stripe]  # The same stripe, in each of the embryos that show it.
Matches = dict[int, Stripe]  # For the index of a known stripe, the reading that is that stripe.


class Scatter(NamedTuple):
    """How far one stripe strays from its known self, as standard deviations."""

    move: float  # Its middle moves by this many points,
    move_per_width: float  # and by this share of its width.
    narrowing: float  # These two are in the logarithm of its width.
    widening: float


STILL = Scatter(move=0.6, move_per_width=0.05, narrowing=0.2, widening=0.2)
MOVED = Scatter(move=3.0, move_per_width=0.2, narrowing=0.25, widening=0.25)
# A domain that covers the known one's place is more surely the same than a small one within it.
RESIZED = Scatter(move=1.0, move_per_width=0.15, narrowing=0.35, widening=0.7)
SCATTERS = (STILL, MOVED, RESIZED)


class Change(NamedTuple):
    """One way in which a whole pattern may differ from the known one."""

    prior: float
    lost: float  # The chance that a known stripe is missing.
    gained: float  # The expected number of new stripes.
    scatters: tuple[float, float, float]  # The chance of each of SCATTERS, for a stripe that stays.


KEPT = Change(prior=0.4, lost=0.02, gained=0.1, scatters=(1, 0, 0))
PARTLY_KEPT = Change(prior=0.1, lost=0.4, gained=0.5, scatters=(1, 0, 0))
DEFORMED = Change(prior=0.4, lost=0.15, gained=0.2, scatters=(0.2, 0.4, 0.4))
ELABORATED = Change(prior=0.05, lost=0.2, gained=3.0, scatters=(1, 0, 0))
CHANGES = (KEPT, PARTLY_KEPT, DEFORMED, ELABORATED)
UNRELATED_PRIOR = 0.05  # The remaining way: no stripe is a known one.
UNRELATED_STRIPES = 3.0  # The expected number of stripes in such a pattern.
# A new stripe lies anywhere along 100 points, and its width is anywhere in a 30-fold range.
NEW_STRIPE_DENSITY = 1 / (100 * math.log(30))
MIN_WIDTH = 2.0

# The whole pattern mostly stays within a few points, but now and then it slides far.
SLIDES = np.array([*range(-24, -8, 2), *range(-8, 9), *range(10, 25, 2)], float)
_NEAR, _FAR = (np.exp(-0.5 * (SLIDES / sd) ** 2) / sd for sd in (2, 10))
_SLIDE_PRIOR = (0.8 * _NEAR + 0.2 * _FAR) * np.gradient(SLIDES)
STRETCHES = np.array([0.8, 0.88, 0.94, 1, 1.06, 1.13, 1.25])
_STRETCH_PRIOR = np.array([0.01, 0.02, 0.07, 0.8, 0.07, 0.02, 0.01])
MOVE_PRIOR = np.outer(_STRETCH_PRIOR, _SLIDE_PRIOR / _SLIDE_PRIOR.sum()).ravel()


def number_stripes(
    embryos: Mapping[str, Sequence[Readings]], control: str, dim: Collection[str] = ()
) -> tuple[list[Group], list[Group]]:
    """Group the stripes of one gene and axis, given the embryos of each condition that have any.

    Return the stripes that are common in the control, and all others. Both are in order of
    position, and hold the embryos of every condition. What is left of a pattern in a `dim`
    condition may be background, so it is the control's only if it keeps their proportions.
    """
    controls = embryos.get(control, ())
    expected = _consensus(controls, [_plain(embryo) for embryo in controls], may_split=True)
    known = [typical_stripe(group) for group in expected]
    others = []
    for condition in sorted(set(embryos) - {control}):
        own = embryos[condition]
        # Where its dips allow it, an embryo is parted as the control is.
        chances = _match_chances(own, known)
        parted = [
            _completed(embryo, _chosen(embryo, chance, LIKELY).values())
            for embryo, chance in zip(own, chances, strict=True)
        ]
        common = _consensus(own, parted, may_split=False)
        pattern = _in_a_row([typical_stripe(group) for group in common])
        same = _chosen(pattern, _match_chances([pattern], known)[0], SURE)
        same = _in_proportion(same, pattern, known, condition in dim)
        for index, stripe in same.items():
            expected[index] += common[stripe.first]
        others += [group for n, group in enumerate(common) if pattern[n] not in same.values()]
        # A stripe that most of these embryos have lost is still the same stripe in the rest.
        taken = _summits_of(common)
        for embryo, chance in zip(own, chances, strict=True):
            for index, stripe in _chosen(embryo, chance, SURE).items():
                if (
                    index not in same
                    and condition not in dim
                    and taken.isdisjoint(_summits_of([[stripe]]))
                ):
                    expected[index].append(stripe)

    # A stripe is not new if the controls have it faintly, and a faint summit alone proves nothing.
    everyone = [
        [stripe for stripe in embryo if condition == control or not stripe.is_faint]
        for condition, own in embryos.items()
        for embryo in own
    ]
    return expected, _with_leftovers(others, everyone, _summits_of(expected + others))


def stripe_within(embryo: Readings, low: float, high: float) -> Stripe | None:
    """Return an embryo's tallest stripe that peaks in a window, as whole as the window allows."""
    singles = [stripe for stripe in embryo if stripe.first == stripe.last and not stripe.is_faint]
    inside = {stripe.first for stripe in singles if low <= stripe.peak < high}
    # A dip parts two stripes in one window if it falls half-way, so that each has its edge there.
    whole = [s for s in embryo if {s.first, s.last} <= inside and (s.is_plain or s in singles)]
    return max(whole, key=lambda stripe: (stripe.height, len(stripe.summits)), default=None)


def _in_proportion(
    matches: Matches, pattern: Readings, known: Sequence[Stripe], is_dim: bool
) -> Matches:
    """Keep the matches whose heights, relative to their patterns' tallest, are near enough."""
    low, high = DIM_PROPORTIONS if is_dim else (MIN_PROPORTION, math.inf)
    if not matches:
        return matches
    gain = max(stripe.height for stripe in pattern) / max(stripe.height for stripe in known)
    return {
        n: own for n, own in matches.items() if low < own.height / known[n].height / gain < high
    }


def _match_chances(embryos: Sequence[Readings], known: Sequence[Stripe]) -> list[Floats]:
    """Return, for each embryo, the (readings, known) chances that a reading is that stripe."""
    chances: list[Floats] = [np.zeros((len(embryo), len(known))) for embryo in embryos]
    alike: dict[tuple[tuple[int, int, bool, bool], ...], list[int]] = {}
    for number, embryo in enumerate(embryos):
        if embryo and known:
            kinds = tuple((one.first, one.last, one.is_faint, one.is_plain) for one in embryo)
            alike.setdefault(kinds, []).append(number)
    for kinds, numbers in alike.items():
        at_once = max(PAIRS_AT_ONCE // (len(kinds) * len(known)), 1)
        for first in range(0, len(numbers), at_once):
            some = numbers[first : first + at_once]
            found = _chances_of_alike([embryos[number] for number in some], known)
            for number, own in zip(some, found, strict=True):
                chances[number] = own
    return chances


def _chances_of_alike(embryos: Sequence[Readings], known: Sequence[Stripe]) -> Floats:
    """Do that at once for embryos whose readings differ in nothing but their positions."""
    readings = embryos[0]
    # Arrays run over (readings, known, embryos, changes, moves). A move is a stretch and a slide.
    prior, lost, gained = np.transpose([change[:3] for change in CHANGES])[:, :, None]
    # These are the odds of a pair, against one stripe lost and another gained. A faint summit
    # needs no gain to explain it.
    is_faint = np.array([stripe.is_faint for stripe in readings])[:, None, None, None, None]
    factor = (1 - lost) / lost / np.where(is_faint, 1, gained) / NEW_STRIPE_DENSITY
    odds = (factor * [change.scatters for change in CHANGES]) @ _densities(embryos, known)

    first, last = np.transpose([(stripe.first, stripe.last) for stripe in readings])
    end = last.max()
    before = _sums_over_pairings(first, last, odds)
    after = _sums_over_pairings(end - last, end - first, odds[:, ::-1])
    count = len(_plain(readings))
    unpaired = prior * MOVE_PRIOR * lost ** len(known) * gained**count * np.exp(-gained)
    unrelated = UNRELATED_PRIOR * UNRELATED_STRIPES**count * math.exp(-UNRELATED_STRIPES)
    total = (unpaired * before[-1, -1]).sum(axis=(1, 2)) + unrelated
    odds *= before[first, :-1]
    odds *= after[end - last, -2::-1]
    paired = odds.reshape(*odds.shape[:3], -1) @ unpaired.ravel()
    return np.asarray(np.moveaxis(paired / total, 2, 0))


def _densities(embryos: Sequence[Readings], known: Sequence[Stripe]) -> Floats:
    """Return the (readings, known, embryos, scatters, moves) density of a middle and a width."""
    spans = np.array([[stripe.span for stripe in embryo] for embryo in embryos], np.float32)
    own = spans.T[:, :, None, :, None, None]
    edges = np.array([stripe.span for stripe in known]).T[:, :, None, None]
    moved = edges.mean() + (edges - edges.mean()) * STRETCHES[:, None] + SLIDES
    # A tip does not move, and an edge that has slid past it is seen there.
    moved = np.where((edges == 0) | (edges == 100), edges, moved.clip(0, 100))
    moved = moved.reshape(2, len(known), 1, 1, -1).astype(np.float32)
    width, known_width = (np.maximum(end - start, MIN_WIDTH) for start, end in (own, moved))
    growth = np.log(width) - np.log(known_width)
    move, move_per_width, narrowing, widening = np.array(SCATTERS, np.float32).T[:, :, None]
    spread = move + move_per_width * np.minimum(width, known_width)
    squares = ((own.mean(axis=0) - moved.mean(axis=0)) / spread) ** 2
    squares += (np.minimum(growth, 0) / narrowing + np.maximum(growth, 0) / widening) ** 2
    # The limit spares the processor numbers so small that it is slow with them.
    likelihood = np.exp(-0.5 * np.minimum(squares, 100))
    return np.asarray(likelihood / (np.pi * (narrowing + widening) * spread), float)


def _sums_over_pairings(first: np.ndarray, last: np.ndarray, odds: Floats) -> Floats:
    """Return at [i, j] the summed odds of all pairings of i summits with j known stripes."""
    sums = np.ones((last.max() + 2, odds.shape[1] + 1, *odds.shape[2:]))
    for summit in range(last.max() + 1):
        sums[summit + 1] = sums[summit]
        for reading in np.flatnonzero(last == summit):
            paired = sums[first[reading], :-1] * odds[reading]
            for index in range(1, len(paired)):  # Along a first axis, np.cumsum is far slower.
                paired[index] += paired[index - 1]
            sums[summit + 1, 1:] += paired
    return sums


def _chosen(readings: Readings, chances: Floats, least: float) -> Matches:
    """Return the likeliest reading of each known stripe that is found with at least this chance.

    Readings that share a summit agree on which stripe it is, so their chances add up.
    """
    matches: Matches = {}
    used = -1
    for index, column in enumerate(chances.T if readings else ()):
        best = readings[column.argmax()]
        agrees = [other.first <= best.last and best.first <= other.last for other in readings]
        if column[agrees].sum() >= least and best.first > used:
            matches[index], used = best, best.last
    return matches


def _consensus(
    embryos: Sequence[Readings], parted: Sequence[Sequence[Stripe]], may_split: bool
) -> list[Group]:
    """Return a condition's common stripes, given each embryo's readings and a choice of them."""
    if not embryos:
        return []
    groups = [[stripe] for stripe in _most_typical(parted)]
    if len(embryos) == 1:
        return _split_where_steady(groups, embryos) if may_split else groups
    # A draft from some of the embryos is refined with all of them.
    some = embryos[:: math.ceil(len(embryos) / DRAFT_EMBRYOS)]
    groups = _common_stripes(some, [typical_stripe(group) for group in groups])
    if may_split:
        groups = _split_where_steady(groups, some)
    return _common_stripes(embryos, [typical_stripe(group) for group in groups])


def _common_stripes(embryos: Sequence[Readings], known: Sequence[Stripe]) -> list[Group]:
    """Match embryos with known stripes, and return those and any others that are common."""
    matched: list[Group] = [[] for _ in known]
    for embryo, chances in zip(embryos, _match_chances(embryos, known), strict=True):
        for index, stripe in _chosen(embryo, chances, SURE).items():
            matched[index].append(stripe)
    matched = [group for group in matched if group]
    groups = matched + _with_leftovers([], embryos, _summits_of(matched))
    # Stripes appear with age, so an embryo has a vote for each stripe that it has. A stripe is set
    # against the commonest one.
    votes = {embryo[0].row: len(_plain(embryo)) for embryo in embryos}
    tallest = {embryo[0].row: max(stripe.height for stripe in embryo) for embryo in embryos}
    most = max(sum(votes[stripe.row] for stripe in group) for group in groups)
    common: list[tuple[Stripe, Group]] = []
    for group in sorted(groups, key=len, reverse=True):
        share = sum(votes[stripe.row] for stripe in group) / most
        clear_share = sum(votes[stripe.row] for stripe in group if not stripe.is_faint) / most
        is_minor = median(stripe.height / tallest[stripe.row] for stripe in group) < MINOR_HEIGHT
        is_steady = share >= STEADY_SHARE and clear_share > 1 - STEADY_SHARE
        if is_steady or (clear_share >= 0.5 and not is_minor):
            typical = typical_stripe(group)
            if not any(_holds(typical, other) or _holds(other, typical) for other, _ in common):
                common.append((typical, group))
    return sorted((group for _, group in common), key=_middle)


def _split_where_steady(groups: Sequence[Group], embryos: Sequence[Readings]) -> list[Group]:
    """Replace each domain by the stripes within it, if its embryos agree on them."""
    singles = {
        embryo[0].row: [one for one in embryo if one.first == one.last and not one.is_faint]
        for embryo in embryos
    }
    split = []
    for group in groups:
        parts = [[s for s in singles[whole.row] if s.first in whole.summits] for whole in group]
        count, agreeing = Counter(map(len, parts)).most_common(1)[0]
        if count < 2 or agreeing < STEADY_SHARE ** (count - 1) * len(group):
            split.append(group)
        else:
            split += map(list, zip(*(own for own in parts if len(own) == count), strict=True))
    return split


def _most_typical(embryos: Sequence[Sequence[Stripe]]) -> Sequence[Stripe]:
    """Return the stripes of the most central embryo among those with the usual number of them.

    Each embryo votes for its own number of stripes, with one vote for each stripe.
    """
    frequency = Counter(map(len, embryos))
    count = max(frequency, key=lambda n: (frequency[n] * n, n))
    alike = [embryo for embryo in embryos if len(embryo) == count]
    edges = np.array([[stripe.span for stripe in embryo] for embryo in alike])
    return alike[np.abs(edges - np.median(edges, axis=0)).sum(axis=(1, 2)).argmin()]


def _with_leftovers(
    groups: Sequence[Group], embryos: Sequence[Readings], taken: set[tuple[int, int]]
) -> list[Group]:
    """Pool groups and unmatched stripes that lie alike, and sort the pools by position.

    A faint stripe may join a pool, but cannot begin one.
    """
    left = [
        stripe
        for embryo in embryos
        for stripe in embryo
        if (stripe.is_plain or stripe.is_faint) and taken.isdisjoint(_summits_of([[stripe]]))
    ]
    units = [*groups, *([stripe] for stripe in left)]
    if not units:
        return []
    spans = np.array([typical_stripe(unit).span for unit in units])
    sizes = np.array([sum(not stripe.is_faint for stripe in unit) for unit in units])
    # Each pool forms around the unit that most others lie like.
    support = [_overlaps(span, spans) @ sizes for span in spans]
    is_free, pools = np.ones(len(units), bool), []
    for seed in np.lexsort((spans[:, 0], np.negative(support))):
        if is_free[seed] and sizes[seed]:
            overlap = _overlaps(spans[seed], spans) * is_free
            pool: dict[int, Stripe] = {}
            for member in np.argsort(-overlap, kind="stable")[: np.count_nonzero(overlap)]:
                if not any(stripe.row in pool for stripe in units[member]):
                    pool |= {stripe.row: stripe for stripe in units[member]}
                    is_free[member] = False
            pools.append(list(pool.values()))
    return sorted(pools, key=_middle)


def _overlaps(span: Floats, spans: Floats) -> Floats:
    """Return the share of their joint extent that a span has in common with each, or 0 if little.

    Each is first widened by MIN_WIDTH, since embryos differ by about that much.
    """
    inner, outer = np.minimum(span, spans), np.maximum(span, spans)
    share = (inner[:, 1] - outer[:, 0] + MIN_WIDTH) / (outer[:, 1] - inner[:, 0] + MIN_WIDTH)
    return np.where(share >= MIN_OVERLAP, share, 0)


def _plain(embryo: Readings) -> list[Stripe]:
    return [stripe for stripe in embryo if stripe.is_plain]


def _completed(embryo: Readings, chosen: Collection[Stripe]) -> list[Stripe]:
    """Return the chosen readings, with those plain stripes that they leave untouched, in order."""
    taken = {summit for stripe in chosen for summit in stripe.summits}
    rest = [stripe for stripe in _plain(embryo) if taken.isdisjoint(stripe.summits)]
    return sorted([*chosen, *rest], key=lambda stripe: stripe.first)


def _in_a_row(stripes: Sequence[Stripe]) -> list[Stripe]:
    """Make typical stripes the only readings of one pattern."""
    return [
        replace(stripe, first=index, last=index, is_faint=False, is_plain=True)
        for index, stripe in enumerate(stripes)
    ]


def _summits_of(groups: Sequence[Group]) -> set[tuple[int, int]]:
    return {(s.row, summit) for group in groups for s in group for summit in s.summits}


def typical_stripe(group: Group) -> Stripe:
    """Return a stripe with the group's median span and height."""
    if len(group) == 1:
        return group[0]
    starts, ends = zip(*(stripe.span for stripe in group), strict=True)
    height = median(stripe.height for stripe in group)
    return replace(group[0], span=[median(starts), median(ends)], height=height)


def _middle(group: Group) -> float:
    return sum(typical_stripe(group).span) / 2


def _holds(stripe: Stripe, other: Stripe) -> bool:
    return stripe.span[0] <= sum(other.span) / 2 <= stripe.span[1]
