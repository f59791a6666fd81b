"""Weigh the evidence on each embryo's anterior and dorsal, and decide what it may be used for.

What the stains of a pool of embryos say about their orientation, as log-odds.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.errors import InputError
from embryomap.imaging.alignment import (
    AP,
    DV,
    Alignment,
    align,
    judge_mounting,
    leaning,
    measure_asymmetry,
)
from embryomap.imaging.kinds import FLUORESCENT
from embryomap.imaging.orientation import flip_of, model_evidence, stated_sides
from embryomap.imaging.standard_view import coarse_places
from embryomap.io.results.images import (
    AP_PROFILES,
    AUTOMATIC,
    CONTRADICTED,
    EVERYTHING,
    GIVEN,
    UNSURE,
)
from embryomap.io.results.matrix import read_patterns
from embryomap.measure.stains import Stain, expression_sketch
from embryomap.mesh.cells import AXES, Cells
from embryomap.patterns import Patterns

ENDS = {"anterior": (AP, 1), "posterior": (AP, -1), "dorsal": (DV, 1), "ventral": (DV, -1)}
MARKER, MARKER_OF_A_MUTANT = 12, 2.6
"""A marker outweighs the model. In a mutant it may have moved, so it only just suffices."""
REFERENCE_WEIGHT = 0.7
"""Another lab's picture of a gene is less like an embryo than its replicates are."""
FAINTEST = 0.02
"""In transmitted light, a stain this faint is mostly relief and dust."""


@dataclass(frozen=True)
class Guides:
    """What is known beforehand. Markers and the reference's sketches are by gene."""

    control: str | None = None
    markers: Mapping[str, str] = field(default_factory=dict)
    reference: Mapping[str, Floats] = field(default_factory=dict)
    flips_are_typed: bool = True


def read_reference_sketches(source: Mapping[str, Any]) -> dict[str, Floats]:
    if not source["dataset"]:
        return {}
    patterns = read_patterns(source, source["control"]).of_control()
    return reference_sketches(patterns, patterns.cells)


def reference_sketches(patterns: Patterns, cells: Cells) -> dict[str, Floats]:
    """Each gene's mean pattern at a sketch's places, under its name and its symbol."""
    if not cells.placed:
        return {}
    circle = np.exp(2j * np.pi * np.arange(64) / 64)
    places = coarse_places(0.5 + np.column_stack([circle.real, circle.imag]) / 2)
    offsets = (places[..., None, :] - cells.centres) * (cells.aspect, 1)
    sketches = patterns.gene_means()[:, np.linalg.norm(offsets, axis=-1).argmin(axis=-1)]
    by_gene = dict(zip(patterns.genes, _unit(sketches, 1e-9), strict=True))
    return {patterns.symbols[gene]: sketch for gene, sketch in by_gene.items()} | by_gene


@dataclass(frozen=True)
class Clues:
    """Embryos are numbered in the order in which `stains` first has them."""

    stains: Sequence[Stain]
    guides: Guides

    @cached_property
    def embryos(self) -> list[Stain]:
        return [stains[0] for stains in self._by_embryo.values()]

    def alignment(self, axis: int, anterior: Floats | None, by_condition: bool = True) -> Alignment:
        """A mutant is aligned only with its like, since it may have lost the control's pattern."""
        rows = [stain.row for stain in self._channels]
        tracks = [(row.dataset, row.gene, row.condition * by_condition) for row in rows]
        odd = measure_asymmetry(self._sketches, axis, self._per_channel(anterior))
        return align(odd, self._embryo_of, pd.factorize(pd.Series(tracks))[0])

    def from_markers(self, axis: int) -> Floats:
        ends = [ENDS.get(self.guides.markers.get(s.row.gene, "")) for s in self._channels]
        signs = np.array([end[1] if end and end[0] == axis else 0 for end in ends])
        weights = np.where(self._is_control, MARKER, MARKER_OF_A_MUTANT)
        return self._summed(signs * weights * leaning(self._sketches, axis))

    def from_reference(self, axis: int, anterior: Floats | None) -> Floats:
        if not self.guides.reference:
            return np.zeros(len(self.embryos))
        blank = np.zeros(self._sketches.shape[1:])
        known = np.array([self.guides.reference.get(s.row.gene, blank) for s in self._channels])
        theirs = measure_asymmetry(known, axis, None if anterior is None else np.ones(len(known)))
        ours = measure_asymmetry(self._sketches, axis, self._per_channel(anterior))
        return self._summed(REFERENCE_WEIGHT * self._is_control * ours.likeness(theirs.odd))

    @cached_property
    def _by_embryo(self) -> dict[str, list[Stain]]:
        stains = defaultdict(list)
        for stain in self.stains:
            stains[stain.row.embryo_id].append(stain)
        return stains

    @cached_property
    def _channels(self) -> list[Stain]:
        """The rows, and the channels that no row names, on tracks of their own."""
        channels = list(self.stains)
        for stains in self._by_embryo.values():
            first, genes = stains[0], sorted(stain.row.gene for stain in stains)
            if first.embryo.kind.name == FLUORESCENT:
                unnamed = set(first.embryo.kind.glowing) - {s.channel_index for s in stains}
                channels += [
                    replace(first, channel_index=i, row=replace(first.row, gene=f"\t{genes}{i}"))
                    for i in sorted(unnamed)
                ]
        return channels

    @cached_property
    def _embryo_of(self) -> Integers:
        return np.asarray(pd.factorize(pd.Series([s.row.embryo_id for s in self._channels]))[0])

    @cached_property
    def _is_control(self) -> Booleans:
        return np.array([self.guides.control in (None, s.row.condition) for s in self._channels])

    @cached_property
    def _sketches(self) -> Floats:
        floors = [1e-9 if s.embryo.kind.name == FLUORESCENT else FAINTEST for s in self._channels]
        return _unit(np.array(list(map(expression_sketch, self._channels))), np.array(floors))

    def _per_channel(self, values: Floats | None) -> Floats | None:
        return None if values is None else values[self._embryo_of]

    def _summed(self, evidence: Floats) -> Floats:
        return np.asarray(np.bincount(self._embryo_of, evidence), float)


def _unit(sketches: Floats, floors: Floats | float) -> Floats:
    sizes = np.sqrt(np.mean(sketches**2, axis=(1, 2))) + floors
    return np.asarray(sketches / sizes[:, None, None], np.float32)


SURE = 0.9
GIVEN_EVIDENCE = 7
"""What a given side says to the other embryos. For its own embryo it always wins."""
SYMMETRIC_VIEWS = ("dorsal", "ventral")
UPRIGHT = 60
NO_ANTERIOR = (
    "orientation unsure: nothing shows which end is anterior, or that the embryos were mounted "
    "one way; set orientation.markers, or give anterior or flip, which its replicates will follow"
)
NO_DORSAL = "dorsal unsure: used for AP profiles only; give dorsal or flip in the sheet"


@dataclass(frozen=True)
class Orientation:
    """A confidence is in the side that `flip` takes, and leaves out what was given for it."""

    flip: str
    source: str
    unsure_of: str
    oriented_by: str
    confidence_ap: float
    confidence_dv: float | None
    used_for: str
    remark: str


@dataclass(frozen=True)
class Call:
    """One axis of one embryo. `confidence` leaves out what was given, and `chance` does not."""

    side: int
    confidence: float
    is_given: bool
    is_mounted: bool
    grounds: tuple[str, ...]

    @property
    def chance(self) -> float:
        return 1 if self.is_given else self.confidence


def orient_embryos(stains: Sequence[Stain], guides: Guides | None = None) -> dict[str, Orientation]:
    if not stains:
        return {}
    clues = Clues(stains, guides or Guides())
    rows, embryos = zip(*((s.row, s.embryo) for s in clues.embryos), strict=True)
    model = model_evidence(
        np.array([embryo.flip_probabilities for embryo in embryos]),
        np.array([embryo.scores.doubt for embryo in embryos]),
        np.array([not embryo.kind.is_transmitted for embryo in embryos]),
    )
    has_dorsal = np.array([row.view not in SYMMETRIC_VIEWS for row in rows])
    stated = np.transpose([
        stated_sides(row.flip, row.anterior, row.dorsal, embryo.ellipse.tilt)
        for row, embryo in zip(rows, embryos, strict=True)
    ])  # fmt: skip
    ends = _call_axis(clues, AP, stated[AP], model[AP], None, np.ones(len(rows)))
    anterior = np.array([call.side * max(2 * call.chance - 1, 0) for call in ends])
    sides = _call_axis(clues, DV, stated[DV], model[DV], anterior, has_dorsal.astype(float))
    return {
        row.embryo_id: _orientation(end, side, is_lateral)
        for row, end, side, is_lateral in zip(rows, ends, sides, has_dorsal, strict=True)
    }


def _call_axis(
    clues: Clues, axis: int, stated: Floats, model: Floats, anterior: Floats | None, counts: Floats
) -> list[Call]:
    """`counts` is 0 for an embryo that has no such axis."""
    _refuse_one_flip_on_upright_embryos(clues, axis, stated * counts)
    alignment = clues.alignment(axis, anterior)
    alignment.links[counts == 0] = 0
    evidence: dict[str, Floats] = {
        "model": counts * model,
        "markers": counts * clues.from_markers(axis),
        "reference": counts * clues.from_reference(axis, anterior),
    }
    own, given = np.sum(list(evidence.values()), axis=0), GIVEN_EVIDENCE * stated * counts
    evidence["replicates"] = alignment.from_the_rest(given, own * (stated == 0))
    total = own + evidence["replicates"]
    tilts = np.array([stain.embryo.ellipse.tilt for stain in clues.embryos])
    parts = pd.factorize(pd.Series([(s.row.dataset, s.row.condition) for s in clues.embryos]))[0]
    mounting = judge_mounting(tilts, np.where(stated == 0, own, given), alignment, parts)
    # The mounting helps to choose a side, and can cast doubt on a call, but makes none sure.
    habit = counts * mounting.evidence * (stated == 0)
    chosen = total + habit + alignment.from_the_rest(habit, np.zeros(len(own)))
    sides = np.where(
        stated != 0, stated, np.where(abs(chosen) < 1e-9, mounting.usual, np.sign(chosen))
    )
    confidence = expit(np.minimum(sides * total, sides * (total + habit)))
    return [
        Call(
            int(side),
            float(confidence[i]),
            bool(stated[i]),
            bool(mounting.evidence[i]),
            tuple(name for name, values in evidence.items() if side * values[i] > 1),
        )
        for i, side in enumerate(sides)
    ]


def _orientation(end: Call, side: Call, has_dorsal: bool) -> Orientation:
    calls = dict(zip(AXES, (end, side)[: 1 + has_dorsal], strict=False))
    unsure = [axis for axis, call in calls.items() if call.chance < SURE]
    if not unsure and np.prod([call.chance for call in calls.values()]) < SURE:
        unsure = ["DV"]
    unknown = [axis for axis in unsure if not calls[axis].is_mounted]
    contradicted = [a for a, call in calls.items() if call.is_given and call.confidence < 1 - SURE]
    remarks = [NO_ANTERIOR if "AP" in unknown else NO_DORSAL] * bool(unknown)
    if contradicted:
        remarks.append(
            f"{CONTRADICTED} on {' and '.join(contradicted)}, by its shape or its replicates"
        )
    grounds = [
        ground
        for axis, call in calls.items()
        for ground in (
            ["sheet"]
            if call.is_given
            else ["mounting"] * call.is_mounted
            if axis in unsure
            else call.grounds
        )
    ]
    is_given = all(call.is_given for call in calls.values())
    return Orientation(
        flip=flip_of((end.side, side.side)),
        source=GIVEN if is_given else UNSURE if unsure else AUTOMATIC,
        unsure_of="_".join(unsure),
        oriented_by=", ".join(dict.fromkeys(grounds)),
        confidence_ap=round(end.confidence, 3),
        confidence_dv=round(side.confidence, 3) if has_dorsal else None,
        used_for="" if "AP" in unknown else AP_PROFILES if unknown else EVERYTHING,
        remark="; ".join(remarks),
    )


def _refuse_one_flip_on_upright_embryos(clues: Clues, axis: int, stated: Floats) -> None:
    """A flip follows the smallest turn that levels an embryo, which a slight tilt reverses."""
    embryos = pd.DataFrame(
        [(s.row.embryo_id, s.row.flip, s.embryo.ellipse.tilt) for s in clues.embryos],
        columns=["name", "flip", "tilt"],
    )
    upright = (embryos["flip"] != "") & (embryos["tilt"].abs() > UPRIGHT) & (stated != 0)
    if upright.sum() < 2 or not clues.guides.flips_are_typed:
        return
    alignment = clues.alignment(axis, None, by_condition=False)
    embryos = embryos.assign(group=alignment.groups, faces=np.sign(alignment.links) * stated)
    for (_, flip), alike in embryos[upright & (expit(abs(alignment.links)) > SURE)].groupby(
        ["group", "flip"]
    ):
        leans = [alike[alike["tilt"] * sign > 0] for sign in (1, -1)]
        if leans[0]["faces"].mean() * leans[1]["faces"].mean() < -0.5:
            raise InputError(
                f'The flip "{flip}" mirrors {len(leans[0])} upright embryos (such as '
                f'"{leans[0]["name"].iloc[0]}") against {len(leans[1])} others (such as '
                f'"{leans[1]["name"].iloc[0]}"). A flip follows the smallest turn that levels an '
                "embryo, and these lean opposite ways. Empty their flip, and give anterior (up or "
                "down) and dorsal (left or right) as the photographs show them."
            )
