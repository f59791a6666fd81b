"""What outlining learns about one image."""

from dataclasses import dataclass

from embryomap.arrays import Points
from embryomap.mesh.ellipse import Ellipse


@dataclass(frozen=True)
class Embryo:
    """The outline and its ellipse, in the file's pixels."""

    outline: Points
    ellipse: Ellipse


@dataclass(frozen=True)
class Rejection:
    reason: str


Finding = Embryo | Rejection
