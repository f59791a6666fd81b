"""Train the finder and the refiner, and write them into the package.

    python -m training.outlines ../shared/data

The networks learn from synthetic scenes that are painted with BDGP's embryos (Tomancak et al. 2002,
2007; Hammonds et al. 2013), as FlyExpress standardised them (Kumar et al. 2011).
"""

import argparse
import time
from collections import defaultdict, deque
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator

from embryomap.imaging.network_inputs import egg_size
from training.fitting import Optimiser, export, make_repeatable
from training.outlines.examples import Example, examples_of, real_scene
from training.outlines.networks import Finder, Refiner
from training.outlines.painting import Scene, paint_scene
from training.outlines.shapes import Stock, pick, read_stock

STEPS = 12000
UNTRAINED_STEPS = 200  # Until then, the finder marks only noise.
FIXED_NORMALISATION = 0.79  # From this fraction of the steps on.
BATCH = 16
CLOSER_SHARE = 0.35  # Of the finder's batches.
NEW_SCENES = 3  # Painting is slow, so a step adds only so many scenes to those that it draws from.
FIRST_SCENES, KEPT_EXAMPLES = 300, 4000
CUTOUT_SHARE, FRAME_SHARE = 0.08, 0.03  # The other scenes are painted.


class Pool:
    """The latest examples, by the shape of their input."""

    def __init__(self) -> None:
        self.examples: dict[tuple[int, ...], deque[Example]] = defaultdict(
            lambda: deque(maxlen=KEPT_EXAMPLES)
        )
        self.shapes: list[tuple[int, ...]] = []

    def add(self, examples: list[Example]) -> None:
        for planes, targets in examples:
            self.examples[planes.shape].append((planes.astype(np.float16), targets))
            self.shapes.append(planes.shape)

    def batch(self, rng: Generator) -> tuple[torch.Tensor, torch.Tensor]:
        examples = self.examples[pick(rng, self.shapes)]
        chosen = [examples[index] for index in rng.integers(len(examples), size=BATCH)]
        planes, targets = (torch.from_numpy(np.stack(part)) for part in zip(*chosen, strict=True))
        return planes.float(), targets


def new_scene(rng: Generator, stock: Stock) -> Scene:
    draw = rng.random()
    if draw < CUTOUT_SHARE:
        return real_scene(rng, *pick(rng, stock.cutouts), is_frame=False)
    if draw < CUTOUT_SHARE + FRAME_SHARE:
        return real_scene(rng, *pick(rng, stock.frames), is_frame=True)
    return paint_scene(rng, stock)


def mosaics(batch: torch.Tensor) -> torch.Tensor:
    """Join a batch's pictures in fours, so that the finder also learns far from any frame."""
    return torch.cat(torch.cat(batch.chunk(2), dim=2).chunk(2), dim=3)


def batches(
    rng: Generator, pictures: Pool, closer_looks: Pool, strips: Pool
) -> list[tuple[torch.Tensor, ...]]:
    """Return a batch for each network, mirrored at random."""
    if rng.random() < CLOSER_SHARE:
        planes, targets = map(mosaics, closer_looks.batch(rng))
    else:
        planes, targets = pictures.batch(rng)
    axes = [axis for axis in (2, 3) if rng.random() < 0.5]
    planes, targets = planes.flip(axes), targets.flip(axes)
    if rng.random() < 0.4:
        planes, targets = planes.transpose(2, 3), targets.transpose(2, 3)
    rows, row_targets = strips.batch(rng)
    if rng.random() < 0.5:
        rows, row_targets = rows.flip(2), row_targets.flip(2)
    return [(planes, targets), (rows, row_targets)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    make_repeatable(arguments.seed)
    cv2.setNumThreads(1)
    finder, refiner = Finder(), Refiner()
    networks = torch.nn.ModuleList([finder, refiner]).to(memory_format=torch.channels_last)
    optimiser = Optimiser(networks)

    rng = np.random.default_rng(arguments.seed)
    stock = read_stock(arguments.data, rng)
    pictures, closer_looks, strips = Pool(), Pool(), Pool()
    started, losses = time.monotonic(), []
    for step in range(1, arguments.steps + 1):
        networks.eval()
        for _ in range(NEW_SCENES if pictures.shapes else FIRST_SCENES):
            scene = new_scene(rng, stock)
            proposer = finder.predict if step > UNTRAINED_STEPS else None
            longest = max(map(egg_size, scene.outlines), default=0)
            is_closer = longest < 0.55 * max(scene.depth.shape) and rng.random() < 0.7
            picture, its_strips = examples_of(rng, scene, is_closer, proposer, refiner.predict)
            (closer_looks if is_closer else pictures).add([picture])
            strips.add(its_strips)
        refiner.train()
        # The finder's batches are each of one sort. At the end it learns with the fixed
        # normalisation that it will be used with, and not with each batch's own.
        finder.train(step < FIXED_NORMALISATION * arguments.steps)
        for loss_of, (planes, targets) in zip(
            (finder.loss, refiner.loss), batches(rng, pictures, closer_looks, strips), strict=True
        ):
            loss = loss_of(planes.contiguous(memory_format=torch.channels_last), targets)
            loss.backward()
            losses.append(loss.item())
        # The rate rises briefly, holds, and falls to nothing over the last 60% of the steps.
        optimiser.step(min(step / 30, 1, (1 - step / arguments.steps) / 0.6))
        if step % 100 == 0 or step == arguments.steps:
            means = np.reshape(losses, (-1, 2)).mean(axis=0).round(3)
            print(f"step {step}, {time.monotonic() - started:.0f} s: losses {means}", flush=True)
            losses.clear()
    export(finder, "finder", (5, 96, 128), any_size=True)
    export(refiner, "refiner", (7, 144, 48))


if __name__ == "__main__":
    main()
