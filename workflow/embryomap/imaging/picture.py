"""An image as the library works on it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from embryomap.arrays import Floats, Points

RGB = ("red", "green", "blue")


@dataclass(frozen=True)
class Picture:
    """`pixels` is (height, width, channels), from 0 to 1, and may be smaller than the file."""

    pixels: Floats
    file_size: tuple[int, int]
    channels: tuple[str, ...]
    is_rgb: bool
    depth: float = 0
    """The file's value that 1 stands for, where its type leaves that open; 0 for 8-bit files."""
    projection: str = ""
    """How a stack's planes were made into one, such as "max of 12 planes"."""
    is_jpeg: bool = False

    @property
    def reduction(self) -> Floats:
        """File pixels for each of ours, in x and y."""
        return np.divide(self.file_size, self.pixels.shape[1::-1])

    def shrunk(self, longest_side: int) -> "Picture":
        height, width = self.pixels.shape[:2]
        scale = longest_side / max(height, width)
        if scale >= 1:
            return self
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        planes = [
            np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BOX))
            for plane in np.moveaxis(self.pixels, 2, 0)
        ]
        return replace(self, pixels=np.moveaxis(np.array(planes), 0, 2))

    def for_display(self) -> NDArray[np.uint8]:
        """RGB. A dim picture is brightened, and channels past the third are added in grey."""
        pixels = self.pixels / max(float(np.percentile(self.pixels[::2, ::2], 99.8)), 0.02)
        colours = np.ones((pixels.shape[2], 3), np.float32)
        if len(colours) > 1:
            colours[:3] = np.eye(3)[: len(colours)]
        return np.asarray(255 * np.clip(pixels @ colours, 0, 1), np.uint8)

    def to_file(self, points: Points) -> Points:
        return (points + 0.5) * self.reduction - 0.5

    def from_file(self, points: Points) -> Points:
        return (points + 0.5) / self.reduction - 0.5
