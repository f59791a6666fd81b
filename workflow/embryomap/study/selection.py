"""Resolve gene names, and keep the rows that `select` asks for.

Put suggested stages in the place of `auto`, before rows are selected and split.

The stripes that a user names, each by the window that holds its peak.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

import pandas as pd

from embryomap.errors import InputError, raise_problems
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.sheets.labels import AUTO_STAGE, STATEMENTS, parse_stage, parse_view, tidy
from embryomap.study.config import Config

Windows = Mapping[str, Mapping[str, Mapping[str, Sequence[float]]]]
"""By gene, axis and name: from and to, in percent."""


def named_windows(given: Windows, gene_of: Callable[[str], str | None]) -> Windows:
    """Checked, in order of position, and under the names that the study has for the genes."""
    windows, problems = {}, []
    for name, axes in given.items():
        gene = gene_of(str(name))
        if gene is None:
            problems.append(f'no row has the gene "{name}". Case matters.')
        elif gene in windows:
            problems.append(f'"{name}" is a second name of one gene. Keep one.')
        else:
            windows[gene] = {
                axis: {
                    str(stripe): list(named[stripe])
                    for stripe in sorted(named, key=lambda s: list(named[s]))
                }
                for axis, named in axes.items()
            }
            for axis, named in windows[gene].items():
                problems += [f"{name}: {text}" for text in _problems(axis, named)]
    raise_problems([f"config: boundaries.stripes: {text}" for text in problems])
    return windows


def _problems(axis: str, named: Mapping[str, Sequence[float]]) -> Iterator[str]:
    if axis not in ("AP", "DV"):
        yield f'"{axis}" is no axis. Use AP or DV.'
    for name, window in named.items():
        if len(window) != 2 or not 0 <= window[0] < window[1] <= 100:
            yield f'"{name}" has the window {window}. Give two rising percents, such as [38, 46].'
            return
    for first, second in pairwise(named):
        if named[first][1] > named[second][0]:
            yield f'"{first}" and "{second}" overlap, so one stripe could be both. Part them.'


def with_resolved_genes(samples: pd.DataFrame, ids: GeneIds) -> pd.DataFrame:
    """Move the name to `given`, and add `gene` and `symbol`. An unresolved name is both."""
    given = samples["gene"]
    gene = given.map({name: ids.resolve([name]) or name for name in given.unique()})
    symbol = samples.get("symbol", gene)
    return samples.assign(given=given, gene=gene, symbol=gene.map(ids.symbols).fillna(symbol))


def with_stated_defaults(samples: pd.DataFrame, config: Config) -> pd.DataFrame:
    """What the config states of all rows fills the cells that the sheet leaves empty."""
    stated = config["imaging"] | config["orientation"]
    return samples.assign(**{
        column: samples[column].replace("", stated[column])
        for column in STATEMENTS
        if stated[column] != "auto"
    })  # fmt: skip


def gene_name_table(samples: pd.DataFrame, ids: GeneIds) -> pd.DataFrame:
    numbers = samples["gene"].map(ids.annotation_ids).fillna(samples.get("alias", ""))
    names = (
        samples[["given", "gene", "symbol"]]
        .assign(annotation_id=numbers)
        .drop_duplicates("given")
        .sort_values("given")
    )
    found = [ids.candidates(name) for name in names["given"]]
    unmatched = "unmatched" if ids.symbols else "no id map"
    return names.assign(
        status=[{0: unmatched, 1: "matched"}.get(len(genes), "ambiguous") for genes in found],
        candidates=[",".join(genes) if len(genes) > 1 else "" for genes in found],
    )


def select_rows(samples: pd.DataFrame, select: Config, ids: GeneIds) -> pd.DataFrame:
    """Every entry must match something, since one that does not is probably a slip."""
    keep = pd.Series(True, samples.index)
    problems = []
    for key, wanted in select.items():
        if wanted is None:
            continue
        matches = {entry: _matches(samples, key, entry, ids) for entry in wanted}
        present = sorted(set(samples["symbol" if key == "genes" else key[:-1]]) - {""})
        listing = ", ".join(present[:12]) + ", ..." * (len(present) > 12) or "none"
        problems += [
            f'config: select.{key}: "{entry}" matches no row (the {key} are: {listing}).'
            for entry, rows in matches.items()
            if not rows.any()
        ]
        # A row that could be given no stage may be of any, so it stays listed with its reason.
        unstaged = (samples["stage"] == AUTO_STAGE) & (samples["exclude"] != "") & (key == "stages")
        keep &= pd.concat(matches.values(), axis=1).any(axis=1) | unstaged
    raise_problems(problems)
    if not keep.any():
        raise InputError("config: select: no row has the chosen stage, view and gene together.")
    return samples[keep]


def _matches(samples: pd.DataFrame, key: str, entry: str, ids: GeneIds) -> "pd.Series[bool]":
    if key == "stages":
        return samples["stage"].str.casefold() == parse_stage(entry).casefold()
    if key == "views":
        return samples["view"] == parse_view(entry)
    names = [name := tidy(entry), ids.resolve([name])]
    columns = [column for column in ("gene", "given", "symbol", "alias") if column in samples]
    return samples[columns].isin(names).any(axis=1)


def marker_genes(samples: pd.DataFrame, markers: Config, ids: GeneIds) -> dict[str, str]:
    """The end or side that each marks, under the name that the study has for it."""
    genes = {name: samples["gene"][_matches(samples, "genes", str(name), ids)] for name in markers}
    raise_problems([
        f'config: orientation.markers: no row has the gene "{name}". Case matters.'
        for name, found in genes.items()
        if found.empty
    ])  # fmt: skip
    return {gene: markers[name] for name, found in genes.items() for gene in sorted(set(found))}


def stripe_windows(samples: pd.DataFrame, stripes: Config, ids: GeneIds) -> Windows:
    def gene_of(name: str) -> str | None:
        return min(samples["gene"][_matches(samples, "genes", name, ids)], default=None)

    return named_windows(stripes, gene_of)


def control_condition(samples: pd.DataFrame, control: str | None) -> str | None:
    """The control as the sheet spells it, or None where there is nothing to tell apart."""
    conditions = sorted(set(samples["condition"]) - {""})
    listing = ", ".join(conditions) or "none"
    if control is None:
        if len(conditions) > 1:
            raise InputError(
                f"config: the samples have several conditions ({listing}), which are never "
                "pooled. Set `control` to the one that the others are compared with."
            )
        return None
    for condition in conditions:
        if condition.casefold() == tidy(control).casefold():
            return condition
    raise InputError(f'config: control: no row has the condition "{control}" (found: {listing}).')


Suggester = Callable[[pd.DataFrame], Sequence[tuple[str, str]]]
"""Gives each row a stage, or else a reason why it has none."""


def with_suggested_stages(samples: pd.DataFrame, suggest: Suggester) -> pd.DataFrame:
    """A row that gets no stage keeps `auto`, and is excluded for its reason."""
    waiting = (samples["stage"] == AUTO_STAGE) & (samples["exclude"] == "")
    if not waiting.any():
        return samples
    stages, reasons = zip(*suggest(samples[waiting]), strict=True)
    samples = samples.copy()
    samples.loc[waiting, "stage"] = [stage or AUTO_STAGE for stage in stages]
    samples.loc[waiting, "exclude"] = list(reasons)
    if all(samples["exclude"] != ""):
        raise InputError(
            'No row with the stage "auto" could be given a stage. '
            f'For "{samples["image"][waiting].iloc[0]}", the reason is "{reasons[0]}".'
        )
    return samples
