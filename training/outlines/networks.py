"""The two U-Nets, and their losses."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from embryomap.arrays import Floats
from embryomap.imaging.network_inputs import STRIP_OVERLAP
from training.fitting import convolution


class UNet(nn.Module):
    """A U-Net that works at half its input's resolution, and gives four outputs for each pixel."""

    def __init__(self, inputs: int, widths: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.stem = convolution(inputs, widths[0], 4, 2)
        self.down = nn.ModuleList(
            nn.Sequential(convolution(fine, coarse, 3, 2), convolution(coarse, coarse))
            for fine, coarse in pairwise(widths)
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(convolution(width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], 4 * outputs, 3, padding=1)

    def forward(self, planes: Tensor) -> Tensor:
        levels = [self.stem(planes)]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            features = up(levels.pop() + functional.interpolate(narrow(features), scale_factor=2.0))
        return functional.pixel_shuffle(self.head(features), 2)


class Finder(UNet):
    """Gives the logits of body and core for each pixel."""

    def __init__(self) -> None:
        super().__init__(5, (16, 32, 48, 64, 80), 2)

    @torch.no_grad()
    def predict(self, planes: Floats) -> Floats:
        return np.asarray(self(torch.from_numpy(planes)[None])[0].numpy())

    def loss(self, planes: Tensor, targets: Tensor) -> Tensor:
        logits = self(planes)
        chances = logits.sigmoid()
        # The Dice term gives a few small embryos as much weight as a large one.
        shared, total = (chances * targets).sum((2, 3)), (chances + targets).sum((2, 3))
        dice = 1 - (2 * shared + 20) / (total + 20)
        return functional.binary_cross_entropy_with_logits(logits, targets) + 0.5 * dice.mean()


class Refiner(nn.Module):
    """Gives, for each row of a strip, the logits of the edge's column and of three verdicts.

    They are that the guide follows one embryo, that a neighbour touches it, and that one overlaps.
    """

    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet(7, (16, 32, 48, 64), 4)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.unet(planes)[:, :, STRIP_OVERLAP:-STRIP_OVERLAP]
        return maps[:, 0], 3 * maps[:, 1:].mean(dim=3)

    @torch.no_grad()
    def predict(self, planes: Floats) -> Floats:
        """Return the logits of the edge's column."""
        return np.asarray(self(torch.from_numpy(planes)[None])[0][0].numpy())

    def loss(self, planes: Tensor, targets: Tensor) -> Tensor:
        edges, verdicts = self(planes)
        columns = torch.arange(edges.shape[2])
        # The two columns beside the edge share its weight, so that their mean is its exact place.
        wanted = (1 - (columns - targets[:, 0, :, None]).abs()).clamp(min=0)
        surprise = -(wanted * edges.log_softmax(dim=2)).sum(dim=2) * (0.1 + 0.9 * targets[:, 1])
        verdict_loss = functional.binary_cross_entropy_with_logits(verdicts, targets[:, 1:])
        return surprise.mean() + 4 * verdict_loss
