"""Several annotation files at once, for use outside the workflow."""

from pathlib import Path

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
