"""Search a finished run for the genes whose patterns are like a gene's, or like a photograph's.

A `Query` is the pattern that is searched for, a `SearchedDataset` is where it is searched, and an
`Answer` is what was found. `search` gathers the answers into tables.
"""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.embryos import embryo_id
from embryomap.errors import InputError, UnusableImageError
from embryomap.imaging.embryo import Rejection
from embryomap.io.annotations.gene_ids import flybase_spelling
from embryomap.io.image_folder import list_images
from embryomap.io.microscopes.rasters import StackSettings
from embryomap.io.results.folder import Run
from embryomap.io.results.matrix import MESH
from embryomap.measure.one_image import DEFAULT_TRIANGLES, Measured, measure_each
from embryomap.measure.sampling import measure_chunk
from embryomap.mesh.cells import triangle_cells
from embryomap.patterns import Patterns
from embryomap.reference.matching import Matcher, carry_over, is_flat
from embryomap.reference.placing import mixed_from_domains
from embryomap.reference.predicting import read_predictor, unstained_rows
from embryomap.reference.sources import domains_source, model_source
from embryomap.reference.tables import MATCH, NO_MATCH, NO_STAIN, UNUSABLE, Matches, PredictedTerms
from embryomap.study.reference import Reference
from embryomap.tissue import is_unstained

RANKING_COLUMNS = ["rank", "gene", "symbol", "likeness", "match"]
TERM_COLUMNS = ["term", "probability", "auc", "offered", "likely"]
MATCHES_NAMED = 10  # In a row of the summary.
MIN_DOMAIN_SHARE = 0.1  # A domain is named if it holds this share of the query's pattern.
TRIANGLES_WITHOUT_A_MESH = 1000  # A run that began from a matrix has no mesh for a photograph.
TOO_UNIFORM = "It gets no terms, being more uniform than the stains that they were learnt from."
FLIPS = ("none", "AP", "DV", "AP_DV")  # A flip's index has one bit for each axis.


@dataclass(frozen=True)
class Query:
    """A pattern to search for, at the locations of the dataset that is searched."""

    name: str
    poses: dict[str, Floats]  # The pattern under each flip that may be right, the likeliest first.
    is_unstained: bool
    own_gene: int | None = None  # Its index among the dataset's genes, if it is one of them.
    photographs: dict[str, Measured] = field(default_factory=dict)  # Under each flip.


@dataclass(frozen=True)
class Answer:
    """What was found for one query. An unusable photograph has only the first three fields."""

    name: str
    verdict: str
    notes: list[str]
    dataset: str = ""
    patterns: Patterns | None = None  # Of the dataset that was searched.
    pattern: Floats | None = None  # The query's, under the flip that was chosen.
    photograph: Measured | None = None
    chance: float = np.nan  # The likeness that a match must exceed.
    # The ranking's index gives each gene's position in `patterns.genes`.
    ranking: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=RANKING_COLUMNS))
    terms: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=TERM_COLUMNS))
    domains: list[str] = field(default_factory=list)  # In words, the largest share first.

    @property
    def likely_terms(self) -> list[str]:
        """The likely terms in words, each with its probability."""
        likely = self.terms[self.terms["likely"].astype(bool)]
        return [f"{row.term} ({row.probability:.2f})" for row in likely.itertuples()]


def search(
    run: Run | str | Path,
    gene: str | None = None,
    *,
    image: str | Path | None = None,
    dataset: str | None = None,
    grid: str | None = None,
    **reading: Any,
) -> Matches:
    """Rank a finished run's genes by their likeness to one of them, or to new photographs.

    Parameters
    ----------
    run
        A results folder, or what `open_run` returns for it.
    gene
        A gene of the run, by its symbol or its id. Give either this or `image`.
    image
        A photograph, or a folder of them. Each is measured as the run's own images were. In a
        picture of several embryos each is a query, such as `slide.png #7`.
    dataset
        The dataset to search, if the run has several. For a photograph, the default is the dataset
        of the stage that the embryo looks like.
    grid
        The grid to compare on. The default is the coarsest.
    **reading
        Keywords of `measure_image` for the photographs, such as `flip` or `channel`.

    Returns
    -------
    Matches
        `ranking` has every gene's likeness to each query, and whether it exceeds chance. `terms`
        has the predicted anatomy terms, and `summary` has each query's verdict. A query without a
        match gets neither terms nor domains.

    Examples
    --------
    >>> search("results", "sna").ranking.head()
    >>> search("results", image="new_embryo.jpg").plot().savefig("matches.pdf")
    """
    if (gene is None) == (image is None):
        raise InputError("Search for either a gene or an image.")
    opened = run if isinstance(run, Run) else Run.open(run)
    reading = {key: value for key, value in reading.items() if value}

    @cache
    def open_dataset(name: str | None) -> SearchedDataset:
        return SearchedDataset(opened, name, grid)

    def answer_photograph(name: str, path: Path, **defaults: Any) -> Iterator[Answer]:
        """Answer for each embryo in a photograph. Of several, one may be unusable."""

        @cache
        def embryos(searched: SearchedDataset | None) -> dict[int, Measured | Rejection]:
            as_in_run = _reading_of(opened, searched.name if searched else None)
            mesh = searched.mesh if searched else DEFAULT_TRIANGLES
            return measure_each(path, mesh, **as_in_run | defaults | reading)

        goes_by_stage = dataset is None and len(opened.datasets) > 1
        for number, outcome in embryos(None if goes_by_stage else open_dataset(dataset)).items():
            own_name = embryo_id(name, "", number)
            try:
                chosen, notes = dataset, list[str]()
                if goes_by_stage:
                    chosen, notes = _dataset_by_stage(opened, _usable(outcome))
                searched = open_dataset(chosen)
                measured = _usable(embryos(searched)[number])
                yield searched.answer(searched.photograph_query(own_name, measured), notes)
            except UnusableImageError as error:
                if not number:
                    raise
                yield Answer(own_name, UNUSABLE, [str(error)])

    if image is None:
        searched = open_dataset(dataset)
        answers = [searched.answer(searched.gene_query(gene or ""), [])]
    elif Path(image).is_dir():
        answers = list(_answer_folder(Path(image), answer_photograph))
    else:
        answers = list(answer_photograph(Path(image).name, Path(image)))
    return _as_matches(answers)


class SearchedDataset:
    """The control's patterns in one dataset of a run. They are read once for all queries."""

    def __init__(self, run: Run, dataset: str | None, grid: str | None) -> None:
        self.run = run
        self.folder = run.grid_folder(dataset, grid)
        self.name = posixpath.dirname(self.folder)
        self.patterns = patterns = run.patterns(dataset, grid).of_control()
        if not patterns.genes:
            raise InputError(f"{run.folder / self.folder} has no accepted image to compare with.")
        seed = run.provenance["config"]["seed"]
        self.matcher = Matcher.of(patterns.values, patterns.gene_of_row, patterns.cells, seed)
        self.source = domains_source(run, self.folder) | model_source(run, self.folder)
        model = self.source.get("term_model")
        self.predictor = read_predictor(model) if model else None

    def gene_query(self, name: str) -> Query:
        """Return the mean pattern of one of the dataset's genes as a query."""
        index = self._find_gene(name)
        stains = self.patterns.where(self.patterns.gene_of_row == index)
        unstained = bool(unstained_rows(stains).all())
        return Query(stains.rows["symbol"][0], {"": stains.values.mean(axis=0)}, unstained, index)

    @property
    def mesh(self) -> str | Path | int:
        """The mesh on which to measure a photograph, as `measure_image` takes it."""
        mesh_file = f"{self.folder}/{MESH}"
        return self.run.path(mesh_file) if mesh_file in self.run.files else TRIANGLES_WITHOUT_A_MESH

    def photograph_query(self, name: str, measured: Measured) -> Query:
        """Return a photographed embryo as a query. Along an unsure axis, both ways are kept."""
        likeliest, *others = _possible_flips(measured)
        photographs = {likeliest: measured} | {flip: _flipped(measured, flip) for flip in others}
        values = np.array([photograph.values for photograph in photographs.values()], float)
        carried = carry_over(values, triangle_cells(measured.mesh.template), self.patterns.cells)
        unstained = bool(is_unstained(values, measured.stain.measure)[0])
        poses = dict(zip(photographs, carried, strict=True))
        return Query(name, poses, unstained, photographs=photographs)

    def answer(self, query: Query, notes: list[str]) -> Answer:
        """Rank the genes for a query. The answer's notes begin with the given ones."""
        flips, poses = list(query.poses), np.array(list(query.poses.values()))
        notes = list(notes)
        if query.is_unstained or is_flat(poses)[0]:
            verdict = NO_STAIN if query.is_unstained else NO_MATCH
            notes.append("It shows no pattern to compare.")
            photograph = query.photographs.get(flips[0])
            return Answer(
                query.name, verdict, notes, self.name, self.patterns, poses[0], photograph
            )

        others = np.flatnonzero(np.arange(len(self.patterns.genes)) != query.own_gene)
        likeness = self.matcher.likeness(poses)[:, others].round(4)
        chance = round(self.matcher.chance(poses), 4)
        best_by_pose = likeness.max(axis=1, initial=-1)
        is_match = best_by_pose.max() > chance
        # Likeness below chance is no reason to overrule the flip that the embryo's shape suggests.
        pose = int(best_by_pose.argmax()) if is_match else 0
        if len(flips) > 1:
            why = "matches best" if is_match else "is likeliest by shape"
            notes.append(
                f"The orientation is unsure. Of {len(flips)} flips, "
                f'"{flips[pose]}" {why}; you can give the flip.'
            )
        terms, domains = pd.DataFrame(columns=TERM_COLUMNS), []
        if is_match:
            domains = self._domains(poses[pose])
            if self.predictor is None:
                notes.append(self.source["terms_note"])
            elif query.own_gene is not None:
                terms = self._stored_terms(query.own_gene)
            elif self.predictor.knows_contrast_of(poses[[pose]]):
                probabilities = self.predictor.model.predict(poses[[pose]], np.zeros(1, np.int64))
                terms = self.predictor.table(pd.DataFrame(index=[0]), probabilities)
            else:
                notes.append(TOO_UNIFORM)
        return Answer(
            name=query.name,
            verdict=MATCH if is_match else NO_MATCH,
            notes=notes,
            dataset=self.name,
            patterns=self.patterns,
            pattern=poses[pose],
            photograph=query.photographs.get(flips[pose]),
            chance=chance,
            ranking=_ranked(self.patterns.genes_and_symbols.iloc[others], likeness[pose], chance),
            terms=terms.sort_values("probability", ascending=False, kind="stable"),
            domains=domains,
        )

    def _find_gene(self, name: str) -> int:
        """Return the index of the gene that has this name, id or symbol."""
        names = self.run.gene_names
        known_as = names[["given", "gene", "symbol", "annotation_id"]]
        for gene in names["gene"][known_as.isin([name, flybase_spelling(name)]).any(axis=1)]:
            if gene in self.patterns.genes:
                return self.patterns.genes.index(gene)
        message = f'This dataset has no gene "{name}".'
        for symbol in self.patterns.symbols.values():
            if symbol.casefold() == name.casefold():
                raise InputError(f'{message} It has "{symbol}"; case matters.')
        raise InputError(message)

    def _stored_terms(self, own_gene: int) -> pd.DataFrame:
        """Read the run's predictions. The stored model would repeat this gene's own terms."""
        predictions = PredictedTerms.predictions
        table = predictions.read(self.run.path(f"{self.folder}/{predictions.name}"))
        table = table[table["gene"] == self.patterns.genes[own_gene]]
        if "condition" in table:
            table = table[table["condition"] == self.patterns.rows["condition"][0]]
        return table[TERM_COLUMNS]

    def _domains(self, pattern: Floats) -> list[str]:
        source = self.source
        if not source["k"]:
            return []
        (shares,) = mixed_from_domains(
            pattern[None], self.patterns, source["domain_weights"], source["method"]
        )
        return [
            f"{source['names'].get(index + 1, 'domain')} (no. {index + 1}, {shares[index]:.0%})"
            for index in np.argsort(-shares, kind="stable")
            if shares[index] >= MIN_DOMAIN_SHARE
        ]


def _reading_of(run: Run, dataset: str | None) -> dict[str, Any]:
    """Return the keywords with which `measure_image` reads an image as a run read its own.

    Without a dataset, they are only those that hold for the whole run.
    """
    rows = run.images[run.images["dataset"] == dataset] if dataset else run.images[:0]
    imaging = run.provenance["config"]["imaging"]
    stacks = StackSettings.of(imaging)
    return {
        "view": next(iter(rows["view"]), ""),
        "measure": "darkness" if "darkness" in set(rows.get("measure", ())) else "auto",
        "stacks": stacks,
        "kind": imaging.get("kind", ""),
        "dye": imaging.get("dye", ""),
        "take": imaging.get("take", ""),
    }


def _possible_flips(measured: Measured) -> list[str]:
    """Return the likeliest flip, and then those that differ from it only along unsure axes."""
    likeliest = FLIPS.index(measured.orientation.flip)
    unsure_bits = FLIPS.index(measured.orientation.unsure_of or "none")
    return [FLIPS[likeliest ^ bits] for bits in range(len(FLIPS)) if not bits & ~unsure_bits]


def _flipped(measured: Measured, flip: str) -> Measured:
    """Measure the same outlined embryo again under another flip."""
    stain = replace(measured.stain, flip=flip)
    rows = measure_chunk([stain], measured.mesh, measured.stacks, measured.memory)["values"]
    if not len(rows):
        raise UnusableImageError("folded mesh: the outline is too irregular to carry the mesh")
    return replace(measured, stain=stain, values=rows[0])


def _usable(outcome: Measured | Rejection) -> Measured:
    if isinstance(outcome, Rejection):
        raise UnusableImageError(outcome.reason)
    return outcome


def _dataset_by_stage(run: Run, measured: Measured) -> tuple[str, list[str]]:
    """Return the dataset of the stage that an embryo looks like, and a note that says so."""
    stage = measured.stage
    remedy = f"name one of the run's datasets: {', '.join(run.datasets)}"
    if stage is None:
        raise UnusableImageError(f"no stage can be suggested for this image, so {remedy}")
    looks = f"looks like stage {stage.stage} (confidence {stage.confidence:.2f})"
    chosen = Reference.of(run).counterpart(str(stage.stage), measured.stain.row.view or "lateral")
    if chosen is None:
        raise UnusableImageError(f"it {looks}, which no single dataset holds, so {remedy}")
    return chosen, [f"It {looks}, so {chosen} was searched; you can name another dataset."]


def _answer_folder(folder: Path, answer: Callable[..., Iterator[Answer]]) -> Iterator[Answer]:
    """Answer for each photograph in a folder. One that cannot be used does not stop the others."""
    listing = list_images(folder)
    for path in listing.images:
        mask = {"mask": folder / listing.masks[path]} if path in listing.masks else {}
        try:
            yield from answer(path.as_posix(), folder / path, **mask)
        except UnusableImageError as error:
            yield Answer(path.as_posix(), UNUSABLE, [str(error)])


def _ranked(genes: pd.DataFrame, likeness: Floats, chance: float) -> pd.DataFrame:
    ranked = genes.assign(likeness=likeness, match=likeness > chance)
    ranked = ranked.sort_values("likeness", ascending=False, kind="stable")
    return ranked.assign(rank=range(1, len(ranked) + 1))[RANKING_COLUMNS]


def _as_matches(answers: list[Answer]) -> Matches:
    return Matches(
        {
            "ranking": _stacked([answer.ranking.assign(query=answer.name) for answer in answers]),
            "terms": _stacked([answer.terms.assign(query=answer.name) for answer in answers]),
            "summary": pd.DataFrame([_summary_row(answer) for answer in answers]),
            "answers": answers,
        }
    )


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Join tables. Empty ones are left out, since they would change the types of the columns."""
    filled = [table for table in tables if len(table)]
    return pd.concat(filled) if filled else tables[0]


def _summary_row(answer: Answer) -> dict[str, Any]:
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
