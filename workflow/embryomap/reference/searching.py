"""Rank a finished run's genes by their likeness to a gene, or to new photographs.

What a search is for: a gene of the run, or a photograph measured as the run's were.

One dataset of a finished run, and what it says to a query.
"""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.cli.file_names import list_images
from embryomap.errors import InputError, UnusableImageError
from embryomap.imaging.stain import STAIN
from embryomap.io.annotations.gene_ids import flybase_spelling
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.folder import Run
from embryomap.io.results.matrix import MESH
from embryomap.measure.one_image import Measured, measure_image
from embryomap.measure.sampling import measure_batch
from embryomap.mesh.cells import Cells, triangle_cells
from embryomap.patterns import Patterns
from embryomap.reference.matching import Finder, carry_over
from embryomap.reference.placing import mixed_from_domains
from embryomap.reference.predicting import is_flat, is_unstained, read_predictor, unstained_rows
from embryomap.reference.sources import domains_source, model_source
from embryomap.reference.tables import MATCH, NO_MATCH, NO_STAIN, UNUSABLE, Matches, PredictedTerms
from embryomap.study.reference import Reference

TRIANGLES_WITHOUT_A_MESH = 1000
FLIPS = ("none", "AP", "DV", "AP_DV")
"""Each one's place has a bit for each axis."""


@dataclass(frozen=True)
class Query:
    """`poses` has the pattern on the run's locations for each flip that may be right, the
    likeliest first. `own` is the place of a gene of the run."""

    name: str
    poses: dict[str, Floats]
    is_unstained: bool
    own: int | None = None
    photographs: dict[str, Measured] = field(default_factory=dict)


def gene_query(run: Run, patterns: Patterns, name: str) -> Query:
    own = _find_gene(run, patterns, name)
    rows = patterns.where(patterns.gene_of_row == own)
    blank = bool(unstained_rows(rows, run.images).all())
    return Query(rows.rows["symbol"][0], {"": rows.values.mean(axis=0)}, blank, own)


def photograph_query(
    run: Run, folder: str, cells: Cells, name: str, path: Path, reading: Mapping[str, Any]
) -> Query:
    """Along an axis that is unsure, both ways are tried."""
    mesh = f"{folder}/{MESH}"
    grid = run.path(mesh) if mesh in run.files else TRIANGLES_WITHOUT_A_MESH
    found = measure_image(path, grid, **as_the_run(run, folder.split("/")[0]) | dict(reading))
    likeliest, unsure = FLIPS.index(found.orientation.flip), found.orientation.unsure_of
    free = FLIPS.index(unsure or "none")
    flips = [FLIPS[likeliest ^ turn] for turn in range(len(FLIPS)) if turn & free == turn]
    photographs = {flips[0]: found} | {flip: _flipped(found, flip) for flip in flips[1:]}
    ours = triangle_cells(found.mesh.template)
    values = np.array([each.values for each in photographs.values()], float)
    poses = dict(zip(photographs, carry_over(values, ours, cells), strict=True))
    blank = bool(is_unstained(values, found.stain.measure == STAIN)[0])
    return Query(name, poses, blank, photographs=photographs)


def as_the_run(run: Run, dataset: str | None) -> dict[str, Any]:
    """The keywords of `measure_image` with which a dataset, or any of them, was measured."""
    rows = run.images[run.images["dataset"] == dataset] if dataset else run.images[:0]
    imaging = run.provenance["config"]["imaging"]
    return {
        "view": next(iter(rows["view"]), ""),
        "measure": "darkness" if "darkness" in set(rows.get("measure", ())) else "auto",
        "stacks": StackSettings(
            imaging["z_projection"], imaging["pages"], imaging.get("camera_bits")
        ),
        **{key: imaging.get(key, "") for key in ("kind", "dye")},
    }


def _flipped(found: Measured, flip: str) -> Measured:
    stain = replace(found.stain, flip=flip)
    for values in measure_batch([stain], found.mesh, found.stacks)["values"]:
        return replace(found, stain=stain, values=values)
    raise UnusableImageError("folded mesh: the outline is too irregular to carry the mesh")


def _find_gene(run: Run, patterns: Patterns, name: str) -> int:
    names = run.gene_names
    spellings = [name, flybase_spelling(name)]
    named: pd.Series = names["gene"][
        names[["given", "gene", "symbol", "annotation_id"]].isin(spellings).any(axis=1)
    ]
    for gene in named:
        if gene in patterns.genes:
            return patterns.genes.index(gene)
    close = [symbol for symbol in patterns.symbols.values() if symbol.casefold() == name.casefold()]
    raise InputError(
        f'This dataset has no gene "{name}".'
        + "".join(f' It has "{s}"; case matters.' for s in close[:1])
    )


RANKING = ["rank", "gene", "symbol", "likeness", "match"]
TERMS = ["term", "probability", "auc", "offered", "likely"]
LEAST_SHARE = 0.1


@dataclass(frozen=True)
class Answer:
    """`ranking` is indexed by the genes' places in `patterns`. `domains` are in words."""

    name: str
    verdict: str
    notes: list[str]
    dataset: str = ""
    patterns: Patterns | None = None
    pattern: Floats | None = None
    photograph: Measured | None = None
    chance: float = np.nan
    ranking: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=RANKING))
    terms: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=TERMS))
    domains: list[str] = field(default_factory=list)

    @property
    def likely_terms(self) -> list[str]:
        likely = self.terms[self.terms["likely"].astype(bool)]
        return [f"{term} ({chance:.2f})" for term, chance in likely[TERMS[:2]].to_numpy()]


class Searched:
    """Read once, however many queries there are."""

    def __init__(self, run: Run, dataset: str | None, grid: str | None) -> None:
        self.run, self.folder = run, run.grid_folder(dataset, grid)
        self.patterns = patterns = run.patterns(dataset, grid).of_control()
        if not patterns.genes:
            raise InputError(f"{run.folder / self.folder} has no accepted image to compare with.")
        seed = run.provenance["config"]["seed"]
        self.finder = Finder.of(patterns.values, patterns.gene_of_row, patterns.cells, seed)
        self.source = domains_source(run, self.folder) | model_source(run, self.folder)
        path = self.source.get("term_model")
        self.predictor = read_predictor(path) if path else None

    def answer(self, query: Query, notes: list[str]) -> Answer:
        flips, poses = list(query.poses), np.array(list(query.poses.values()))
        where = posixpath.dirname(self.folder), self.patterns
        if query.is_unstained or is_flat(poses)[0]:
            verdict = NO_STAIN if query.is_unstained else NO_MATCH
            notes = [*notes, "It shows no pattern to compare."]
            return Answer(
                query.name, verdict, notes, *where, poses[0], query.photographs.get(flips[0])
            )
        others = np.flatnonzero(np.arange(len(self.patterns.genes)) != query.own)
        likeness = self.finder.likeness(poses)[:, others].round(4)
        chance, best = round(self.finder.chance(poses), 4), likeness.max(axis=1, initial=-1)
        is_match = best.max() > chance
        # Without a match, likeness is no evidence against the embryo's shape.
        pose = int(best.argmax()) if is_match else 0
        if len(flips) > 1:
            taken = "matches best" if is_match else "is likeliest by shape"
            notes = [
                *notes,
                f"The orientation is unsure. Of {len(flips)} flips, "
                f'"{flips[pose]}" {taken}; you can give the flip.',
            ]
        if self.predictor is None:
            notes = [*notes, self.source["terms_note"]]
        terms = self._terms(poses[pose], query.own)
        if query.own is None and not is_match:
            terms = terms.assign(likely=False)  # The model has learnt from nothing like it.
        return Answer(
            query.name,
            MATCH if is_match else NO_MATCH,
            notes,
            *where,
            poses[pose],
            query.photographs.get(flips[pose]),
            chance,
            _ranked(self.patterns.genes_and_symbols.iloc[others], likeness[pose], chance),
            terms.sort_values("probability", ascending=False, kind="stable"),
            self._domains(poses[pose]),
        )

    def _terms(self, pattern: Floats, own: int | None) -> pd.DataFrame:
        if self.predictor is None:
            return pd.DataFrame(columns=TERMS)
        if own is None:
            chances = self.predictor.model.predict(pattern[None], np.zeros(1, np.int64))
            return self.predictor.table(pd.DataFrame(index=[0]), chances)
        # The model has learnt this gene's terms, and would only repeat them.
        table = PredictedTerms.predictions.read(
            self.run.path(f"{self.folder}/{PredictedTerms.predictions.name}")
        )
        table = table[table["gene"] == self.patterns.genes[own]]
        return (
            table[table["condition"] == self.patterns.rows["condition"][0]]
            if "condition" in table
            else table
        )[TERMS]

    def _domains(self, pattern: Floats) -> list[str]:
        if not self.source["k"]:
            return []
        path, method, names = (self.source[key] for key in ("domain_weights", "method", "names"))
        shares = mixed_from_domains(pattern[None], self.patterns, path, method)[0]
        return [
            f"{names.get(index + 1, 'domain')} (no. {index + 1}, {shares[index]:.0%})"
            for index in np.argsort(-shares, kind="stable")
            if shares[index] >= LEAST_SHARE
        ]


def _ranked(genes: pd.DataFrame, likeness: Floats, chance: float) -> pd.DataFrame:
    ranked = genes.assign(likeness=likeness, match=likeness > chance)
    ranked = ranked.sort_values("likeness", ascending=False, kind="stable")
    return ranked.assign(rank=range(1, len(ranked) + 1))[RANKING]


MATCHES_NAMED = 10


def search(
    run: Run | str | Path,
    gene: str | None = None,
    *,
    image: str | Path | None = None,
    dataset: str | None = None,
    grid: str | None = None,
    **reading: Any,
) -> Matches:
    """Give a `gene` of the run, or an `image` or a folder, with any keywords of `measure_image`."""
    if (gene is None) == (image is None):
        raise InputError("Search for either a gene or an image.")
    opened = run if isinstance(run, Run) else Run.open(run)
    searched = cache(lambda name: Searched(opened, name, grid))
    if image is None:
        within = searched(dataset)
        return _gathered([within.answer(gene_query(opened, within.patterns, gene or ""), [])])
    reading = {key: value for key, value in reading.items() if value}

    def answer(name: str, path: Path, **more: Any) -> Answer:
        chosen, notes = dataset, list[str]()
        if dataset is None and len(opened.datasets) > 1:
            chosen, notes = dataset_by_stage(opened, path, more | reading)
        within = searched(chosen)
        cells = within.patterns.cells
        return within.answer(
            photograph_query(opened, within.folder, cells, name, path, more | reading), notes
        )

    if (path := Path(image)).is_dir():
        return _gathered(list(_each_in(path, answer)))
    return _gathered([answer(path.name, path)])


def dataset_by_stage(run: Run, path: Path, reading: dict[str, Any]) -> tuple[str, list[str]]:
    """The dataset for a photograph, of a run that has several, and notes on the choice."""
    stage = measure_image(path, **as_the_run(run, None) | reading).stage
    remedy = f"name one of the run's datasets: {', '.join(run.datasets)}"
    if stage is None:
        raise UnusableImageError(f"no stage can be suggested for this image, so {remedy}")
    seen = f"looks like stage {stage.stage} (confidence {stage.confidence:.2f})"
    # A dataset of the exact stage comes before that of its BDGP range.
    chosen = Reference.of(run).counterpart(str(stage.stage), reading.get("view", "lateral"))
    if chosen is None:
        raise UnusableImageError(f"it {seen}, which no single dataset holds, so {remedy}")
    return chosen, [f"It {seen}, so {chosen} was searched; you can name another dataset."]


def _each_in(folder: Path, answer: Callable[..., Answer]) -> Iterator[Answer]:
    """A photograph that cannot be used does not stop the others."""
    listing = list_images(folder)
    for path in listing.images:
        mask = {"mask": folder / listing.masks[path]} if path in listing.masks else {}
        try:
            yield answer(path.as_posix(), folder / path, **mask)
        except UnusableImageError as error:
            yield Answer(path.as_posix(), UNUSABLE, [str(error)])


def _gathered(answers: list[Answer]) -> Matches:
    def stacked(part: str) -> pd.DataFrame:
        tables = [getattr(answer, part).assign(query=answer.name) for answer in answers]
        return pd.concat([table for table in tables if len(table)] or tables[:1])

    tables = {part: stacked(part) for part in ("ranking", "terms")}
    return Matches(tables | {"summary": pd.DataFrame(map(_summary, answers)), "answers": answers})


def _summary(answer: Answer) -> dict[str, Any]:
    matches = answer.ranking["symbol"][answer.ranking["match"].astype(bool)]
    return {
        "query": answer.name,
        "verdict": answer.verdict,
        "dataset": answer.dataset,
        "flip": answer.photograph.stain.flip if answer.photograph else "",
        "chance": answer.chance,
        "n_matches": len(matches),
        "matches": "; ".join(matches.iloc[:MATCHES_NAMED]),
        "terms": "; ".join(answer.likely_terms),
        "domains": "; ".join(answer.domains),
        "note": " ".join(answer.notes),
    }
