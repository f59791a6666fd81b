"""The time to outline a decoded photograph, beside SAM 2.1's. It needs the extra `training`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from training.outlines.labelling import SAM, sam_mask
from transformers import Sam2Model

from benchmarks.common import seconds
from embryomap.imaging.outliner import find_outlines
from embryomap.io.microscopes.images import OUTLINING_SIDE, read_picture


def median_seconds(paths: list[Path]) -> float:
    times = []
    for path in paths:
        picture = read_picture(path, longest_side=OUTLINING_SIDE)
        times.append(seconds(partial(find_outlines, picture, partial(read_picture, path)), 5))
    return float(np.median(times))


def run(data: Path) -> Iterator[str]:
    torch.set_num_threads(1)
    paths = sorted(data.glob("bdgp-photos/*.*"))
    ours = median_seconds(paths)
    # SAM's time is the same for any picture, since it resizes them all alike.
    pixels = read_picture(paths[0], longest_side=OUTLINING_SIDE).pixels
    model = Sam2Model.from_pretrained(SAM).eval()
    peer = seconds(lambda: sam_mask(model, pixels, [40, 70, 370, 220]), 2)
    yield f"photographs: ours {ours * 1e3:.1f} ms, SAM {peer:.2f} s: {peer / ours:.0f}x as fast"
    cutouts = sorted(data.glob("flyexpress-grey/images/*"))[::50]
    yield f"cut-outs of 80 x 32 pixels: {median_seconds(cutouts) * 1e3:.1f} ms"
