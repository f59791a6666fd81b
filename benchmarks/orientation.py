"""How often orientations and views are called, and are right. It needs the extra `training`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from PIL import Image
from training.anatomy.examples import Examples, planes_of, read_examples
from training.anatomy.fitting import answers, fit_pose

from embryomap.imaging.anatomy import DORSAL_OR_VENTRAL, LATERAL, Pose
from embryomap.imaging.embryo import Embryo
from embryomap.imaging.orientation import FLIPS
from embryomap.imaging.stage import RANGES
from embryomap.imaging.standard_view import CoarseEmbryoImage
from embryomap.io.results.images import AUTOMATIC
from embryomap.io.sheets.labels import parse_flip
from embryomap.io.sheets.samples import read_sheet
from embryomap.measure.orienting import Orientation, orient_embryos
from embryomap.measure.outlining import outline_file
from embryomap.measure.sources import Row
from embryomap.measure.stains import Stain, usable_stains
from embryomap.mesh.ellipse import MIRRORS

PHOTOGRAPHS = {
    "embryo.png": "DV",
    "insitu165687.jpe": "none",
    "insitu76293.jpg": "none",
    "touching1.jpg": "DV",
    "touching4.jpg": "DV",
    "touching6.jpg": "none",
    "touchingEmb.jpg": "none",
}
"""Model-labelled flips of the photographs that are plainly lateral."""
TURNS = range(15, 360, 30)


def run(data: Path) -> Iterator[str]:
    yield from shipped(data)
    examples = read_examples(data)
    yield from unseen_genes(examples)
    yield from unseen_stages(data, examples)


def unseen_genes(examples: Examples) -> Iterator[str]:
    """Score the views of two folds, each with a network that has seen none of its genes."""
    scored = []
    for fold in (0, 1):
        is_held_out = examples.rows["fold"] == fold
        network, held_out = fit_pose(examples.where(~is_held_out), 0), examples.where(is_held_out)
        views = [Pose(*chances).view for chances in answers(network, held_out.planes).tolist()]
        scored.append(held_out.rows.assign(suggested=views))
    rows = pd.concat(scored).query("view != ''")
    rows["view"] = rows["view"].where(rows["view"] == LATERAL, DORSAL_OR_VENTRAL)
    rows["source"] = rows["source"].replace("staged", "grey")
    rows["age"] = np.where(rows["last"] <= 6, "to stage 6", "later")
    for keys in (["view"], ["view", "source"], ["view", "age"]):
        for names, own in rows.groupby(keys):
            right, abstained = own["suggested"] == own["view"], own["suggested"] == ""
            yield (
                f"views of unseen genes, {', '.join(map(str, names))}: {right.mean():.0%} of "
                f"{len(own)} right, {abstained.mean():.0%} not called"
            )


def unseen_stages(data: Path, examples: Examples) -> Iterator[str]:
    """Orient each stage of the grey set, flipped at random, by a network that never saw it."""
    sheet = read_sheet(data / "flyexpress-grey/samples.tsv")
    rng, everything = np.random.default_rng(0), []
    for stage, tested in sheet.groupby("stage"):
        first, last = RANGES[str(stage)]
        photos = tested["image"].str.extract(r"(\d+)")[0]
        is_held_out = (examples.rows["last"] >= first) & (examples.rows["first"] <= last)
        network = fit_pose(examples.where(~is_held_out & ~examples.rows["photo"].isin(photos)), 0)
        chances = answers(network, torch.stack([planes_of(path) for path in tested["path"]]))
        flips = rng.integers(4, size=len(tested))
        stains = [
            _mirrored(_stain(row.path, row.gene), flip, Pose(*own))
            for row, flip, own in zip(tested.itertuples(), flips, chances.tolist(), strict=True)
        ]
        calls = orient_embryos(stains).values()
        everything += (judged := list(zip(calls, np.take(FLIPS, flips), strict=True)))
        yield f"grey stage {stage}, trained without it: {_score(judged)}"
    yield f"grey, all three: {_score(everything)}"


def shipped(data: Path) -> Iterator[str]:
    """Score the shipped network on raw photographs, of which it has seen none."""
    photographs = {data / "bdgp-photos" / name: flip for name, flip in PHOTOGRAPHS.items()}
    yield f"lateral photographs: {_turned(photographs)}"
    labels = pd.read_csv(data / "bdgp-thumbnails/labels.tsv", sep="\t", keep_default_na=False)
    single = labels[labels["shows"] == "one embryo"]
    for name, chosen in (
        ("with a flag", single["flip"] != ""),
        ("with no flag, taken as none", single["flip"] == ""),
    ):
        flags = {
            data / "bdgp-thumbnails" / i: parse_flip(f) or "none"
            for i, f in single[chosen][["image", "flip"]].to_numpy()
        }
        yield f"thumbnails {name}: {_turned(flags)}"


def _stain(path: str, gene: str = "", found: Embryo | None = None) -> Stain:
    """Return an image's stain, measured by darkness so that none is rejected for its dye."""
    row = Row(path, path, gene=gene, view=LATERAL)
    return usable_stains([row], {path: found or outline_file(path)}, "darkness")[0]


def _mirrored(stain: Stain, flip: int, pose: Pose) -> Stain:
    """Mirror a stain and its pose. The network answers a mirror image in just this way."""
    across, down = MIRRORS[FLIPS[flip]]
    sketch = CoarseEmbryoImage(
        *(part[::down, ::across] for part in vars(stain.embryo.sketch).values())
    )
    pose = Pose(0.5 + across * (pose.anterior_left - 0.5), 0.5 + down * (pose.dorsal_up - 0.5))
    return replace(stain, embryo=replace(stain.embryo, sketch=sketch, pose=pose))


def _alone(stain: Stain) -> Orientation:
    return orient_embryos([stain])[stain.row.embryo_id]


def _turned(flips: dict[Path, str]) -> str:
    judged = []
    with TemporaryDirectory() as folder:
        for path, flip in flips.items():
            if not isinstance(upright := outline_file(str(path)), Embryo):
                continue
            image = Image.open(path).convert("RGB")
            image.thumbnail((760, 760))
            for turn in TURNS:
                _rotate(image, turn).save(turned := f"{folder}/turned.bmp")
                if isinstance(embryo := outline_file(turned), Embryo):
                    is_over = (
                        abs((upright.ellipse.tilt + turn - embryo.ellipse.tilt) % 360 - 180) < 90
                    )
                    truth = FLIPS[list(MIRRORS).index(flip) ^ (3 * is_over)]
                    judged.append((_alone(_stain(turned, found=embryo)), truth))
    return f"{len(flips)} embryos at {len(TURNS)} angles, {_score(judged)}"


def _rotate(image: Image.Image, degrees: int) -> Image.Image:
    """Rotate an image clockwise, and fill the new corners by continuing its edge."""
    margin = image.width // 2
    padded = Image.fromarray(
        np.pad(np.asarray(image), ((margin, margin), (margin, margin), (0, 0)), "edge")
    )
    left, top = (round((side - 1.1 * image.width) / 2) for side in padded.size)
    turned = padded.rotate(-degrees, Image.Resampling.BICUBIC)
    return turned.crop((left, top, padded.width - left, padded.height - top))


def _score(judged: Sequence[tuple[Orientation, str]]) -> str:
    right = [call.flip == truth for call, truth in judged if call.source == AUTOMATIC]
    return f"{len(right) / len(judged):.1%} of {len(judged)} called, {np.mean(right):.1%} right"
