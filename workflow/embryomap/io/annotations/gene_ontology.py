"""Read Gene Ontology terms, through goatools.

The ontology (an OBO file) says how terms relate, and a GAF says which genes carry them.
"""

import contextlib
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from goatools.anno.init.reader_gaf import LATEST_GAF_VERSION, GafData
from goatools.obo_parser import GODag

from embryomap.annotations import Annotations, Names, collect
from embryomap.errors import InputError
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.sheets.files import open_text

SOURCES = {
    "biological_process": "GO:BP",
    "molecular_function": "GO:MF",
    "cellular_component": "GO:CC",
}
NAMESPACE_OF_ASPECT = dict(zip("PFC", SOURCES, strict=True))
FLY_TAXON = 7227
HUMAN_TAXON = 9606
MIN_GAF_COLUMNS = 15  # The last two of the 17 are optional.
ASPECT_COLUMN = 8  # It holds P, F or C, for the namespace.


def read_gene_ontology(ontology: str, gaf: str, ids: GeneIds) -> list[Annotations]:
    """Return one set of annotations for each of the ontology's three namespaces.

    A gene carries its own terms, and every term above them by `is_a` and `part_of` within the same
    namespace. An obsolete term gives way to its replacements.
    """
    dag, replacements = read_ontology(ontology)

    @cache
    def with_ancestors(term_id: str) -> frozenset[str]:
        term = dag[term_id]
        parents = term.parents | term.relationship.get("part_of", set())
        above = (with_ancestors(p.item_id) for p in parents if p.namespace == term.namespace)
        return frozenset([term.item_id]).union(*above)

    terms_of: dict[str, dict[Names, set[str]]] = {name: defaultdict(set) for name in SOURCES}
    dropped: dict[str, dict[Names, set[str]]] = {name: defaultdict(set) for name in SOURCES}
    for names, term_id, namespace in read_associations(gaf):
        gene = ids.with_id_first(names)
        terms = _current_terms(dag, replacements, term_id)
        for term in terms:
            terms_of[term.namespace][gene] |= with_ancestors(term.item_id)
        if not terms:
            dropped[namespace][gene].add(term_id)
    if not any(terms_of.values()):
        raise InputError(f"{gaf}: none of its terms is in {ontology}. Is that the Gene Ontology?")
    titles = {term_id: term.name for term_id, term in dag.items()}
    return [
        collect(SOURCES[name], genes, titles, dropped=dropped[name])
        for name, genes in terms_of.items()
    ]


def read_ontology(path: str) -> tuple[Any, dict[str, list[str]]]:
    """Return goatools' graph of the terms, and the replacements of each obsolete term.

    The graph also finds a term by its alternative ids, and holds the obsolete terms.
    """
    with open_text(path) as stream:
        text = stream.read()
    if not re.search(r"^\[Term\]", text, re.MULTILINE):
        cause = "a GAF" if "gaf-version" in text[:5000] or "\ttaxon:" in text else "not OBO"
        raise InputError(
            f"{path}: annotations.ontology must be an OBO file such as go-basic.obo, but this is "
            f"{cause}. Are two annotation files swapped?"
        )
    with TemporaryDirectory() as folder:
        # goatools reads only plain files, in the locale's encoding. It also ends a term at the
        # first blank line, so blank lines are kept only before a new stanza.
        plain = Path(folder, "ontology.obo")
        plain.write_text(re.sub(r"\n\s*\n(?!\s*\[)", "\n", text), errors="replace")
        try:
            dag = GODag(str(plain), {"relationship"}, load_obsolete=True, prt=None)
        except (KeyError, ValueError, AssertionError) as error:
            raise InputError(f"{path}: the ontology is damaged or cut short ({error!r}).") from None
    return dag, _replacements(text)


def read_associations(path: str) -> Iterator[tuple[Names, str, str]]:
    """Yield the gene's id and symbol, the term and its namespace, for each fly row of a GAF.

    Rows that deny a term (NOT) or only say that there are no data (ND) are left out.
    """
    parser = GafData(LATEST_GAF_VERSION, allow_missing_symbol=True)
    as_record = parser.get_ntobj()._make
    taxa: set[int] = set()
    with open_text(path) as stream:
        for line, text in enumerate(stream, 1):
            if text.startswith("!") or not text.strip():
                continue
            fields = text.rstrip("\n").split("\t")
            if len(fields) < MIN_GAF_COLUMNS:
                cause = "an OBO file" if text.startswith("format-version") else "no GAF row"
                raise InputError(
                    f"{path}, line {line}: annotations.gaf must be a GAF with 15 to 17 "
                    f"tab-separated columns, but this is {cause}. Are two annotation files "
                    "swapped, or is this one cut short?"
                )
            # The date and the extensions are of no use here, and goatools is strict about them.
            fields = [*fields[:13], "20000101", fields[14], "", ""]
            try:
                with contextlib.redirect_stdout(io.StringIO()):
                    record = as_record(parser.get_gafvals(fields, fields[ASPECT_COLUMN]))
            except (ValueError, TypeError, AssertionError, IndexError) as error:
                raise InputError(f"{path}, line {line}: not a valid GAF row ({error}).") from None
            taxa.update(record.Taxon[:1])
            negated = "NOT" in map(str.upper, record.Qualifier)
            if record.Taxon[:1] == [FLY_TAXON] and not negated and record.Evidence_Code != "ND":
                yield (
                    (record.DB_ID, record.DB_Symbol),
                    record.GO_ID,
                    NAMESPACE_OF_ASPECT.get(fields[ASPECT_COLUMN], "biological_process"),
                )
    if FLY_TAXON not in taxa:
        found = ", ".join(_name_taxon(taxon) for taxon in sorted(taxa)[:3])
        raise InputError(
            f"{path}: this GAF annotates {found or 'nothing'}, not D. melanogaster "
            f"(taxon:{FLY_TAXON}). Use FlyBase's GAF."
        )


def _name_taxon(taxon: int) -> str:
    return f"taxon:{taxon} (human)" if taxon == HUMAN_TAXON else f"taxon:{taxon}"


def _replacements(obo: str) -> dict[str, list[str]]:
    """Return every `replaced_by` of each term, since goatools keeps only the last."""
    replacements = {}
    for stanza in obo.split("\n["):
        if "replaced_by:" in stanza and (term := re.search(r"^id: *(\S+)", stanza, re.MULTILINE)):
            replacements[term[1]] = re.findall(r"^replaced_by: *(\S+)", stanza, re.MULTILINE)
    return replacements


def _current_terms(dag: Any, replacements: Mapping[str, list[str]], term_id: str) -> list[Any]:
    """Return the term itself or, if it is obsolete, the current terms that have replaced it."""
    queue, current = [term_id], []
    for queued_id in queue:  # The queue grows, since a replacement may be obsolete in turn.
        term = dag.get(queued_id)
        if term is None:
            continue
        if term.is_obsolete:
            queue += [new for new in replacements.get(term.item_id, ()) if new not in queue]
        elif term.namespace in SOURCES:
            current.append(term)
    return current
