"""Memory and time to ask a scheduler for. They follow the input's size, and grow on retry."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    """Of the dataset or batch that a job works on."""

    images: int
    genes: int
    locations: int


@dataclass(frozen=True)
class Need:
    """A fixed part, and parts for each thousand images, million values and million pairs."""

    fixed: float
    images: float = 0
    values: float = 0
    pairs: float = 0
    location_pairs: float = 0

    def amount(self, size: Size, attempt: int) -> int:
        growing = self.images * size.images / 1e3 + self.pairs * size.genes**2 / 1e6
        growing += self.values * size.images * size.locations / 1e6
        growing += self.location_pairs * size.locations**2 / 1e6
        return round((self.fixed + growing) * int(2 ** (attempt - 1)))
