"""An image as the library works on it: pixels from 0 to 1, with what the file says of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from embryomap.arrays import Booleans, Floats, Points
from embryomap.mesh.sampling import fill_polygon

RGB = ("red", "green", "blue")
COLOURS = {
    "red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1), "grey": (1, 1, 1),
    "cyan": (0, 1, 1), "magenta": (1, 0, 1), "yellow": (1, 1, 0),
}  # fmt: skip


@dataclass(frozen=True)
class CameraRange:
    """The value in the file, `top`, that a pixel of 1 stands for.

    It `is_assumed` where nothing tells it but the file's data type of more than 8 bits.
    """

    top: int
    is_assumed: bool = False


EIGHT_BITS = CameraRange(255)
CLOSE_UP_MARGIN = 0.2  # As a fraction of the embryo's extent.

Box = tuple[float, float, float, float]  # The left, top, right and bottom edge, in a file's pixels.


@dataclass(frozen=True)
class Picture:
    """One plane of an image, possibly at a lower resolution than its file."""

    pixels: Floats
    """An array of (height, width, channels), with values from 0 to 1."""
    file_size: tuple[int, int]
    """The width and height at full resolution, in square pixels."""
    channels: tuple[str, ...]
    is_rgb: bool
    projection: str = ""
    """How a stack's planes were made into one, such as "max of 12 planes"."""
    is_jpeg: bool = False
    colours: tuple[str, ...] = ()
    """The colour in which each channel is shown. It also names a channel that has no name."""
    camera: CameraRange = EIGHT_BITS
    ceiling: float = 1
    """The value at which pixels are clipped. It is below 1 if the camera had a smaller range."""
    pixel_size: float | None = None
    """The side, in µm, of one of the pixels that `file_size` counts."""
    stored_size: tuple[int, int] | None = None
    """The width and height as stored. They differ from `file_size` if the pixels are oblong."""
    gamma: str = ""
    """How a colour file encoded light: "srgb", "linear" or a power. `pixels` are now sRGB."""
    crop: Box | None = None
    """The part of the file that the pixels show, unless they show all of it."""

    @property
    def box(self) -> Box:
        """The part of the file that the pixels show."""
        return self.crop or (0, 0, *self.file_size)

    @property
    def reduction(self) -> Floats:
        """The number of the file's pixels that one of ours spans, in x and in y."""
        return np.subtract(self.box[2:], self.box[:2]) / self.pixels.shape[1::-1]

    def to_file(self, points: Points) -> Points:
        """Convert positions in our pixels to positions in the file's."""
        return (points + 0.5) * self.reduction + self.box[:2] - 0.5

    def from_file(self, points: Points) -> Points:
        """Convert positions in the file's pixels to positions in ours."""
        return (points + 0.5 - self.box[:2]) / self.reduction - 0.5

    def pixels_in(self, outlines: Iterable[Points]) -> Booleans:
        """Mark our pixels that lie in any of these outlines, which are in the file's pixels."""
        height, width = self.pixels.shape[:2]
        marked = np.zeros((height, width), bool)
        for outline in outlines:
            if (outline.max(axis=0) > self.box[:2]).all() and (
                outline.min(axis=0) < self.box[2:]
            ).all():
                marked |= fill_polygon(self.from_file(outline), height, width)
        return marked

    def cropped(self, left: float, top: float, right: float, bottom: float) -> "Picture":
        """Return those of our pixels that cover this box of the file's. They are not copied."""
        first, last = self.from_file(np.array([[left, top], [right, bottom]]) - 0.5) + 0.5
        size = np.array(self.pixels.shape[1::-1])
        start = np.floor(first).clip(0, size - 1).astype(int)
        stop = np.ceil(last).clip(start + 1, size).astype(int)
        edges = self.to_file(np.array([start, stop]) - 0.5) + 0.5
        pixels = self.pixels[start[1] : stop[1], start[0] : stop[0]]
        return replace(self, pixels=pixels, crop=tuple(edges.ravel().tolist()))

    def shrunk(self, longest_side: int) -> "Picture":
        """Return the picture with no side longer than this, by averaging its pixels."""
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
        """Return this mask stretched as the image was, if it was drawn on oblong pixels."""
        if self.file_size == image.stored_size:
            return replace(self, file_size=image.file_size)
        return self

    def for_display(self) -> NDArray[np.uint8]:
        """Return an RGB image of (height, width, 3), brightened to fill the range."""
        colours = np.array([COLOURS[name] for name in self.display_colours()], np.float32)
        planes = np.tensordot(colours.T, np.moveaxis(self.pixels, 2, 0), 1)
        # The floor keeps the noise of an empty image from being brightened to white.
        floor = min(5 / self.camera.top, 0.02)
        white = max(float(np.percentile(planes[:, ::2, ::2], 99.8)), floor)
        return np.dstack(list(np.asarray(255 * np.clip(planes / white, 0, 1), np.uint8)))

    def display_colours(self) -> tuple[str, ...]:
        """Return the file's colours if they differ, and else red, green, blue and then grey."""
        if all(self.colours) and len(set(self.colours)) > 1:
            return self.colours
        count = self.pixels.shape[2]
        if count == 1:
            return ("grey",)
        return tuple(RGB[index] if index < len(RGB) else "grey" for index in range(count))


def surroundings(outline: Points) -> Box:
    """Return the box around an outline, with a margin of background."""
    margin = CLOSE_UP_MARGIN * np.ptp(outline, axis=0).max()
    (left, top), (right, bottom) = outline.min(axis=0) - margin, outline.max(axis=0) + margin
    return left, top, right + 1, bottom + 1
