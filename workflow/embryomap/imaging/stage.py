"""An embryo's suggested stage: a probability for each stage, and the range that BDGP would give."""

from dataclasses import dataclass

STAGES = range(3, 18)  # Stage 3 stands for the earlier ones too.
# The first and last stage of each of BDGP's ranges. Stage 17 has none, and goes with the last.
RANGES = {
    "1-3": (1, 3), "4-6": (4, 6), "7-8": (7, 8),
    "9-10": (9, 10), "11-12": (11, 12), "13-16": (13, 17),
}  # fmt: skip


@dataclass(frozen=True)
class Suggestion:
    """What the model makes of an embryo's stage. `chances` has a probability for each of STAGES."""

    chances: list[float]

    @property
    def stage(self) -> int:
        """The likeliest stage."""
        return STAGES[self.chances.index(max(self.chances))]

    @property
    def confidence(self) -> float:
        """The probability that `stage` is exactly right."""
        return max(self.chances)

    @property
    def bdgp_range(self) -> str:
        """BDGP's range that holds `stage`, such as "4-6"."""
        return next(name for name, (_, last) in RANGES.items() if self.stage <= last)

    @property
    def range_confidence(self) -> float:
        """The probability that `bdgp_range` is right."""
        return self.chance_of(*RANGES[self.bdgp_range])

    def chance_of(self, first: int, last: int) -> float:
        """Return the probability that the stage is from `first` to `last`, both included."""
        by_stage = zip(STAGES, self.chances, strict=True)
        return sum(chance for stage, chance in by_stage if first <= stage <= last)
