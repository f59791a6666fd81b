"""How often the suggested stage is right, on unseen genes and on other kinds of image."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from training.stage import held_out, labels_of, scores_of, temperature
from training.stage_examples import examples

from embryomap.arrays import Floats
from embryomap.demo.files import photograph
from embryomap.imaging.embryo import Embryo
from embryomap.imaging.stage import Suggestion
from embryomap.imaging.stage_network import Model, softmax
from embryomap.io.sheets.samples import read_sheet
from embryomap.measure.outlining import outline_file
from embryomap.measure.staging import LEAST_RANGE_CONFIDENCE, stage_remark

CONFIDENCES = (0, 0.5, 0.7, 0.9, 1)


def run(data: Path) -> Iterator[str]:
    yield from other_sets(data)
    rows, features = examples(data / "flyexpress-staged/stages.tsv", seed=0)
    yield from unseen_genes(*held_out(rows, features, seed=0), features)


def unseen_genes(model: Model, rows: pd.DataFrame, features: Floats) -> Iterator[str]:
    """Score the model on held-out genes. Each half of them is calibrated on the other."""
    scores, labels = scores_of(model, rows, features[:, 0]), labels_of(rows)
    halves = rows["group"].to_numpy() % 2
    divisors = np.array([temperature(scores[halves != k], labels[halves != k]) for k in (0, 1)])
    chances = softmax(scores / divisors[halves, None])
    errors = np.abs(chances.argmax(axis=1) - labels)
    yield f"{len(rows)}: {np.mean(errors == 0):.1%} exact, {np.mean(errors < 2):.1%} within one"
    calls = pd.DataFrame({"confidence": chances.max(axis=1), "right": errors == 0})
    for _, within in calls.groupby(pd.cut(calls["confidence"], CONFIDENCES), observed=True):
        yield "{} at a mean confidence of {:.2f}: {:.0%} exact".format(len(within), *within.mean())
    for shift in (0, 3):
        stated = np.where(rows["stage"] > 10, rows["stage"] - shift, rows["stage"] + shift)
        pairs = zip(chances.tolist(), stated, strict=True)
        flagged = np.mean([bool(stage_remark(Suggestion(c), str(s))) for c, s in pairs])
        yield f"stated {shift} stages off: {flagged:.1%} flagged"
    distorted = scores_of(model, rows, features[:, 1]).argmax(axis=1)
    yield f"distorted, half with another embryo's stain: {np.mean(distorted == labels):.1%} exact"


def other_sets(data: Path) -> Iterator[str]:
    """Score the shipped model on images it has not learnt from. Abstaining counts as wrong."""
    staged = pd.read_csv(data / "flyexpress-staged/stages.tsv", sep="\t")
    learnt = {Path(name).stem for name in staged["image"]}
    colour, grey = (
        sheet[[Path(name).stem not in learnt for name in sheet["image"]]]
        for sheet in (read_sheet(data / f"flyexpress-{k}/samples.tsv") for k in ("colour", "grey"))
    )
    judged = _judged(colour, list(_photographed(colour["path"])))
    yield f"colour, as photographs: {_score(judged)}"
    for view, within in judged.groupby("view"):
        yield f"  {view or 'no stated'} view: {_score(within)}"
    yield f"grey: {_score(_judged(grey, [_suggestion(path) for path in grey['path']]))}"


def _photographed(paths: "pd.Series[str]") -> Iterator[Suggestion | None]:
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        for path in paths:
            cutout = np.asarray(Image.open(path).convert("RGB"))
            pixels, _ = photograph(cutout, rng.uniform(-180, 180), rng.uniform(0.8, 1.5))
            Image.fromarray(pixels).save(raw := f"{folder}/raw.bmp")
            yield _suggestion(raw)


def _suggestion(path: str) -> Suggestion | None:
    return found.stage if isinstance(found := outline_file(path), Embryo) else None


def _judged(sheet: pd.DataFrame, suggestions: list[Suggestion | None]) -> pd.DataFrame:
    pairs = list(zip(suggestions, sheet["stage"], strict=True))
    return sheet.assign(
        right=[s is not None and s.bdgp_range == stated for s, stated in pairs],
        used=[s is not None and s.range_confidence >= LEAST_RANGE_CONFIDENCE for s in suggestions],
        flagged=[bool(stage_remark(*pair)) for pair in pairs],
    )


def _score(judged: pd.DataFrame) -> str:
    used = judged[judged["used"]]
    return (
        f"{judged['right'].mean():.1%} of {len(judged)} in their range; auto takes {len(used)}, "
        f"{used['right'].mean():.1%} rightly; {judged['flagged'].mean():.1%} flagged"
    )
