"""Apply the config to a study's rows: gene names, defaults, stages, `select` and the control.

Wherever the config names a gene, a stage or a condition, it is looked up among the rows here, so
that a slip is reported before any job starts.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

import pandas as pd

from embryomap.embryos import COUNTERSTAIN, EMBRYO_ID, embryo_id
from embryomap.errors import InputError, raise_problems
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.results.images import COUNTERSTAIN_WORDS
from embryomap.io.sheets.labels import AUTO_STAGE, STATEMENTS, parse_stage, parse_view, tidy
from embryomap.settings import Config

# For each gene, axis and stripe's name: the window that holds its peak, from and to, in percent.
Windows = Mapping[str, Mapping[str, Mapping[str, Sequence[float]]]]
# Given some rows, it returns for each the (stage, reason) of every embryo in its picture, by the
# embryo's number, which is 0 if there is only one. The reason says why a stage is empty.
Suggester = Callable[[pd.DataFrame], Sequence[Mapping[int, tuple[str, str]]]]

COLUMN_OF_SELECTION = {"stages": "stage", "views": "view", "genes": "symbol"}
MOST_NAMES_SHOWN = 12  # In a message that lists what a study has.


def with_resolved_genes(samples: pd.DataFrame, ids: GeneIds) -> pd.DataFrame:
    """Move each gene's name to `given`, and put its id in `gene` and its symbol in `symbol`.

    A name that the id map does not resolve serves as both.
    """
    given = samples["gene"]
    gene = given.map({name: ids.resolve([name]) or name for name in given.unique()})
    symbol = samples.get("symbol", gene)
    return samples.assign(given=given, gene=gene, symbol=gene.map(ids.symbols).fillna(symbol))


def gene_name_table(samples: pd.DataFrame, ids: GeneIds) -> pd.DataFrame:
    """Return gene_names.tsv, which says what each given name was taken to mean."""
    annotation_ids = samples["gene"].map(ids.annotation_ids).fillna(samples.get("alias", ""))
    names = samples[["given", "gene", "symbol"]].assign(annotation_id=annotation_ids)
    names = names.drop_duplicates("given").sort_values("given")
    candidates = [ids.candidates(name) for name in names["given"]]
    status_by_count = {0: "unmatched" if ids.symbols else "no id map", 1: "matched"}
    return names.assign(
        status=[status_by_count.get(len(genes), "ambiguous") for genes in candidates],
        candidates=[",".join(genes) if len(genes) > 1 else "" for genes in candidates],
    )


def with_stated_defaults(samples: pd.DataFrame, config: Config) -> pd.DataFrame:
    """Fill the empty cells of kind, dye, pixel size and the like with what the config states."""
    stated = config["imaging"] | config["orientation"]
    filled = {
        column: samples[column].replace("", stated[column])
        for column in STATEMENTS
        if stated[column] != "auto"
    }
    if stated["pixel_size_um"]:
        filled["pixel_size_um"] = samples["pixel_size_um"].replace("", str(stated["pixel_size_um"]))
    return samples.assign(**filled)


def with_counterstains_excluded(samples: pd.DataFrame, reference_gene: str | None) -> pd.DataFrame:
    """Set aside the rows whose gene is DAPI or the like, unless levels are to be relative to it."""
    genes = samples["gene"]
    is_counterstain = genes.str.fullmatch(COUNTERSTAIN_WORDS) & (genes != reference_gene)
    is_open = samples["exclude"] == ""
    if is_open.any() and is_counterstain[is_open].all():
        raise InputError(
            f'Every row has a counterstain, such as "{genes[is_open].iloc[0]}", for its gene, so '
            "there is no gene to measure."
        )
    return samples.assign(exclude=samples["exclude"].mask(is_open & is_counterstain, COUNTERSTAIN))


def with_pictures_named(samples: pd.DataFrame) -> pd.DataFrame:
    """Give each row the `picture` that it is outlined in, under one name for each file.

    Its `embryo_id` and `picture_id` follow from that, so the rows of an embryo agree on them.
    """
    has_other = samples["outline_from"] != ""
    names = samples["outline_from"].where(has_other, samples["image"])
    paths = samples["outline_path"].where(has_other, samples["path"])
    # A spelling under the `image` of a row that is used comes before any other.
    is_later = has_other | (samples["exclude"] != "")
    spellings = pd.DataFrame({"later": is_later, "name": names, "path": paths})
    first = spellings.sort_values(["later", "name"]).drop_duplicates("path").set_index("path")
    pictures = paths.map(first["name"])
    ids = list(map(embryo_id, pictures, samples["scene"]))
    is_own = pictures == samples["image"]
    return samples.assign(
        picture=pictures,
        outline_from=pictures.mask(is_own, ""),
        outline_path=paths.mask(is_own, ""),
        embryo_id=ids,
        picture_id=ids,
        number=0,
    )


def with_suggested_stages(samples: pd.DataFrame, suggest: Suggester) -> pd.DataFrame:
    """Replace the stage `auto`. A row that gets no stage is excluded, with the reason.

    The embryos of one picture may differ in stage, so such a row becomes one for each of them.
    """
    waiting = (samples["stage"] == AUTO_STAGE) & (samples["exclude"] == "")
    if not waiting.any():
        return samples
    rows = samples[waiting].to_dict("records")
    staged = pd.DataFrame([
        row | {
            "stage": stage or AUTO_STAGE,
            "exclude": reason,
            "number": number,
            EMBRYO_ID: embryo_id(row["picture"], row["scene"], number),
        }
        for row, embryos in zip(rows, suggest(samples[waiting]), strict=True)
        for number, (stage, reason) in embryos.items()
    ], dtype=object)  # fmt: skip
    samples = pd.concat([samples[~waiting].astype(object), staged], ignore_index=True)
    if all(samples["exclude"] != ""):
        raise InputError(
            'No row with the stage "auto" could be given a stage. '
            f'For "{staged[EMBRYO_ID][0]}", the reason is "{staged["exclude"][0]}".'
        )
    return samples


def select_rows(samples: pd.DataFrame, select: Config, ids: GeneIds) -> pd.DataFrame:
    """Keep the rows that have one of the stages, one of the views and one of the genes asked for.

    Every entry of `select` must match some row, since one that does not is probably a slip.
    """
    keep = pd.Series(True, samples.index)
    problems = []
    for key, wanted in select.items():
        if wanted is None:
            continue
        matches = {entry: _matches(samples, key, entry, ids) for entry in wanted}
        present = _short_list(sorted(set(samples[COLUMN_OF_SELECTION[key]]) - {""}))
        problems += [
            f'config: select.{key}: "{entry}" matches no row (the {key} are: {present}).'
            for entry, rows in matches.items()
            if not rows.any()
        ]
        is_wanted = pd.concat(matches.values(), axis=1).any(axis=1)
        if key == "stages":
            # A row that could be given no stage may be of any, so it stays listed with its reason.
            is_wanted |= (samples["stage"] == AUTO_STAGE) & (samples["exclude"] != "")
        keep &= is_wanted
    raise_problems(problems)
    if not keep.any():
        raise InputError("config: select: no row has the chosen stage, view and gene together.")
    return samples[keep]


def _matches(samples: pd.DataFrame, key: str, entry: str, ids: GeneIds) -> "pd.Series[bool]":
    if key == "stages":
        return samples["stage"].str.casefold() == parse_stage(entry).casefold()
    if key == "views":
        return samples["view"] == parse_view(entry)
    return _has_gene(samples, entry, ids)


def _has_gene(samples: pd.DataFrame, name: str, ids: GeneIds) -> "pd.Series[bool]":
    """Mark the rows of a gene, under any of its names."""
    name = tidy(name)
    columns = [column for column in ("gene", "given", "symbol", "alias") if column in samples]
    return samples[columns].isin([name, ids.resolve([name])]).any(axis=1)


def _short_list(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMES_SHOWN:
        names = [*names[:MOST_NAMES_SHOWN], "..."]
    return ", ".join(names) or "none"


def control_condition(samples: pd.DataFrame, control: str | None) -> str | None:
    """Return the control as the sheet spells it. A study of one condition needs none."""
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


def marker_genes(samples: pd.DataFrame, markers: Config, ids: GeneIds) -> dict[str, str]:
    """Return the end or side that each marker shows, under the study's name for that gene."""
    genes = {name: samples["gene"][_has_gene(samples, str(name), ids)] for name in markers}
    raise_problems([
        f'config: orientation.markers: no row has the gene "{name}". Case matters.'
        for name, found in genes.items()
        if found.empty
    ])  # fmt: skip
    return {gene: markers[name] for name, found in genes.items() for gene in sorted(set(found))}


def stripe_windows(samples: pd.DataFrame, stripes: Config, ids: GeneIds) -> Windows:
    """Return the stripes that the config names, under the study's names for their genes."""

    def gene_of(name: str) -> str | None:
        return min(samples["gene"][_has_gene(samples, name, ids)], default=None)

    return named_windows(stripes, gene_of)


def named_windows(given: Windows, gene_of: Callable[[str], str | None]) -> Windows:
    """Check the windows, sort them by position, and name each gene as `gene_of` does."""
    windows, problems = {}, []
    for name, axes in given.items():
        gene = gene_of(str(name))
        if gene is None:
            problems.append(f'no row has the gene "{name}". Case matters.')
        elif gene in windows:
            problems.append(f'"{name}" is a second name of one gene. Keep one.')
        else:
            windows[gene] = {axis: _by_position(named) for axis, named in axes.items()}
            for axis, named in windows[gene].items():
                problems += [f"{name}: {text}" for text in _window_problems(axis, named)]
    raise_problems([f"config: boundaries.stripes: {text}" for text in problems])
    return windows


def _by_position(named: Mapping[str, Sequence[float]]) -> dict[str, list[float]]:
    windows = [(str(stripe), list(window)) for stripe, window in named.items()]
    return dict(sorted(windows, key=lambda pair: pair[1]))


def _window_problems(axis: str, named: Mapping[str, Sequence[float]]) -> Iterator[str]:
    if axis not in ("AP", "DV"):
        yield f'"{axis}" is no axis. Use AP or DV.'
    for name, window in named.items():
        if len(window) != 2 or not 0 <= window[0] < window[1] <= 100:
            yield f'"{name}" has the window {window}. Give two rising percents, such as [38, 46].'
            return
    for first, second in pairwise(named):
        if named[first][1] > named[second][0]:
            yield f'"{first}" and "{second}" overlap, so one stripe could be both. Part them.'
