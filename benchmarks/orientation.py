"""How often the orientation model is sure, and how often it is then right."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from training.orientation import examples, train

from embryomap.imaging.embryo import Embryo
from embryomap.imaging.orientation import FLIPS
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
    sheets = [f"{data}/flyexpress-{kind}/samples.tsv" for kind in ("grey", "colour")]
    rows, features = examples(sheets, seed=0)
    rng, everything = np.random.default_rng(0), []
    for stage, tested in rows[rows["path"].str.contains("grey")].groupby("stage"):
        others = (rows["stage"] != stage).to_numpy()
        model = train(features[others], rows["stage"][others], seed=0)
        # Mirroring an image permutes its four views, as the tests of the features show.
        flips = rng.integers(4, size=len(tested))
        views = features[rows.index.get_indexer(tested.index), 0]
        mirrored = np.take_along_axis(views, (flips[:, None] ^ np.arange(4))[..., None], axis=1)
        stains = [
            _mirrored(_stain(row.path, row.gene), flip, chances.tolist())
            for row, flip, chances in zip(
                tested.itertuples(), flips, model.probabilities(mirrored), strict=True
            )
        ]
        calls = orient_embryos(stains).values()
        everything += (judged := list(zip(calls, np.take(FLIPS, flips), strict=True)))
        yield f"grey stage {stage}, trained without it: {_score(judged)}"
    yield f"grey, all three: {_score(everything)}"

    colour = read_sheet(sheets[1]).query("view in ('dorsal', 'ventral')")
    judged = [(_alone(_stain(path, view="dorsal")), "none") for path in colour["path"]]
    yield f"dorsal and ventral views: {_score(judged)}"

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


def _stain(path: str, gene: str = "", view: str = "lateral", found: Embryo | None = None) -> Stain:
    """Return an image's stain, measured by darkness so that none is rejected for its dye."""
    row = Row(path, path, gene=gene, view=view)
    return usable_stains([row], {path: found or outline_file(path)}, "darkness")[0]


def _mirrored(stain: Stain, flip: int, chances: list[float]) -> Stain:
    across, down = MIRRORS[FLIPS[flip]]
    sketch = CoarseEmbryoImage(
        *(part[::down, ::across] for part in vars(stain.embryo.sketch).values())
    )
    return replace(stain, embryo=replace(stain.embryo, sketch=sketch, flip_probabilities=chances))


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
