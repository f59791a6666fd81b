"""Check the settings of an experiment against the study's columns, genes and conditions."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from embryomap.errors import InputError
from embryomap.io.sheets.samples import EXTRA_PREFIX


def design_of_dataset(
    settings: Mapping[str, Any], study: pd.DataFrame, dataset: pd.DataFrame
) -> dict[str, Any]:
    """Return the design's settings for one dataset, given its samples and the whole study's.

    A name must be known to the study, but a dataset need not have every gene and condition.
    """
    gene_of_name = dict(zip(study["given"], study["gene"], strict=True))
    clocks = [gene_of_name.get(name, name) for name in settings["clock_genes"]]
    check_names(study, (), clocks, settings["contrasts"], None)
    genes, conditions = {*dataset["gene"], *dataset["symbol"]}, set(dataset["condition"])
    factor = settings["second_factor"]
    column = f"{EXTRA_PREFIX}{factor.get('column')}" if factor else None
    if column in study and dataset[column].nunique() == 1 < study[column].nunique():
        factor = None
    return {
        "covariates": settings["covariates"],
        "clock_genes": [name for name in clocks if name in genes],
        "contrasts": [pair for pair in settings["contrasts"] if set(pair) <= conditions],
        "second_factor": factor,
    }


def check_names(
    rows: pd.DataFrame,
    covariates: Sequence[str],
    clock_genes: Sequence[str],
    contrasts: Sequence[Sequence[str]],
    second_factor: Mapping[str, Any] | None,
) -> None:
    """Refuse settings that name a column, a gene or a condition which these rows lack."""

    def check(key: str, kind: str, name: object, known: set[str]) -> None:
        if str(name) not in known:
            listed = ", ".join(sorted(known - {""})[:30])
            raise InputError(f'conditions.{key}: there is no {kind} "{name}". There are: {listed}.')

    for column in covariates:
        check("covariates", "column", column, set(rows))
    for gene in clock_genes:
        check("clock_genes", "gene", gene, {*rows["gene"], *rows["symbol"]})
    for pair in contrasts:
        if isinstance(pair, str) or len(pair) != 2 or pair[0] == pair[1]:
            raise InputError("conditions.contrasts: give pairs, as in [[rescue, mutant]].")
        for condition in pair:
            check("contrasts", "condition", condition, set(rows["condition"]))
    if second_factor:
        if set(second_factor) != {"column", "control"}:
            raise InputError("conditions.second_factor: give {column: NAME, control: VALUE}.")
        column = second_factor["column"]
        check("second_factor", "column", column, set(rows))
        levels = set(rows[column].map(as_level))
        check("second_factor", column, as_level(second_factor["control"]), levels)


def as_level(value: Any) -> str:
    """Return a level of the second factor as text, so that 25, 25.0 and "25" are one."""
    try:
        return "" if pd.isna(value) else f"{float(value):.10g}"
    except ValueError:
        return str(value).strip()
