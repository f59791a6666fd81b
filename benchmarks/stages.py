"""How often the suggested stage is right, on unseen genes. It needs the extra `training`."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import Tensor
from training.anatomy.examples import Examples, planes_of, read_examples
from training.anatomy.fitting import answers, fit_stage
from training.anatomy.networks import StageNetwork

from embryomap.demo.files import photograph
from embryomap.imaging.anatomy import as_oriented, read_pose
from embryomap.imaging.stage import RANGES, Suggestion
from embryomap.measure.staging import LEAST_RANGE_CONFIDENCE, stage_remark

SCORED_FOLD = 1  # The design was chosen on fold 0.
CONFIDENCES = (0, 0.5, 0.7, 0.9, 1)


def run(data: Path) -> Iterator[str]:
    examples = read_examples(data)
    is_held_out = (examples.rows["fold"] == SCORED_FOLD) | (examples.rows["source"] == "colour")
    network = fit_stage(examples.where(~is_held_out), seed=0)
    yield from unseen_genes(network, examples.where(is_held_out))


def suggestions(network: StageNetwork, planes: Tensor) -> list[Suggestion]:
    """Orient each embryo with the shipped network of pose, as the workflow does, and stage it."""
    oriented = [torch.from_numpy(as_oriented(own, read_pose(own))) for own in planes.numpy()]
    return [Suggestion(own) for own in answers(network, torch.stack(oriented)).tolist()]


def unseen_genes(network: StageNetwork, examples: Examples) -> Iterator[str]:
    staged = examples.where(examples.rows["source"] == "staged")
    suggested, true = suggestions(network, staged.planes), staged.rows["first"].to_numpy(int)
    errors = np.abs([one.stage for one in suggested] - true)
    yield f"{len(true)}: {np.mean(errors == 0):.1%} exact, {np.mean(errors < 2):.1%} within one"
    calls = pd.DataFrame({"confidence": [s.confidence for s in suggested], "right": errors == 0})
    for _, within in calls.groupby(pd.cut(calls["confidence"], CONFIDENCES), observed=True):
        yield "{} at a mean confidence of {:.2f}: {:.0%} exact".format(len(within), *within.mean())
    for shift in (0, 3):
        stated = np.where(true > 10, true - shift, true + shift).astype(str)
        flagged = np.mean([bool(remark) for remark in map(stage_remark, suggested, stated)])
        yield f"stated {shift} stages off: {flagged:.1%} flagged"

    colour = examples.rows.query("source == 'colour'")
    ranges = {span: name for name, span in RANGES.items()}
    colour = colour.assign(
        stage=[ranges[span] for span in zip(colour["first"], colour["last"], strict=True)]
    )
    judged = _judged(colour, suggestions(network, torch.stack(list(_photographed(colour["path"])))))
    for view, within in judged.groupby("view"):
        yield f"colour, as photographs, {view or 'no stated'} view: {_score(within)}"


def _photographed(paths: "pd.Series[str]") -> Iterator[Tensor]:
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        for path in paths:
            cutout = np.asarray(Image.open(path).convert("RGB"))
            pixels, _ = photograph(cutout, rng.uniform(-180, 180), rng.uniform(0.8, 1.5))
            Image.fromarray(pixels).save(raw := f"{folder}/{Path(path).name}")
            yield planes_of(raw)


def _judged(sheet: pd.DataFrame, suggested: list[Suggestion]) -> pd.DataFrame:
    pairs = list(zip(suggested, sheet["stage"], strict=True))
    return sheet.assign(
        right=[s.bdgp_range == stated for s, stated in pairs],
        used=[s.range_confidence >= LEAST_RANGE_CONFIDENCE for s in suggested],
        flagged=[bool(stage_remark(*pair)) for pair in pairs],
    )


def _score(judged: pd.DataFrame) -> str:
    used = judged[judged["used"]]
    return (
        f"{judged['right'].mean():.1%} of {len(judged)} in their range; auto takes {len(used)}, "
        f"{used['right'].mean():.1%} rightly; {judged['flagged'].mean():.1%} flagged"
    )
