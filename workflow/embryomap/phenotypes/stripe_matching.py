"""Decide which stripe is which, between embryos and between conditions.

Stripes keep their order, so two rows of them are matched as two sequences are aligned. Within a
condition, each embryo is aligned with a typical one. Each condition's typical stripes are then
aligned with the control's. Positions are in percent.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from embryomap.phenotypes.stripes import Stripe

MAX_MOVE = 25.0  # A domain without neighbours may move this far and still be the same one.
# These two are shares of the smallest spacing between stripes.
MAX_STAYING_MOVE = 0.2  # Stripes that move less than this have stayed where they were.
SLIDES = (0.0, -0.35, 0.35, -0.7, 0.7)  # A whole row of stripes is tried at each of these offsets.

EmbryoStripes = Sequence[Stripe]  # The stripes of one embryo, in order.
Group = list[Stripe]  # The same stripe, in each of the embryos that show it.
Pairs = dict[int, int]  # For each stripe that was matched, the index of its known stripe.


class Span(NamedTuple):
    """Where a stripe lies. One that runs to a tip starts at 0 or ends at 100."""

    start: float
    end: float
    middle: float


def number_stripes(
    embryos: Mapping[str, Sequence[EmbryoStripes]], control: str
) -> tuple[list[Group], list[Group]]:
    """Group the stripes of one gene and axis, given the embryos of each condition that have any.

    Return the stripes that are common in the control, and all others. Both are in order of
    position, and hold the embryos of every condition.
    """
    expected, others = _group_within_condition(embryos.get(control, ()))
    known = [_typical_span(group) for group in expected]
    for condition in sorted(set(embryos) - {control}):
        common, rare = _group_within_condition(embryos[condition])
        pairs = _align([_typical_span(group) for group in common], known)
        for index, group in enumerate(common):
            if index in pairs:
                expected[pairs[index]] += group
            else:
                others.append(group)
        # A stripe that most of these embryos have lost is still the same stripe in the rest.
        for group in rare:
            match = _align([_typical_span(group)], known).get(0)
            if match is None or match in pairs.values() or _rows(group) & _rows(expected[match]):
                others.append(group)
            else:
                expected[match] += group
    return expected, _pool(others)


def missing_stripes(
    embryos: Sequence[EmbryoStripes], controls: Sequence[EmbryoStripes]
) -> list[list[Group]]:
    """Return, for each embryo, those of the controls' common stripes that it does not show."""
    expected, _ = _group_within_condition(controls)
    known = [_typical_span(group) for group in expected]
    missing = []
    for embryo in embryos:
        shown = _align([_span(stripe) for stripe in _rejoined(embryo, known)], known).values()
        missing.append([group for index, group in enumerate(expected) if index not in shown])
    return missing


def stripe_within(embryo: EmbryoStripes, low: float, high: float) -> Stripe | None:
    """Return an embryo's tallest stripe that peaks in a window, if it has any there."""
    stripes = _rejoined(embryo, [Span(low, high, (low + high) / 2)])
    inside = [stripe for stripe in stripes if low <= stripe.peak < high]
    return max(inside, key=lambda stripe: stripe.height, default=None)


def _group_within_condition(embryos: Sequence[EmbryoStripes]) -> tuple[list[Group], list[Group]]:
    """Return one condition's common stripes and its rare ones, each in order of position."""
    if len(embryos) < 2:
        return [[stripe] for embryo in embryos for stripe in embryo], []
    # The first pass aligns with one typical embryo, and the second with the medians of the first.
    known = _most_typical(embryos)
    for _ in range(2):
        matched: list[Group] = [[] for _ in known]
        unmatched = []
        for embryo in embryos:
            stripes = _rejoined(embryo, known)
            pairs = _align([_span(stripe) for stripe in stripes], known)
            for index, stripe in enumerate(stripes):
                if index in pairs:
                    matched[pairs[index]].append(stripe)
                else:
                    unmatched.append([stripe])
        groups = [group for group in matched if group] + _pool(unmatched)
        groups.sort(key=lambda group: _typical_span(group).middle)
        # A stripe is set against the commonest stripe and not against all embryos, since those
        # that are too young for stripes have a domain too.
        min_size = max(map(len, groups)) / 2
        common = [group for group in groups if len(group) >= min_size]
        if not unmatched:
            break
        known = [_typical_span(group) for group in common]
    return common, [group for group in groups if len(group) < min_size]


def _most_typical(embryos: Sequence[EmbryoStripes]) -> list[Span]:
    """Return the stripes of the most central embryo among those with the usual number of them.

    Each embryo votes for its own number of stripes, with one vote for each stripe.
    """
    frequency = Counter(map(len, embryos))
    count = max(frequency, key=lambda n: (frequency[n] * n, n))
    alike = [[_span(stripe) for stripe in embryo] for embryo in embryos if len(embryo) == count]
    middles = [median(spans[index].middle for spans in alike) for index in range(count)]
    return min(alike, key=lambda spans: math.dist([span.middle for span in spans], middles))


def _align(spans: Sequence[Span], known: Sequence[Span]) -> Pairs:
    """Pair stripes with known ones, keeping their order.

    A whole pattern may slide or stretch by more than its own period, so equal numbers of stripes
    are paired in order unless there is evidence that one was lost and another gained.
    """
    gaps = _gaps(known)
    moves_in_order = list(map(_distance, spans, known))
    if len(spans) != len(known) or any(move >= MAX_MOVE for move in moves_in_order):
        return _closest_pairs(spans, known, gaps)
    in_order = {index: index for index in range(len(spans))}
    if all(abs(own - gap) < gap / 2 for own, gap in zip(_gaps(spans), gaps, strict=True)):
        return in_order
    # The spacing differs. A loss and a gain explain that if the other stripes have stayed put.
    pairs = _closest_pairs(spans, known, gaps)
    moves = [_distance(spans[index], known[match]) for index, match in pairs.items()]
    spacing = min(*gaps, MAX_MOVE)
    have_stayed = bool(moves) and median(moves) < MAX_STAYING_MOVE * spacing
    return pairs if have_stayed or max(moves_in_order) > spacing else in_order


def _closest_pairs(spans: Sequence[Span], known: Sequence[Span], gaps: Sequence[float]) -> Pairs:
    """Pair by distance. A row of stripes may slide as one, at the cost of one stripe's move."""
    is_row = min(len(spans), len(known)) > 2
    offsets = [share * min(gaps) for share in SLIDES] if is_row else [0.0]
    options = []
    for offset in offsets:
        slid = [Span(*(position + offset for position in span)) for span in spans]
        score, pairs = _best_pairs(slid, known, gaps)
        options.append((score - abs(offset), pairs))
    return max(options, key=lambda option: option[0])[1]


def _best_pairs(
    spans: Sequence[Span], known: Sequence[Span], gaps: Sequence[float]
) -> tuple[float, Pairs]:
    """Return the best score and its pairs, by dynamic programming.

    A stripe may move as far as its nearest neighbour, and a pair scores what is left of that
    distance. A stripe that has fused or split is paired with nothing.
    """
    max_moves = [min(MAX_MOVE, *beside) for beside in pairwise([MAX_MOVE, *gaps, MAX_MOVE])]
    is_fused = [sum(_holds(span, other) for other in known) > 1 for span in spans]
    is_split = [sum(_holds(other, span) for span in spans) > 1 for other in known]
    # best[j] is the best alignment of the spans so far with the first j known stripes.
    best: list[tuple[float, Pairs]] = [(0.0, {})] * (len(known) + 1)
    for i, span in enumerate(spans):
        previous, best = best, best[:1]
        for j, other in enumerate(known):
            choice = max(best[j], previous[j + 1], key=lambda option: option[0])
            score_before, pairs_before = previous[j]
            score = score_before + max_moves[j] - _distance(span, other)
            if score > choice[0] and not is_fused[i] and not is_split[j]:
                choice = score, pairs_before | {i: j}
            best.append(choice)
    return best[-1]


def _pool(groups: Sequence[Group]) -> list[Group]:
    """Join the groups that hold each other's middle and share no embryo. Sort them by position."""
    pools: list[tuple[Span, set[int], Group]] = []
    for group in sorted(groups, key=len, reverse=True):
        span, rows = _typical_span(group), _rows(group)
        for pool_span, pool_rows, pool in pools:
            if _holds(span, pool_span) and _holds(pool_span, span) and pool_rows.isdisjoint(rows):
                pool_rows.update(rows)
                pool.extend(group)
                break
        else:
            pools.append((span, rows, list(group)))
    pools.sort(key=lambda entry: entry[0].middle)
    return [pool for _, _, pool in pools]


def _rejoined(embryo: EmbryoStripes, known: Sequence[Span]) -> list[Stripe]:
    """Join the stripes that lie in one known domain and that only a shallow dip separates."""
    whole = list(embryo[:1])
    for stripe in embryo[1:]:
        last = whole[-1]
        share_a_domain = any(span.start <= last.peak and stripe.peak <= span.end for span in known)
        if stripe.is_joined and share_a_domain:
            taller = max(last, stripe, key=lambda piece: piece.height)
            whole[-1] = replace(taller, start=last.start, end=stripe.end)
        else:
            whole.append(stripe)
    return whole


def _distance(a: Span, b: Span) -> float:
    """Return how far a domain has moved. Spreading on one side counts less than moving whole."""
    return (abs(a.middle - b.middle) + min(abs(a.start - b.start), abs(a.end - b.end))) / 2


def _gaps(spans: Sequence[Span]) -> list[float]:
    return [following.middle - span.middle for span, following in pairwise(spans)]


def _holds(span: Span, other: Span) -> bool:
    return span.start <= other.middle <= span.end


def _rows(group: Group) -> set[int]:
    return {stripe.row for stripe in group}


def _span(stripe: Stripe) -> Span:
    start = 0.0 if math.isnan(stripe.start) else stripe.start
    end = 100.0 if math.isnan(stripe.end) else stripe.end
    return Span(start, end, (start + end) / 2)


def _typical_span(group: Group) -> Span:
    starts, ends, middles = zip(*map(_span, group), strict=True)
    return Span(median(starts), median(ends), median(middles))
