"""placement.tsv: this study's genes, seen against a reference.

Patterns as mixtures of a finished run's domains.

reference.npz: what the atlas shows of a reference, so that it opens none of that run's files.
"""

import json
from collections.abc import Container, Iterator, Mapping
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats
from embryomap.cocluster.em import unit_columns
from embryomap.cocluster.mapping import as_fitted, tissue_of
from embryomap.cocluster.tables import Domains
from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.tables import read_arrays, write_arrays
from embryomap.patterns import Patterns, without_unused
from embryomap.reference.matching import Finder, carry_over, domain_weights
from embryomap.reference.predicting import is_flat


def mixed_from_domains(patterns: Floats, reference: Patterns, path: str, method: str) -> Floats:
    """The patterns are treated as the reference's images were, with the reference's tissue."""
    shares = Domains.domain_weights.read(path).set_index("location")
    mapped = pd.Index(reference.locations).get_indexer(shares.index)
    theirs = reference.values[:, mapped]
    tissue = tissue_of(theirs, reference.gene_of_row)
    # Q, from each location's shares and its part of all that was fitted.
    masses = shares.to_numpy(float) * as_fitted(theirs, tissue, method).sum(axis=0)[:, None]
    ours = as_fitted(patterns[:, mapped], tissue, method)
    return domain_weights(ours, unit_columns(masses, floor=0))


NEIGHBOURS = ["own_rank", "nearest", "nearest_symbols", "nearest_likeness", "chance", "n_matches"]
COLUMNS = [
    *("gene", "symbol", "condition", "n_images", "reference_dataset", "k", "domain", "domain_name"),
    *(NEIGHBOURS[0], "reference_genes", *NEIGHBOURS[1:], "match", "reason", "terms_note"),
]
NO_COUNTERPART = "The reference has no single dataset of this stage and view."
NO_STAIN, NO_PATTERN = "No stain.", "The gene has no pattern."
NO_MATCH = "No match: unrelated patterns find genes that are as alike."
NO_DOMAINS = "The reference has too few images for domains."


def place(
    patterns: Patterns,
    source: Mapping[str, Any],
    unstained: Booleans | bool = False,
    *,
    nearest: int,
    seed: int,
) -> pd.DataFrame:
    """A row for each gene and condition. `source` names the reference's dataset, k and files."""
    table, means = patterns.means_by_condition()
    if not source["dataset"] or table.empty:
        table = table.assign(reason=NO_COUNTERPART, match=False)
        return without_unused(table.reindex(columns=COLUMNS))
    reference = read_patterns(source, source["control"]).of_control()
    groups = patterns.rows.assign(blank=unstained).groupby(["gene", "symbol", "condition"])
    blank, flat = groups["blank"].all().to_numpy(), is_flat(means)
    shown = ~blank & ~flat
    means = carry_over(means, patterns.cells, reference.cells)
    finder = Finder.of(reference.values, reference.gene_of_row, reference.cells, seed)
    named = zip(table["gene"][shown], table["symbol"][shown], means[shown], strict=True)
    neighbours = [_neighbours(*row, finder, reference.genes_and_symbols, nearest) for row in named]
    table = table.join(pd.DataFrame(neighbours, table.index[shown], NEIGHBOURS)).assign(
        reference_dataset=source["dataset"],
        reference_genes=len(reference.genes),
        k=source["k"],
        terms_note=source.get("terms_note", ""),
    )
    table["match"] = table["n_matches"] > 0
    reasons = {NO_STAIN: blank, NO_PATTERN: flat, NO_MATCH: ~table["match"].to_numpy()}
    otherwise = "" if source["k"] else NO_DOMAINS
    table["reason"] = np.select(list(reasons.values()), list(reasons), otherwise)
    if not source["k"]:
        return without_unused(table.reindex(columns=COLUMNS))
    weights = mixed_from_domains(means, reference, source["domain_weights"], source["method"])
    weights[blank] = np.nan
    table["domain"] = np.where(np.isnan(weights[:, 0]), np.nan, weights.argmax(axis=1) + 1)
    table["domain_name"] = table["domain"].map(source["names"]).fillna("")
    names = [f"domain{number + 1}" for number in range(source["k"])]
    return without_unused(table[COLUMNS]).join(pd.DataFrame(weights.round(4), columns=names))


def _neighbours(
    gene: str, symbol: str, pattern: Floats, finder: Finder, genes: pd.DataFrame, count: int
) -> tuple[Any, ...]:
    likeness, chance = finder.likeness(pattern[None])[0], finder.chance(pattern[None])
    order = np.argsort(-likeness, kind="stable")
    ranked = genes.iloc[order]
    # One of the runs may have had no id map, and so know its genes by symbol.
    same = np.flatnonzero((ranked["gene"] == gene) | (ranked["symbol"] == symbol))
    listed = (",".join(ranked[column][:count]) for column in ("gene", "symbol"))
    return (
        same[0] + 1 if len(same) else None,
        *listed,
        ",".join(f"{v:.3f}" for v in likeness[order[:count]]),
        round(chance, 3),
        np.sum(likeness > chance),
    )


def write_excerpt(placed: pd.DataFrame, source: Mapping[str, Any], path: str | Path) -> None:
    """The map, and the genes that each row of `placed` matches. Every best match comes first."""
    if not source["dataset"] or placed.empty:
        write_arrays(path, about=json.dumps(None), patterns=[])
        return
    reference = read_patterns(source, source["control"]).of_control()
    listed = zip(placed["nearest"].fillna(""), placed["n_matches"].fillna(0), strict=True)
    matches = [list(_genes_in(text, reference.symbols))[: int(count)] for text, count in listed]
    genes = list(dict.fromkeys(filter(None, chain(*zip_longest(*matches)))))
    number = {gene: n for n, gene in enumerate(genes)}
    about = _map(reference, source) | {
        **{key: source[key] for key in ("title", "credit", "bdgp")},
        "symbols": [reference.symbols[gene] for gene in genes],
        "matches": [[number[gene] for gene in some] for some in matches],
    }
    patterns = reference.gene_means()[pd.Index(reference.genes).get_indexer(pd.Index(genes))]
    write_arrays(path, about=json.dumps(about), patterns=patterns.astype(np.float32))


def read_excerpt(path: str | Path) -> tuple[dict[str, Any] | None, Floats]:
    stored = read_arrays(path)
    return json.loads(stored["about"].item()), stored["patterns"]


def _genes_in(text: str, known: Container[str]) -> Iterator[str]:
    """Commas part the genes, but a name may hold one too."""
    pieces = []
    for piece in text.split(","):
        pieces.append(piece)
        if (name := ",".join(pieces)) in known:
            yield name
            pieces.clear()


def _map(reference: Patterns, source: Mapping[str, Any]) -> dict[str, Any]:
    cells, labels = reference.cells, None
    if source["k"]:
        domains = Domains.domains.read(source["domains"]).set_index("location")["cluster"]
        labels = domains.reindex(reference.locations).fillna(0).astype(int).tolist()
    return {
        "aspect": cells.aspect,
        "placed": cells.placed,
        "centres": cells.centres.round(4).tolist(),
        "polygons": [polygon.round(4).tolist() for polygon in cells.polygons],
        "labels": labels,
        "names": [source["names"].get(n + 1, "") for n in range(source["k"] or 0)],
    }
