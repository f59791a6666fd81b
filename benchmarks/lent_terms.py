"""How often the terms that wu2016 lends to FlyExpress's grey embryos are the curators' own."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import embryomap as em
from benchmarks.domains import grey_datasets
from embryomap.annotations import Annotations, restrict
from embryomap.io.annotations.anatomy import read_anatomy
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.patterns import Patterns
from embryomap.reference.matching import Matcher, carry_over
from embryomap.reference.predicting import learn_terms


def run(data: Path) -> Iterator[str]:
    ids = data / "annotations/fbgn_annotation_ID.tsv.gz"
    wu = em.read_matrix(data / "wu2016/values.tsv.gz", data / "wu2016/locations.tsv", gene_ids=ids)
    stages = read_anatomy(str(data / "annotations/insitu_annot.csv.gz"), read_gene_ids(str(ids)))
    anatomy = next(each for each in stages if each.stage == "4-6")
    yield from compare(wu, dict(grey_datasets(data.resolve()))["4-6"], anatomy)


def compare(wu: Patterns, grey: Patterns, anatomy: Annotations) -> Iterator[str]:
    """No gene is ever judged by a reference that holds it."""
    outside = grey.where(~grey.rows["gene"].isin(wu.genes))
    yield f"genes that wu2016 lacks: {scores(wu, outside, anatomy)}"
    without_grey = wu.where(~wu.rows["gene"].isin(grey.genes))
    yield f"all genes, taken out of wu2016: {scores(without_grey, grey, anatomy)}"


def scores(reference: Patterns, study: Patterns, anatomy: Annotations) -> str:
    predictor, _ = learn_terms(reference, [anatomy], seed=0)
    assert predictor is not None
    values = carry_over(study.values, study.cells, reference.cells)
    stains = [values[study.gene_of_row == gene] for gene in range(len(study.genes))]
    matcher = Matcher.of(reference.values, reference.gene_of_row, reference.cells, seed=0)
    means = [own.mean(axis=0, keepdims=True) for own in stains]
    matches = np.array([matcher.likeness(mean).max() > matcher.chance(mean) for mean in means])
    is_known = np.array([predictor.knows_contrast_of(own) for own in stains])
    subjects = study.genes_and_symbols.assign(match=matches, offered_to=matches & is_known)
    table = predictor.table(subjects, predictor.model.predict(values, study.gene_of_row))
    known = restrict(anatomy, study.genes)
    pairs = zip(*known.incidence.nonzero(), strict=True)
    curated = {(study.genes[gene], known.terms[term]) for gene, term in pairs}
    table["right"] = [pair in curated for pair in zip(table["gene"], table["term"], strict=True)]
    likely = table[table["likely"]]
    groups = {
        "to every gene": likely,
        "to matches": likely[likely["match"]],
        "as offered": likely[likely["offered_to"]],
    }
    said = [f"{name} {rows['right'].sum()} of {len(rows)}" for name, rows in groups.items()]
    chance = table["right"][table["offered"]].mean()
    return f"{len(stains)} genes; terms that are right: {', '.join(said)}; at random {chance:.0%}"
