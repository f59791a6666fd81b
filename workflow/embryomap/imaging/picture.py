"""An image as the library works on it."""

from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Floats, Points

RGB = ("red", "green", "blue")


@dataclass(frozen=True)
class Picture:
    """`pixels` is (height, width, channels), from 0 to 1, and may be smaller than the file."""

    pixels: Floats
    file_size: tuple[int, int]
    channels: tuple[str, ...]

    @property
    def reduction(self) -> Floats:
        """File pixels for each of ours, in x and y."""
        return np.divide(self.file_size, self.pixels.shape[1::-1])

    def to_file(self, points: Points) -> Points:
        return (points + 0.5) * self.reduction - 0.5

    def from_file(self, points: Points) -> Points:
        return (points + 0.5) / self.reduction - 0.5
