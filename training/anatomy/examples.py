"""Labelled embryos, and the ways in which they are varied so that the networks generalise."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from embryomap.imaging.anatomy import VIEW, anatomy_planes
from embryomap.imaging.stage import RANGES
from embryomap.io.microscopes.images import OUTLINING_SIDE, read_picture
from embryomap.measure.outlining import outline_picture
from embryomap.mesh.ellipse import fit_ellipse
from training.anatomy.networks import ACROSS, DOWN, blurred, ellipse_depth

FOLDS = 5


@dataclass(frozen=True)
class Examples:
    """Embryos that have anterior left and dorsal up, with their (embryos, 2, 32, 80) planes.

    An embryo's stage lies from `first` to `last`. Its `view` is empty where it is not known. The
    embryos of one gene share a `fold`.
    """

    rows: pd.DataFrame
    planes: Tensor

    def where(self, keep: "pd.Series[bool]") -> "Examples":
        return Examples(self.rows[keep].reset_index(drop=True), self.planes[keep.to_numpy(bool)])


def read_examples(data: Path) -> Examples:
    rows = _labels(data)
    return Examples(rows, torch.stack([planes_of(path) for path in rows["path"]]))


@cache
def planes_of(path: str) -> Tensor:
    """Return what the networks see of an embryo, within the outline that the workflow finds."""
    picture = read_picture(path, longest_side=OUTLINING_SIDE)
    outline = outline_picture(picture).outline
    assert outline is not None, path
    grey, outline = picture.pixels.mean(axis=2), picture.from_file(outline)
    return torch.from_numpy(anatomy_planes(grey, outline, fit_ellipse(outline).tilt))


def _labels(data: Path) -> pd.DataFrame:
    """Join the three sets of FlyExpress. A photograph that is in several is kept once."""

    def table(source: str, name: str) -> pd.DataFrame:
        rows = pd.read_csv(data / f"flyexpress-{source}" / name, sep="\t", keep_default_na=False)
        paths = f"{data}/flyexpress-{source}/" + rows["image"]
        return rows.assign(source=source, path=paths, photo=rows["image"].str.extract(r"(\d+)")[0])

    staged = table("staged", "stages.tsv").merge(table("staged", "views.tsv"), "left").fillna("")
    groups = np.random.default_rng(0).permutation(staged["group"].unique())
    folds = staged["group"].map({group: index % FOLDS for index, group in enumerate(groups)})
    staged = staged.assign(first=staged["stage"], last=staged["stage"], fold=folds)
    ranged = pd.concat([table(source, "samples.tsv") for source in ("grey", "colour")])
    ranged = ranged.reset_index(drop=True)
    ranged[["first", "last"]] = [RANGES[name] for name in ranged["stage"]]
    fold_of_gene = ranged.merge(staged[["photo", "fold"]]).groupby("gene")["fold"].first()
    ranged["fold"] = ranged["gene"].map(fold_of_gene)
    # The few genes in colour have most of the dorsal and ventral views, and make two folds.
    is_colour = ranged["source"] == "colour"
    ranged.loc[is_colour, "fold"] = pd.factorize(ranged["gene"][is_colour])[0] % 2
    rows = pd.concat([staged, ranged]).drop_duplicates("photo", ignore_index=True)
    return rows[["source", "path", "photo", "view", "first", "last", "fold"]]


def sometimes(count: int, share: float) -> Tensor:
    """Choose about this share of a batch, in a shape that applies to its planes."""
    return torch.rand(count, 1, 1, 1) < share


def _up_to(count: int, most: float) -> Tensor:
    return most * torch.rand(count, 1, 1, 1)


def _smooth_noise(count: int, rows: int, columns: int) -> Tensor:
    """Return noise that is interpolated between so many rows and columns of random values."""
    down, across = (
        functional.interpolate(torch.eye(knots)[None], side, mode="linear", align_corners=True)[0]
        for knots, side in zip((rows, columns), VIEW, strict=True)
    )
    return down.T @ torch.randn(count, 1, rows, columns) @ across


def _places() -> tuple[Tensor, Tensor]:
    """Return y and x of each pixel, from -1 to 1."""
    y, x = ((torch.arange(side) + 0.5) / side * 2 - 1 for side in VIEW)
    return y[:, None].expand(VIEW), x.expand(VIEW)


def _read_at(planes: Tensor, y: Tensor, x: Tensor) -> Tensor:
    grid = torch.stack(torch.broadcast_tensors(x, y), -1)[:, 0]
    return functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)


def from_above(planes: Tensor) -> Tensor:
    """Make synthetic dorsal and ventral views, by mirroring one half of each lateral embryo.

    Real ones are never quite symmetric. So the midline is off centre, the outline is uneven, and a
    little of the lateral view remains, either way up.
    """
    count, (y, x) = len(planes), _places()
    inside = planes[:, 1:] > 1
    upper, lower = ((inside & half).sum(DOWN, keepdim=True) + 1 for half in (y < 0, y > 0))
    # The half is stretched to the new outline, which is the mean of the two sides.
    stretch = torch.where(sometimes(count, 0.5), -upper, lower) * 2 / (upper + lower)
    midline = 0.1 * _smooth_noise(count, 1, 3).clamp(-3, 3)
    across = (y - midline).abs() / torch.where(y > midline, 1 - midline, 1 + midline)
    brightness = _read_at(planes[:, :1], stretch * across, x)
    depth = (planes[:, 1:] + planes[:, 1:].flip(DOWN)) / 2
    depth = depth + _up_to(count, 0.7) * _smooth_noise(count, 2, 6)
    lateral = torch.where(sometimes(count, 0.5), planes, planes.flip(DOWN))
    return torch.cat([brightness, depth], 1).lerp(lateral, _up_to(count, 0.4))


def stain_of(planes: Tensor) -> Tensor:
    """Return the log brightness of embryos without their fine detail, to lend to others."""
    inside = (planes[:, 1:] > 1).float()
    levels = blurred((planes[:, :1] + 0.1).log() * inside, 1.2) / (blurred(inside, 1.2) + 1e-3)
    return torch.where(sometimes(len(planes), 0.5), levels, levels.flip(ACROSS))


def as_if_raw(planes: Tensor, stains: Tensor, bend: float) -> Tensor:
    """Show embryos as another photograph might: of another gene, and in another light.

    Organs move by about `bend` pixels, and the outline is rougher. BDGP's relief is mostly lit from
    one side, which would tell the networks nothing about embryos, so more is added from any side.
    """
    count, (y, x) = len(planes), _places()
    brightness, depth = planes[:, :1], planes[:, 1:]
    freedom = _up_to(count, 4 * bend) * (depth / 5).clamp(0, 1)
    down, along = (freedom * _smooth_noise(count, 3, 5) for _ in range(2))
    moved = _read_at(brightness, y + 0.6 * down / VIEW[0], x + along / VIEW[1])
    levels = (moved + 0.1).log() + sometimes(count, 0.4) * _up_to(count, 1) * stains
    slope_down, slope_along = torch.gradient(blurred(levels, 0.7), dim=(2, 3))
    sun = _up_to(count, 2 * np.pi)
    levels = levels + _up_to(count, 1) * (slope_down * sun.cos() + slope_along * sun.sin())
    levels = levels.lerp(blurred(levels, 0.7), (_up_to(count, 1.6) - 0.6).clamp(min=-0.3))
    levels = levels + 0.06 * _smooth_noise(count, 2, 2)
    levels = levels + _up_to(count, 0.008) * torch.randn(levels.shape)
    wobble = _up_to(count, 0.4) * _smooth_noise(count, 3, 7)
    depth = depth + wobble + _up_to(count, 0.6) - 0.3
    return torch.cat([(levels.exp() - 0.1).clamp(min=0), depth], 1)


def with_less_shown(features: Tensor, share_of_ellipses: float) -> Tensor:
    """Cover a patch of some embryos, reverse the contrast of some, and hide the shape of some.

    No one clue is then relied on.
    """
    count, (y, x) = len(features), _places()
    is_near = ((y - _up_to(count, 2) + 1).abs() < 0.4) & ((x - _up_to(count, 2) + 1).abs() < 0.22)
    gain = torch.where(sometimes(count, 0.15), -1, 1) * ~(sometimes(count, 0.4) & is_near)
    ellipse = torch.stack([ellipse_depth().clamp(-1, 1), torch.zeros(VIEW)])
    shape = torch.where(sometimes(count, share_of_ellipses), ellipse, features[:, 3:])
    return torch.cat([gain * features[:, :3], shape], 1)
