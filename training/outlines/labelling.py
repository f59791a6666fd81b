"""Label real frames with SAM 2.1 (Ravi et al. 2024), which needs the `transformers` package.

    python -m training.outlines.labelling ../shared/data

`real_frames.json` gives each frame's box (left, top, right, bottom), and this fills in its outline.
Look at every outline, and delete the frames whose outline is wrong.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import Sam2Model

from embryomap.arrays import Floats
from embryomap.imaging.outlines import trace
from embryomap.mesh.polygon import resample
from training.outlines.shapes import LABELS, read_rgb

SAM = "facebook/sam2.1-hiera-tiny"
SAM_SIDE = 1024
IMAGENET_MEAN, IMAGENET_SD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@torch.inference_mode()
def sam_mask(model: Sam2Model, pixels: Floats, box: list[float]) -> Floats:
    """Return the probability that each pixel of an RGB picture is of the object in the box."""
    height, width = pixels.shape[:2]
    square = (cv2.resize(pixels, (SAM_SIDE, SAM_SIDE)) - IMAGENET_MEAN) / IMAGENET_SD
    corners = (np.reshape(box, (2, 2)) + 0.5) * SAM_SIDE / (width, height)
    logits = model(
        pixel_values=torch.tensor(square).permute(2, 0, 1)[None].float(),
        input_boxes=torch.tensor(corners).reshape(1, 1, 4).float(),
        multimask_output=False,
    ).pred_masks[0, 0, 0]
    return np.asarray(cv2.resize(logits.sigmoid().numpy(), (width, height)))


def main(data: Path) -> None:
    model, frames = Sam2Model.from_pretrained(SAM).eval(), json.loads(LABELS.read_text())
    for name, frame in frames.items():
        outline = trace(sam_mask(model, read_rgb(data / name), frame["box"]))
        frame["outline"] = resample(outline, 64).round(1).tolist()
    lines = [f"{json.dumps(name)}: {json.dumps(frame)}" for name, frame in frames.items()]
    LABELS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
