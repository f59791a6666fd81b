"""Place a study's genes in a reference: among its genes, and in its domains.

`place` makes placement.tsv. `write_excerpt` keeps the part of the reference that the atlas shows,
so that the atlas never has to open the other run's files.
"""

import json
from collections.abc import Container, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Floats
from embryomap.cocluster.em import unit_columns
from embryomap.cocluster.mapping import as_fitted
from embryomap.cocluster.tables import Domains
from embryomap.io.results.matrix import read_patterns
from embryomap.io.results.tables import read_arrays, write_arrays
from embryomap.patterns import Patterns, without_unused
from embryomap.reference.matching import Matcher, carry_over, domain_weights, is_flat
from embryomap.reference.predicting import SUBJECT, unstained_rows
from embryomap.settings import PlacementSettings, Settings
from embryomap.tissue import tissue_of

COLUMNS = [
    "gene", "symbol", "condition", "n_images", "reference_dataset", "k", "domain", "domain_name",
    "own_rank", "reference_genes", "nearest", "nearest_symbols", "nearest_likeness", "chance",
    "n_matches", "match", "reason", "terms_note",
]  # fmt: skip
NEAREST_COLUMNS = [
    "own_rank", "nearest", "nearest_symbols", "nearest_likeness", "chance", "n_matches",
]  # fmt: skip

# The reasons that placement.tsv gives where a gene has no match or no domain.
NO_COUNTERPART = "The reference has no single dataset of this stage and view."
NO_STAIN = "No stain."
NO_PATTERN = "The gene has no pattern."
NO_MATCH = "No match: unrelated patterns find genes that are as alike."
NOT_MEASURED = "Not measured: its images were left out, or serve for AP profiles alone."
NO_DOMAINS = "The reference has too few images for domains."


def place(
    patterns: Patterns,
    source: Mapping[str, Any],
    *,
    nearest: int = PlacementSettings.nearest,
    seed: int = Settings.seed,
) -> pd.DataFrame:
    """Return placement.tsv, which has a row for the mean pattern of each gene and condition.

    `source` comes from `placement_source`, and names the reference's dataset, k and files.
    Each row lists the `nearest` genes of the reference. Only a pattern that matches one gets a
    domain. A gene that has no stain in the matrix gets a row that says so.
    """
    table = _place_measured(patterns, source, nearest, seed)
    listed = patterns.listing[SUBJECT].drop_duplicates()
    absent = listed.merge(table[SUBJECT], "left", indicator=True).query("_merge == 'left_only'")
    if len(absent):
        absent = absent[SUBJECT].assign(n_images=0, match=False, reason=NOT_MEASURED)
        table = pd.concat([table.astype(object), absent.astype(object)], ignore_index=True)
    return without_unused(table.infer_objects())


def _place_measured(
    patterns: Patterns, source: Mapping[str, Any], nearest: int, seed: int
) -> pd.DataFrame:
    table, means = patterns.means_by_condition()
    if not source["dataset"] or table.empty:
        table = table.assign(reason=NO_COUNTERPART, match=False)
        return table.reindex(columns=COLUMNS)
    reference = read_patterns(source, source["control"]).of_control()
    stains = patterns.rows.assign(unstained=unstained_rows(patterns))
    groups = stains.groupby(SUBJECT)
    lacks_stain, lacks_pattern = groups["unstained"].all().to_numpy(), is_flat(means)
    means = carry_over(means, patterns.cells, reference.cells)

    shown = ~lacks_stain & ~lacks_pattern
    table = table.join(_nearest_genes(table[shown], means[shown], reference, nearest, seed))
    table["reference_dataset"] = source["dataset"]
    table["reference_genes"] = len(reference.genes)
    table["k"] = source["k"]
    table["terms_note"] = source.get("terms_note", "")
    table["match"] = table["n_matches"] > 0
    table["reason"] = np.select(
        [lacks_stain, lacks_pattern, ~table["match"].to_numpy()],
        [NO_STAIN, NO_PATTERN, NO_MATCH],
        default="" if source["k"] else NO_DOMAINS,
    )
    if not source["k"]:
        return table.reindex(columns=COLUMNS)

    weights = mixed_from_domains(means, reference, source["domain_weights"], source["method"])
    weights[~table["match"]] = np.nan  # Any pattern at all can be mixed from the domains.
    table["domain"] = np.where(np.isnan(weights[:, 0]), np.nan, weights.argmax(axis=1) + 1)
    table["domain_name"] = table["domain"].map(source["names"]).fillna("")
    names = [f"domain{number}" for number in range(1, source["k"] + 1)]
    return table[COLUMNS].join(pd.DataFrame(weights.round(4), columns=names))


def mixed_from_domains(patterns: Floats, reference: Patterns, path: str, method: str) -> Floats:
    """Return each pattern's (patterns, k) weights in the domains of a reference.

    The patterns are at the reference's locations, and `path` is its domain_weights.tsv.gz. They
    are prepared as the reference's own stains were: by its `method`, and with its tissue.
    """
    shares = Domains.domain_weights.read(path).set_index("location")
    mapped = pd.Index(reference.locations).get_indexer(shares.index)
    reference_values = reference.values[:, mapped]
    tissue = tissue_of(reference_values, reference.gene_of_row)
    # The table says how each location is shared among the domains. Multiplied by the stain that
    # was fitted at that location, it gives the domains themselves (the paper's Q).
    totals = as_fitted(reference_values, tissue, method).sum(axis=0)
    domains = unit_columns(shares.to_numpy(float) * totals[:, None], floor=0)
    return domain_weights(as_fitted(patterns[:, mapped], tissue, method), domains)


def _nearest_genes(
    genes: pd.DataFrame, patterns: Floats, reference: Patterns, count: int, seed: int
) -> pd.DataFrame:
    """Return the NEAREST_COLUMNS for each row of `genes`, whose `patterns` are aligned with it."""
    matcher = Matcher.of(reference.values, reference.gene_of_row, reference.cells, seed)
    records = []
    for gene, symbol, pattern in zip(genes["gene"], genes["symbol"], patterns, strict=True):
        likeness, chance = matcher.likeness(pattern[None])[0], matcher.chance(pattern[None])
        order = np.argsort(-likeness, kind="stable")
        ranked = reference.genes_and_symbols.iloc[order]
        # One of the two runs may have had no id map, and then knows its genes only by symbol.
        own = np.flatnonzero((ranked["gene"] == gene) | (ranked["symbol"] == symbol))
        records.append(
            {
                "own_rank": own[0] + 1 if len(own) else None,
                "nearest": ",".join(ranked["gene"].iloc[:count]),
                "nearest_symbols": ",".join(ranked["symbol"].iloc[:count]),
                "nearest_likeness": ",".join(f"{value:.3f}" for value in likeness[order[:count]]),
                "chance": round(chance, 3),
                "n_matches": np.sum(likeness > chance),
            }
        )
    return pd.DataFrame(records, genes.index, NEAREST_COLUMNS)


def write_excerpt(placed: pd.DataFrame, source: Mapping[str, Any], path: str | Path) -> None:
    """Write the reference's map, and the patterns of its genes that the rows of `placed` match."""
    if not source["dataset"] or not placed["n_images"].any():
        write_arrays(path, about=json.dumps(None), patterns=[])
        return
    reference = read_patterns(source, source["control"]).of_control()
    listed = zip(placed["nearest"].fillna(""), placed["n_matches"].fillna(0), strict=True)
    matches = [list(_genes_in(text, reference.symbols))[: int(count)] for text, count in listed]
    # Every row's best match comes before any second best, in case the atlas has room for only some.
    by_rank = [gene for rank in zip_longest(*matches) for gene in rank if gene]
    genes = list(dict.fromkeys(by_rank))
    position = {gene: index for index, gene in enumerate(genes)}
    about = {
        **_domain_map(reference, source),
        **{key: source[key] for key in ("title", "credit", "bdgp")},
        "symbols": [reference.symbols[gene] for gene in genes],
        "matches": [[position[gene] for gene in of_row] for of_row in matches],
    }
    patterns = reference.gene_means()[pd.Index(reference.genes).get_indexer(pd.Index(genes))]
    write_arrays(path, about=json.dumps(about), patterns=patterns.astype(np.float32))


def read_excerpt(path: str | Path) -> tuple[dict[str, Any] | None, Floats]:
    """Return what an excerpt says of the reference, if anything, and its (genes, locations)."""
    stored = read_arrays(path)
    return json.loads(stored["about"].item()), stored["patterns"]


def _genes_in(text: str, known: Container[str]) -> Iterator[str]:
    """Split a list of known genes at its commas. A gene's own name may hold a comma too."""
    pieces = []
    for piece in text.split(","):
        pieces.append(piece)
        name = ",".join(pieces)
        if name in known:
            yield name
            pieces.clear()


def _domain_map(reference: Patterns, source: Mapping[str, Any]) -> dict[str, Any]:
    """Describe the reference's locations, and the domain of each. Domain 0 stands for none."""
    cells, k = reference.cells, source["k"] or 0
    labels = None
    if k:
        domains = Domains.domains.read(source["domains"]).set_index("location")["cluster"]
        labels = domains.reindex(reference.locations).fillna(0).astype(int).tolist()
    return {
        "aspect": cells.aspect,
        "placed": cells.placed,
        "centres": cells.centres.round(4).tolist(),
        "polygons": [polygon.round(4).tolist() for polygon in cells.polygons],
        "labels": labels,
        "names": [source["names"].get(number, "") for number in range(1, k + 1)],
    }
