"""Several annotation files at once, for use outside the workflow."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from embryomap.annotations import Annotations
from embryomap.errors import InputError
from embryomap.io.annotations.anatomy import read_anatomy
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.annotations.gene_sets import read_gene_sets

File = str | Path | None


def read_sources(
    ids: GeneIds, stage: str | None, ontology: File, gaf: File, anatomy: File, gene_sets: File
) -> list[Annotations]:
    """`stage` is one of BDGP's ranges."""
    if bool(ontology) != bool(gaf):
        raise InputError("ontology and gaf need each other. Give both or neither.")
    if anatomy and not stage:
        raise InputError("Anatomy terms need a stage within one of BDGP's ranges, such as 4-6.")
    sources = []
    if ontology:
        from embryomap.io.annotations.gene_ontology import read_gene_ontology  # Slow to import.

        sources += read_gene_ontology(str(ontology), str(gaf), ids)
    if anatomy:
        sources += [source for source in read_anatomy(str(anatomy), ids) if source.stage == stage]
    return sources + (read_gene_sets(str(gene_sets), ids) if gene_sets else [])


def write_annotations(sources: Sequence[Annotations], path: str) -> None:
    labels = [[a.source, a.stage, a.genes, a.terms, a.term_names] for a in sources]
    arrays = {"labels": np.frombuffer(json.dumps(labels).encode(), np.uint8)}
    for index, source in enumerate(sources):
        arrays[f"offsets{index}"] = source.incidence.indptr
        arrays[f"terms{index}"] = source.incidence.indices
        arrays[f"dropped{index}"] = np.array(source.dropped, np.int32)
    np.savez(path, allow_pickle=False, **arrays)


def read_annotations(paths: Iterable[str], stage: str | None) -> list[Annotations]:
    """The sources that hold for a BDGP stage range, or for a dataset that has none."""
    sources = []
    for path in paths:
        with np.load(path) as arrays:
            labels = json.loads(arrays["labels"].tobytes())
            for index, (source, own_stage, genes, terms, names) in enumerate(labels):
                if own_stage in ("", stage):
                    columns, offsets = arrays[f"terms{index}"], arrays[f"offsets{index}"]
                    ones = np.ones(len(columns), np.int32)
                    incidence = sparse.csr_array((ones, columns, offsets), (len(genes), len(terms)))
                    genes = list(map(tuple, genes))
                    dropped = arrays.get(f"dropped{index}", np.zeros(len(genes), int)).tolist()
                    sources.append(
                        Annotations(source, own_stage, genes, terms, names, incidence, dropped)
                    )
    return sources
