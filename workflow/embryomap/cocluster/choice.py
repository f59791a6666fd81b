"""Suggest a number of co-clusters."""

from collections.abc import Mapping

STABLE = 0.75
"""The mean Jaccard index at which a restart redraws most of each domain."""


def suggest_k(stability: Mapping[int, float]) -> int | None:
    """The finest map whose domains are stable; failing that, the most stable map."""
    stable = [k for k, value in stability.items() if value >= STABLE]
    return max(stable) if stable else max(stability, key=lambda k: stability[k], default=None)
