"""Read how an embryo lies and how old it is, with two small networks (see training/anatomy).

Both see the embryo levelled, and stretched to the size of the pictures that they learnt from.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from embryomap.arrays import Floats, Points
from embryomap.imaging.networks import run_network
from embryomap.imaging.stage import Suggestion
from embryomap.imaging.standard_view import standard_view
from embryomap.mesh.ellipse import Ellipse

VIEW = (32, 80)
SHORTEST = 60  # With fewer pixels from tip to tip, an embryo gets no stage and no view.
LATERAL, DORSAL_OR_VENTRAL = "lateral", "dorsal or ventral"
SYMMETRIC_VIEWS = ("dorsal", "ventral")  # These views of the sheet have no dorsal side to find.
LEAST_VIEW_CHANCE = 0.55


@dataclass(frozen=True)
class Pose:
    """The probabilities that a levelled embryo lies in each way. `lateral` is None if unknown."""

    anterior_left: float
    dorsal_up: float
    lateral: float | None = None

    @property
    def view(self) -> str:
        """The suggested view, or an empty text if neither is likely enough."""
        if self.lateral is None or max(self.lateral, 1 - self.lateral) < LEAST_VIEW_CHANCE:
            return ""
        return LATERAL if self.lateral > 0.5 else DORSAL_OR_VENTRAL


def read_pose_and_stage(
    grey: Floats, outline: Points, tilt: float, is_transmitted: bool
) -> tuple[Pose, Suggestion | None]:
    """Return an embryo's pose and its stage.

    The networks learnt from transmitted light. Of a glowing embryo they are shown only the shape,
    which tells which way it faces, but neither its view nor its stage.
    """
    planes = anatomy_planes(grey, outline, tilt)
    if not is_transmitted:
        planes[0] = 1
    pose = read_pose(planes)
    length = np.ptp(Ellipse(0, 0, 1, 1, tilt).level(outline)[:, 0])
    if not is_transmitted or length < SHORTEST:
        return replace(pose, lateral=None), None
    (chances,) = run_network("stage", as_oriented(planes, pose))
    return pose, Suggestion(chances.astype(float).round(3).tolist())


def read_pose(planes: Floats) -> Pose:
    (chances,) = run_network("pose", planes)
    return Pose(*chances.astype(float).round(5).tolist())


def as_oriented(planes: Floats, pose: Pose) -> Floats:
    """Mirror the planes so that anterior is likelier to be left, and dorsal up."""
    down, across = (1 if chance >= 0.5 else -1 for chance in (pose.dorsal_up, pose.anterior_left))
    return np.ascontiguousarray(planes[:, ::down, ::across])


def anatomy_planes(grey: Floats, outline: Points, tilt: float) -> Floats:
    """Return the (2, 32, 80) brightness of each pixel of the view, and its depth in the embryo.

    The brightest is 1. Depth is in pixels, along the ray from the centre, and is negative outside.
    """
    x, y = Ellipse(0, 0, 1, 1, tilt).level(outline).T
    x, y = (2 * (along - along.min()) / np.ptp(along) - 1 for along in (x, y))
    angles, radii, pixels_per_radius = rays()
    reach = np.interp(angles, np.arctan2(y, x), np.hypot(x, y), period=2 * np.pi)
    depth = (reach - radii) * pixels_per_radius
    view = standard_view(grey, outline, tilt, "none", VIEW).clip(0)
    brightness = view / (view[depth > 1].max() + 1e-9)
    return np.array([brightness, depth], np.float32)


@cache
def rays() -> tuple[Floats, Floats, Floats]:
    """Return each pixel's angle and radius, and the pixels that a unit of radius spans there.

    The ellipse that fills the view has a radius of 1.
    """
    x, y = np.meshgrid(*((np.arange(side) + 0.5) / side * 2 - 1 for side in VIEW[::-1]))
    radii = np.hypot(x, y)
    return np.arctan2(y, x), radii, radii / np.hypot(2 * x / VIEW[1], 2 * y / VIEW[0])
