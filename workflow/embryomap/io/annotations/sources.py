"""Read several sources of annotations at once, and store them once they are parsed.

Parsing the Gene Ontology takes seconds, so the workflow does it once. Each job that needs
annotations then loads them quickly from an .npz file.
"""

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
    """Read whichever files are given. `stage` is the BDGP range to take anatomy terms from."""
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
    if gene_sets:
        sources += read_gene_sets(str(gene_sets), ids)
    return sources


def write_annotations(sources: Sequence[Annotations], path: str) -> None:
    """Store parsed annotations: their text as JSON, and their sparse matrices as indices."""
    labels = [
        [each.source, each.stage, each.genes, each.terms, each.term_names] for each in sources
    ]
    arrays = {"labels": np.frombuffer(json.dumps(labels).encode(), np.uint8)}
    for index, source in enumerate(sources):
        arrays[f"offsets{index}"] = source.incidence.indptr
        arrays[f"terms{index}"] = source.incidence.indices
        arrays[f"dropped{index}"] = np.array(source.dropped, np.int32)
    np.savez(path, allow_pickle=False, **arrays)


def read_annotations(paths: Iterable[str], stage: str | None) -> list[Annotations]:
    """Load the stored annotations that hold at every stage, or in the BDGP range `stage`."""
    sources = []
    for path in paths:
        with np.load(path) as arrays:
            labels = json.loads(arrays["labels"].tobytes())
            for index, (source, own_stage, genes, terms, term_names) in enumerate(labels):
                if own_stage not in ("", stage):
                    continue
                columns, offsets = arrays[f"terms{index}"], arrays[f"offsets{index}"]
                ones = np.ones(len(columns), np.int32)
                incidence = sparse.csr_array((ones, columns, offsets), (len(genes), len(terms)))
                genes = [tuple(names) for names in genes]
                # Files that an earlier release stored may lack these counts.
                dropped = arrays.get(f"dropped{index}", np.zeros(len(genes), int)).tolist()
                sources.append(
                    Annotations(source, own_stage, genes, terms, term_names, incidence, dropped)
                )
    return sources
