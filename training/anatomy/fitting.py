"""Fit the networks of pose and of stage to labelled embryos."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from embryomap.arrays import Floats
from embryomap.imaging.anatomy import VIEW
from embryomap.imaging.stage import STAGES
from training.anatomy.examples import (
    Examples,
    as_if_raw,
    from_above,
    sometimes,
    stain_of,
    with_less_shown,
)
from training.anatomy.networks import ACROSS, DOWN, PoseNetwork, StageNetwork, features_of
from training.fitting import Optimiser, make_repeatable

POSE_STEPS, STAGE_STEPS = 3000, 4000
LATERAL, SYNTHETIC, REAL = 34, 9, 5  # The views in a batch for pose. The last two are from above.
SHAPE_ONLY = 0.25  # The share that is shown as a glowing embryo is, without its texture.
WRONG_LABELS = 0.003
STAGE_BATCH = 48
FROM_ABOVE = 2  # So many of a batch, so that such a view does not pass for a young embryo.
SPLICED = 0.6  # This share ends in another embryo of its stage, so that none is memorised.
MISLAID = 0.06  # This share is mirrored, as the network of pose may leave it.
NEIGHBOURS = 0.05  # Age is continuous, so this share of a label goes to each neighbouring stage.

Network = TypeVar("Network", bound=nn.Module)


def fit_pose(examples: Examples, seed: int, steps: int = POSE_STEPS) -> PoseNetwork:
    make_repeatable(seed)
    network, views = PoseNetwork(), examples.rows["view"]
    is_from_above = views.isin(["dorsal", "ventral"])
    lateral, real = examples.where(~is_from_above).planes, examples.where(is_from_above).planes
    is_lateral = torch.arange(LATERAL + SYNTHETIC + REAL) < LATERAL
    count = len(is_lateral)

    def loss() -> Tensor:
        parts = [_drawn(lateral, LATERAL), from_above(_drawn(lateral, SYNTHETIC))]
        lenders = _drawn(lateral, count)
        lenders[LATERAL:] = from_above(lenders[LATERAL:])
        stains = stain_of(lenders)
        stains = torch.where(sometimes(count, 0.5), stains, stains.flip(DOWN))
        planes = as_if_raw(torch.cat([*parts, _drawn(real, REAL)]), stains, bend=1)
        is_bare = sometimes(count, SHAPE_ONLY)
        planes[:, :1] = torch.where(is_bare, 1, planes[:, :1])
        features = with_less_shown(features_of(planes), share_of_ellipses=0.08)
        is_kept = sometimes(count, 0.5)
        scores = network.scores(torch.where(is_kept, features, features.flip(ACROSS)))
        # An embryo that is seen from above is as likely to lie one way up as the other.
        dorsal_up = torch.where(is_lateral, 1, 0.5)
        targets = torch.stack([is_kept.flatten().float(), dorsal_up, is_lateral.float()], 1)
        # The two views count alike, though there are more lateral ones.
        weights = torch.ones(count, 3)
        weights[:, 2] = ~is_bare.flatten() * count / 2
        weights[:, 2] /= torch.where(is_lateral, LATERAL, count - LATERAL)
        targets = targets.clamp(WRONG_LABELS, 1 - WRONG_LABELS)
        return 3 * functional.binary_cross_entropy_with_logits(scores, targets, weights)

    return _fitted(network, loss, steps)


def fit_stage(examples: Examples, seed: int, steps: int = STAGE_STEPS) -> StageNetwork:
    """Learn from lateral embryos. Where only a range is known, any stage in it is right."""
    make_repeatable(seed)
    network = StageNetwork()
    examples = examples.where(~examples.rows["view"].isin(["dorsal", "ventral"]))
    first, last = torch.tensor(examples.rows[["first", "last"]].to_numpy(int)).T[..., None]
    allowed = (first <= torch.tensor(STAGES)) & (torch.tensor(STAGES) <= last)
    are_alike = ((first == first.T) & (last == last.T)).float()
    ones = torch.ones(len(STAGES) - 1)
    beside = ones.diag(1) + ones.diag(-1)

    def loss() -> Tensor:
        rows = torch.randint(len(allowed), (STAGE_BATCH,))
        planes = examples.planes[rows]
        partners = examples.planes[are_alike[rows].multinomial(1)[:, 0]]
        planes[:FROM_ABOVE] = from_above(planes[:FROM_ABOVE])
        planes = as_if_raw(
            torch.cat([planes, partners]), stain_of(_drawn(examples.planes, 2 * STAGE_BATCH)), 1.5
        )
        features, endings = features_of(planes).chunk(2)
        cuts = VIEW[1] * (0.2 + 0.6 * torch.rand(STAGE_BATCH, 1, 1, 1))
        is_spliced = sometimes(STAGE_BATCH, SPLICED) & (torch.arange(VIEW[1]) > cuts)
        features = with_less_shown(torch.where(is_spliced, endings, features), 0.1)
        for axis in (DOWN, ACROSS):
            features = torch.where(sometimes(STAGE_BATCH, MISLAID), features.flip(axis), features)
        logs = network.scores(features).log_softmax(1)
        surprise = -logs.masked_fill(~allowed[rows], -torch.inf).logsumexp(1)
        neighbours = (allowed[rows].float() @ beside).clamp(max=1) * ~allowed[rows]
        return (surprise - NEIGHBOURS * (neighbours * logs).sum(1)).mean()

    return _fitted(network, loss, steps)


@torch.no_grad()
def answers(network: nn.Module, planes: Tensor) -> Floats:
    return np.concatenate([network(batch).numpy() for batch in planes.split(200)])


def _drawn(planes: Tensor, count: int) -> Tensor:
    return planes[torch.randint(len(planes), (count,))]


def _fitted(network: Network, loss: Callable[[], Tensor], steps: int) -> Network:
    network.to(memory_format=torch.channels_last)
    optimiser = Optimiser(network)
    for step in range(1, steps + 1):
        loss().backward()
        # The rate rises briefly, and then falls to nothing.
        optimiser.step(min(step / 30, 1.5 * (1 - step / steps)))
    return network.eval()
