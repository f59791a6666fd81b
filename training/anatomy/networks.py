"""The networks of pose and of stage. Both take the two planes of `anatomy_planes`."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

from embryomap.imaging.anatomy import VIEW, rays
from embryomap.imaging.stage import STAGES
from training.fitting import convolution

DOWN, ACROSS = -2, -1  # The axes of a plane.
FINE, COARSE = 1.0, 3.0  # The Gaussian widths, in pixels, that part detail into two bands.
FAINTEST = 0.004  # Contrast below this is noise, and is not raised.
EDGE = 0.7  # Texture begins this many pixels inside the outline, so the background stays out.
FEATURES = 5
POSE_FEATURES = 96
# Both were chosen on the genes of fold 0. Real embryos are easier to orient than the distorted ones
# of training, and real views from above are less symmetric than the synthetic ones.
SIDE_SHARPENING = 1.4
LATERAL_HANDICAP = 1.4


def ellipse_depth() -> Tensor:
    """Return the depth plane of the ellipse that fills the view."""
    _, radii, pixels_per_radius = rays()
    return torch.tensor((1 - radii) * pixels_per_radius, dtype=torch.float32)


@cache
def _gaussians(width: float) -> list[Tensor]:
    identities = (np.eye(size, dtype=np.float32) for size in VIEW)
    return [torch.from_numpy(ndimage.gaussian_filter1d(eye, width, 0)) for eye in identities]


def blurred(planes: Tensor, width: float) -> Tensor:
    down, across = _gaussians(width)
    return down @ planes @ across.T


def features_of(planes: Tensor) -> Tensor:
    """Return five planes: fine detail, coarse detail, stain, the silhouette, and how it bulges.

    Each of the first three is divided by its contrast, so the depth of a stain matters little.
    """
    brightness, depth = planes[:, :1], planes[:, 1:]
    inside = (depth - EDGE).clamp(0, 1)
    shares = {width: blurred(inside, width) + 1e-6 for width in (FINE, COARSE)}

    def nearby(values: Tensor, width: float) -> Tensor:
        return blurred(values * inside, width) / shares[width]

    def overall(values: Tensor) -> Tensor:
        return (values * inside).mean((2, 3), keepdim=True) / inside.mean((2, 3), keepdim=True)

    levels = (brightness + 0.1).log()
    smooth = nearby(levels, FINE)
    bands = levels - smooth, smooth - nearby(levels, COARSE)
    details = [band / (nearby(band.abs(), COARSE) + FAINTEST) for band in bands]
    stain = smooth - overall(smooth)
    stain = stain / (overall(stain.abs()) + 10 * FAINTEST)
    bulge = (depth - ellipse_depth()) * (1 - depth.abs() / 4).clamp(min=0)
    texture = inside * torch.cat([*details, stain], 1)
    return torch.cat([texture, depth.clamp(-1, 1), bulge], 1)


def _levels(widths: Sequence[int], depths: Sequence[int]) -> nn.ModuleList:
    """Return convolutions in levels, each of which halves the resolution."""
    firsts = [convolution(FEATURES, widths[0], 4, 2)]
    firsts += [convolution(fine, coarse, 3, 2) for fine, coarse in pairwise(widths)]
    return nn.ModuleList(
        nn.Sequential(first, *(convolution(width, width) for _ in range(depth - 1)))
        for first, width, depth in zip(firsts, widths, depths, strict=True)
    )


class PoseNetwork(nn.Module):
    """Compares an embryo with its mirror image in the long axis.

    What the two share tells which end is anterior, and how they differ tells which side is dorsal.
    If they differ little, the embryo is seen from above or below.
    """

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            *_levels((16, 32, 48, 64), (1, 2, 2, 1)),
            nn.Dropout(0.2),
            nn.Conv2d(64, POSE_FEATURES, (2, 5)),
            nn.ReLU(),
            nn.Flatten(),
        )
        self.anterior_head = nn.Linear(POSE_FEATURES, 1)
        self.dorsal_head = nn.Linear(POSE_FEATURES, 1, bias=False)
        self.view_head = nn.Linear(2 * POSE_FEATURES, 1)

    def scores(self, features: Tensor) -> Tensor:
        """Return the log-odds that anterior is left, that dorsal is up, and of a lateral view."""
        pairs = torch.cat([features, features.flip(DOWN)])
        one, other = self.trunk(pairs.contiguous(memory_format=torch.channels_last)).chunk(2)
        shared, difference = (one + other) / 2, one - other
        view = self.view_head(torch.cat([shared, difference.abs()], 1))
        return torch.cat([self.anterior_head(shared), self.dorsal_head(difference), view], 1)

    def forward(self, planes: Tensor) -> Tensor:
        """Return the three probabilities. Both ends are tried, so that mirror images agree."""
        features = features_of(planes)
        as_it_lies, mirrored = self.scores(torch.cat([features, features.flip(ACROSS)])).chunk(2)
        anterior, dorsal, lateral = (as_it_lies + mirrored * torch.tensor([-1, 1, 1])).T / 2
        logits = SIDE_SHARPENING * anterior, SIDE_SHARPENING * dorsal, lateral - LATERAL_HANDICAP
        return torch.stack(logits, 1).sigmoid()


class StageNetwork(nn.Module):
    """Scores each stage of an embryo that has anterior left and dorsal up.

    Every level has a say, through its means over a coarse grid, since young embryos differ in fine
    texture and older ones in where their organs lie.
    """

    def __init__(self) -> None:
        super().__init__()
        widths = (24, 56, 88)
        self.levels = _levels(widths, (2, 2, 2))
        self.pools = nn.ModuleList(nn.AvgPool2d(side) for side in (4, 4, 2))
        inputs = 40 * widths[0] + 10 * widths[1] + 10 * widths[2]
        self.head = nn.Sequential(
            nn.BatchNorm1d(inputs, affine=False), nn.Dropout(0.4), nn.Linear(inputs, len(STAGES))
        )

    def scores(self, features: Tensor) -> Tensor:
        maps, pooled = features.contiguous(memory_format=torch.channels_last), []
        for level, pool in zip(self.levels, self.pools, strict=True):
            maps = level(maps)
            pooled.append(pool(maps).flatten(1))
        return 0.15 * torch.as_tensor(self.head(torch.cat(pooled, 1)))

    def forward(self, planes: Tensor) -> Tensor:
        """Return the probability of each stage."""
        return self.scores(features_of(planes)).softmax(1)
