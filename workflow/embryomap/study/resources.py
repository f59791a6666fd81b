"""Memory and time to ask a scheduler for. They follow the input's size, and double on a retry."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    """The size of the study, dataset or chunk that a job works on."""

    images: int
    genes: int
    locations: int


@dataclass(frozen=True)
class Need:
    """Megabytes or minutes, as a fixed part and parts that grow with the data."""

    fixed: float
    images: float = 0  # For each thousand images.
    values: float = 0  # For each million values of the matrix.
    pairs: float = 0  # For each million pairs of genes.
    location_pairs: float = 0  # For each million pairs of locations.

    def amount(self, size: Size, attempt: int) -> int:
        growing = self.images * size.images / 1e3 + self.pairs * size.genes**2 / 1e6
        growing += self.values * size.images * size.locations / 1e6
        growing += self.location_pairs * size.locations**2 / 1e6
        return round((self.fixed + growing) * int(2 ** (attempt - 1)))
