"""Which stripe is which, between embryos and between conditions. Positions are in percent.

Which embryos lack a stripe that nearly all controls show.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from embryomap.arrays import Booleans, Floats
from embryomap.phenotypes.stripes import Curves, find_stripes, least_rise

REACH = 25.0
"""How far a domain without neighbours may move and be the same one."""
STAYED, SLIDES = 0.2, (0.0, -0.35, 0.35, -0.7, 0.7)
"""Shares of the spacing of stripes."""


class Stripe(NamedTuple):
    """A start or an end that it does not have is NaN."""

    start: float
    peak: float
    end: float
    height: float = 1.0
    joined: bool = False
    row: int = -1
    rise: float = 1.0


class Span(NamedTuple):
    start: float
    end: float
    middle: float


Embryo = Sequence[Stripe]
Group = list[Stripe]
"""One stripe, in the embryos that show it."""


def number_stripes(
    embryos: Mapping[str, Sequence[Embryo]], control: str
) -> tuple[list[Group], int]:
    """The stripes of one gene and axis, given the embryos that have any, by condition.

    The control's common stripes come first, and their count is returned too.
    The others follow. Each lot is in order of position.
    """
    usual, rare = _groups(embryos.get(control, ()))
    spans, strays = [_typical(group) for group in usual], list(rare)
    for condition in sorted(set(embryos) - {control}):
        common, rare = _groups(embryos[condition])
        typical = [_typical(group) for group in common]
        pairs = align(typical, spans)
        strays += [group for index, group in enumerate(common) if index not in pairs]
        for index, match in pairs.items():
            usual[match] += common[index]
        # A stripe that most of these embryos have lost is still itself in the rest.
        for group in rare:
            number = align([_typical(group)], spans).get(0)
            rows = {stripe.row for stripe in group}
            if number is None or number in pairs.values() or rows & {s.row for s in usual[number]}:
                strays.append(group)
            else:
                usual[number] += group
    return usual + _pool(strays), len(usual)


def lacking(embryos: Sequence[Embryo], controls: Sequence[Embryo]) -> list[list[Group]]:
    """For each embryo, those of the controls' common stripes that it does not show."""
    usual, _ = _groups(controls)
    known = [_typical(group) for group in usual]
    pairs = (align(list(map(_span, _rejoined(embryo, known))), known) for embryo in embryos)
    return [[g for index, g in enumerate(usual) if index not in p.values()] for p in pairs]


def align(spans: Sequence[Span], known: Sequence[Span]) -> dict[int, int]:
    """Pairs that keep their order. A whole pattern may slide or stretch past its own period."""
    gaps = [b.middle - a.middle for a, b in pairwise(known)]
    if len(spans) != len(known) or any(d >= REACH for d in map(_distance, spans, known)):
        return _closest(spans, known, gaps)
    in_order = {index: index for index in range(len(spans))}
    own_gaps = (b.middle - a.middle for a, b in pairwise(spans))
    if all(abs(own - gap) < gap / 2 for own, gap in zip(own_gaps, gaps, strict=True)):
        return in_order
    # As many stripes, otherwise spaced: one was lost and one gained only if the rest stayed put.
    pairs = _closest(spans, known, gaps)
    moves = [_distance(spans[i], known[j]) for i, j in pairs.items()]
    spacing = min(*gaps, REACH)
    have_stayed = bool(moves) and median(moves) < STAYED * spacing
    return pairs if have_stayed or max(map(_distance, spans, known)) > spacing else in_order


def _closest(spans: Sequence[Span], known: Sequence[Span], gaps: Sequence[float]) -> dict[int, int]:
    """A row of stripes may also slide as one, which costs as much as one stripe's move."""
    slides = [share * min(gaps) for share in SLIDES] if min(len(spans), len(known)) > 2 else [0.0]
    options = [
        _best_pairs([Span(*(x + by for x in s)) for s in spans], known, gaps) for by in slides
    ]
    scores = [score - abs(by) for (score, _), by in zip(options, slides, strict=True)]
    return options[scores.index(max(scores))][1]


def _best_pairs(
    spans: Sequence[Span], known: Sequence[Span], gaps: Sequence[float]
) -> tuple[float, dict[int, int]]:
    """With their score, by dynamic programming. A stripe may move as far as its neighbour."""
    reach = [min(REACH, *pair) for pair in pairwise([REACH, *gaps, REACH])]
    is_fused = [sum(_holds(span, other) for other in known) > 1 for span in spans]
    is_split = [sum(_holds(other, span) for span in spans) > 1 for other in known]
    best: list[tuple[float, dict[int, int]]] = [(0.0, {})] * (len(known) + 1)
    for i, span in enumerate(spans):
        previous, best = best, best[:1]
        for j, other in enumerate(known):
            choice = max(best[j], previous[j + 1], key=lambda option: option[0])
            score = previous[j][0] + reach[j] - _distance(span, other)
            if score > choice[0] and not is_fused[i] and not is_split[j]:
                choice = score, previous[j][1] | {i: j}
            best.append(choice)
    return best[-1]


def within(embryo: Embryo, low: float, high: float) -> Stripe | None:
    """The tallest stripe that peaks in a window."""
    inside = [s for s in _rejoined(embryo, [Span(low, high, math.nan)]) if low <= s.peak < high]
    return max(inside, key=lambda stripe: stripe.height, default=None)


def _groups(embryos: Sequence[Embryo]) -> tuple[list[Group], list[Group]]:
    """One condition's common stripes, in order, and its rare ones."""
    if len(embryos) < 2:
        return [[stripe] for embryo in embryos for stripe in embryo], []
    known = _most_typical(embryos)
    for _ in range(2):  # The second time against medians, in place of one embryo.
        matched: list[Group] = [[] for _ in known]
        strays = []
        for embryo in embryos:
            stripes = _rejoined(embryo, known)
            pairs = align([_span(stripe) for stripe in stripes], known)
            for index, stripe in enumerate(stripes):
                if index in pairs:
                    matched[pairs[index]].append(stripe)
                else:
                    strays.append([stripe])
        groups = sorted([g for g in matched if g] + _pool(strays), key=lambda g: _typical(g).middle)
        # Against the commonest stripe, since embryos too young for stripes have a domain too.
        least = max(map(len, groups)) / 2
        common = [group for group in groups if len(group) >= least]
        if not strays:
            break
        known = [_typical(group) for group in common]
    return common, [group for group in groups if len(group) < least]


def _most_typical(embryos: Sequence[Embryo]) -> list[Span]:
    """The most central embryo, among those whose count of stripes holds the most stripes."""
    counts = Counter(map(len, embryos))
    count = max(counts, key=lambda n: (counts[n] * n, n))
    alike = [[_span(stripe) for stripe in embryo] for embryo in embryos if len(embryo) == count]
    middles = [median(spans[index].middle for spans in alike) for index in range(count)]
    return min(alike, key=lambda spans: math.dist([span.middle for span in spans], middles))


def _pool(groups: Sequence[Group]) -> list[Group]:
    """Join groups that each hold the other's middle, and share no embryo."""
    pools: list[tuple[Span, set[int], Group]] = []
    for group in sorted(groups, key=len, reverse=True):
        span, rows = _typical(group), {stripe.row for stripe in group}
        for other, taken, pool in pools:
            if _holds(span, other) and _holds(other, span) and taken.isdisjoint(rows):
                taken |= rows
                pool += group
                break
        else:
            pools.append((span, rows, list(group)))
    return [pool for *_, pool in sorted(pools, key=lambda entry: entry[0].middle)]


def _rejoined(embryo: Embryo, known: Sequence[Span]) -> list[Stripe]:
    """Pieces that a shallow dip parts inside one known domain are that domain."""
    whole = list(embryo[:1])
    for stripe in embryo[1:]:
        last = whole[-1]
        if stripe.joined and any(k.start <= last.peak and stripe.peak <= k.end for k in known):
            taller = max(last, stripe, key=lambda piece: piece.height)
            whole[-1] = taller._replace(start=last.start, end=stripe.end)
        else:
            whole.append(stripe)
    return whole


def _distance(a: Span, b: Span) -> float:
    """Less for a domain that has spread on one side than for one that has moved."""
    return (abs(a.middle - b.middle) + min(abs(a.start - b.start), abs(a.end - b.end))) / 2


def _holds(span: Span, other: Span) -> bool:
    return span.start <= other.middle <= span.end


def _span(stripe: Stripe) -> Span:
    start = 0.0 if math.isnan(stripe.start) else stripe.start
    end = 100.0 if math.isnan(stripe.end) else stripe.end
    return Span(start, end, (start + end) / 2)


def _typical(group: Group) -> Span:
    return Span(*map(median, zip(*map(_span, group), strict=True)))


NEARLY_ALL = 0.95
PLAIN = 2.0
"""A stripe is missed only if it would have risen this many times as far as it must to be found."""


def lost_stripes(percent: Floats, profiles: Floats, is_control: Booleans) -> Floats:
    """How plainly each embryo would have shown the stripes that it lacks: over 1 is a loss.

    It is 0 for one without any stripe, which may only be pale.
    """
    curves, scores = Curves.of(percent, profiles), np.zeros(len(profiles))
    found = find_stripes(curves)
    stripes = list(map(Stripe, *(getattr(found, name).tolist() for name in Stripe._fields)))
    embryos = {row: [s for s in stripes if s.row == row] for row in sorted(set(found.row.tolist()))}
    controls = [embryo for row, embryo in embryos.items() if is_control[row]]
    needed = PLAIN * least_rise(curves)
    for row, groups in zip(embryos, lacking(list(embryos.values()), controls), strict=True):
        for group in groups:
            if len(group) >= NEARLY_ALL * (is_control.sum() - is_control[row]):
                share = np.median([stripe.rise / curves.contrast[stripe.row] for stripe in group])
                scores[row] = max(scores[row], share * curves.contrast[row] / needed[row])
    return scores
