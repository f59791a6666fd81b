"""An image as the library works on it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from embryomap.arrays import Floats, Points
from embryomap.imaging.morphology import percentile

RGB = ("red", "green", "blue")
COLOURS = {
    "red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1), "grey": (1, 1, 1),
    "cyan": (0, 1, 1), "magenta": (1, 0, 1), "yellow": (1, 1, 0),
}  # fmt: skip


@dataclass(frozen=True)
class CameraRange:
    """`top` is the file's value that 1 stands for. It is assumed if only a deep type gives it."""

    top: int
    is_assumed: bool = False


EIGHT_BITS = CameraRange(255)


@dataclass(frozen=True)
class Picture:
    """`pixels` is (height, width, channels), from 0 to 1, and may be smaller than the file."""

    pixels: Floats
    file_size: tuple[int, int]
    channels: tuple[str, ...]
    is_rgb: bool
    projection: str = ""
    """How a stack's planes were made into one, such as "max of 12 planes"."""
    is_jpeg: bool = False
    colours: tuple[str, ...] = ()
    """What each channel is shown in. It is also the name of a channel that has no other."""
    camera: CameraRange = EIGHT_BITS
    ceiling: float = 1
    """Where the pixels are clipped: below 1 if they end at the top of a shallower camera."""
    pixel_size: float | None = None
    """In µm for each of the pixels that `file_size` counts, which are square."""
    stored_size: tuple[int, int] | None = None
    """Differs from `file_size` where the file's own pixels are oblong."""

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

    def laid_over(self, image: "Picture") -> "Picture":
        """A mask that was drawn on an image's oblong pixels is stretched with them."""
        return (
            replace(self, file_size=image.file_size)
            if self.file_size == image.stored_size
            else self
        )

    def for_display(self) -> NDArray[np.uint8]:
        """RGB, brightened. Channels take their own colours, or else red, green, blue and grey."""
        count = self.pixels.shape[2]
        names = (*RGB, *["grey"] * count)[:count] if count > 1 else ("grey",)
        if all(self.colours) and len(set(self.colours)) > 1:
            names = self.colours
        colours = np.array([COLOURS[name] for name in names], np.float32)
        planes = np.tensordot(colours.T, np.moveaxis(self.pixels, 2, 0), 1)
        white = max(percentile(planes[:, ::2, ::2], 99.8), min(5 / self.camera.top, 0.02))
        return np.dstack(list(np.asarray(255 * np.clip(planes / white, 0, 1), np.uint8)))

    def to_file(self, points: Points) -> Points:
        return (points + 0.5) * self.reduction - 0.5

    def from_file(self, points: Points) -> Points:
        return (points + 0.5) / self.reduction - 0.5
