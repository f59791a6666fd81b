"""What outlining learns about one image."""

from dataclasses import dataclass

import numpy as np

from embryomap.arrays import Floats, Points
from embryomap.imaging.anatomy import Pose
from embryomap.imaging.kinds import Kind
from embryomap.imaging.picture import Box, CameraRange
from embryomap.imaging.quality import Scores
from embryomap.imaging.stage import Suggestion
from embryomap.imaging.standard_view import CoarseEmbryoImage
from embryomap.mesh.ellipse import Ellipse


@dataclass(frozen=True)
class Embryo:
    """Positions are in the file's pixels. `light` holds the coefficients of the background."""

    outline: Points
    ellipse: Ellipse
    scores: Scores
    outlined_from: str
    kind: Kind
    light: Floats
    saturated: list[float]
    lost_light: list[float]
    camera: CameraRange
    colours: tuple[str, ...]
    only_channel: int | None
    pixel_size: float | None
    projection: str
    size: tuple[int, int]
    pose: Pose
    sketch: CoarseEmbryoImage
    stage: Suggestion | None = None
    gamma: str = ""  # As in Picture.
    light_box: Box | None = None  # The part of the file that `light` spans, unless it is all.
    digest: str = ""  # Of the picture's pixels, if it is so small that outlining read all of them.

    @property
    def length_um(self) -> float | None:
        """From tip to tip along the long axis, where the pixels' size is known."""
        length = float(np.ptp(self.ellipse.level(self.outline)[:, 0]))
        return self.pixel_size and round(length * self.pixel_size, 1)


@dataclass(frozen=True)
class Rejection:
    """`outline` is what was taken for the embryo, if anything was."""

    reason: str
    outline: Points | None = None
    kind: str = ""
    scores: Scores | None = None


Finding = Embryo | Rejection
