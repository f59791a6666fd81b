"""Pack the stripes and the comparisons for the atlas, with the charts that the figures show too."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from embryomap.arrays import Booleans, Floats, Integers
from embryomap.atlas.charts import ChartStore
from embryomap.atlas.section import DatasetAtlas, Json, json_value, pack_table
from embryomap.embryos import EMBRYO_ID, counted
from embryomap.patterns import MOST_MAPS, Traces
from embryomap.phenotypes.age_charts import age_chart
from embryomap.phenotypes.boundary_charts import boundary_chart, shown_stripes
from embryomap.phenotypes.comparison_charts import (
    MAX_ABNORMAL_SHOWN,
    are_compared,
    compared_embryos,
    pattern_change,
    score_chart,
    scored_embryos,
    screened_genes,
    typical_and_abnormal,
)
from embryomap.phenotypes.experiment import Facts
from embryomap.phenotypes.findings import THROUGHOUT
from embryomap.phenotypes.groups import GeneEmbryos, described_traces, one_stain_per_embryo
from embryomap.phenotypes.levels import Brightness
from embryomap.phenotypes.overview import is_screen
from embryomap.phenotypes.profile_charts import MOST_CONDITIONS, profile_chart
from embryomap.phenotypes.profiles import coarsened
from embryomap.phenotypes.shift_findings import (
    PAIR,
    Row,
    is_side_to_side,
    measure_name,
    unit,
    with_domains,
)
from embryomap.phenotypes.shifts import MEASURES
from embryomap.phenotypes.tables import FDR, Boundaries, Comparison
from embryomap.phenotypes.verdicts import EXPANDED, NARROWER
from embryomap.plotting.chart import Chart
from embryomap.plotting.style import condition_colours

NO_VALUE = 255  # In a packed picture, this byte marks a gap. The bytes below it are levels.
# These tie the section to the dataset's budget of values. Over all datasets, they allow the
# comparisons' pictures 4 MB, the charts and profiles 6 MB, and the rows of boundaries 4 MB.
PICTURE_BYTES_PER_VALUE = 0.6
CHART_BYTES_PER_VALUE = 0.85
VALUES_PER_BOUNDARY_ROW = 150
# A chart takes tens of milliseconds to work out, so only so many comparisons and genes get theirs.
# A comparison that a finding leads to always does.
MAX_CHARTED_COMPARISONS = 60
MAX_CHARTED_GENES = 40
MIN_CHARTED_STAINS = 8  # Among more genes, one with fewer stains has only its embryos' own cards.
MAX_SCREENED_GENES = 4  # Each is a column of the screen's table.


def content(atlas: DatasetAtlas) -> Json:
    packer = Packer(atlas, ChartStore(CHART_BYTES_PER_VALUE * atlas.budget.values))
    packed: Json = {"conditionColours": list(packer.colours.items())}
    if atlas.has(Comparison.summary):
        packed["conditions"] = packer.comparisons()
    packed["boundaries"] = packer.tables_of_stripes() | {
        "charts": packer.charts_of_genes(),
        "profiles": packer.profiles(),
    }
    return packed | {"chartLists": packer.store.lists}


@dataclass
class Packer:
    """One dataset's results, and the store that their charts fill, the most wanted first."""

    atlas: DatasetAtlas
    store: ChartStore

    @cached_property
    def boundaries(self) -> Boundaries:
        return self.atlas.result(Boundaries)

    @cached_property
    def comparison(self) -> Comparison:
        return self.atlas.result(Comparison)

    @cached_property
    def traces(self) -> Traces:
        return described_traces(self.atlas.patterns)

    @cached_property
    def colours(self) -> dict[str, str]:
        conditions = [self.atlas.run.control or "", *self.atlas.patterns.listing["condition"]]
        return condition_colours(conditions, self.atlas.run.control)

    def tables_of_stripes(self) -> Json:
        """Pack the stripes. Past the budget whole genes are left out, the clearest shifts last."""
        result = self.boundaries
        is_told = result.stripes["change"] != ""
        is_told[shown_stripes(result.stripes).index] = True
        dots = result.boundaries.reindex(
            columns=["gene", "condition", EMBRYO_ID, "channel", "axis", "stripe", *MEASURES]
        )
        tables = {
            "dots": dots,
            "stripes": result.stripes[is_told],
            "shifts": self._with_names(result.shifts),
            "interactions": self._with_names(result.interactions),
            "precision": self._with_names(result.precision),
        }
        genes = pd.concat([table["gene"] for table in tables.values()])
        row_counts = genes.value_counts().sort_index()
        smallest_p = result.shifts.groupby("gene")["p"].min().reindex(row_counts.index)
        row_counts = row_counts[smallest_p.sort_values(kind="stable").index]
        max_rows = self.atlas.budget.values // VALUES_PER_BOUNDARY_ROW
        left_out = row_counts.index[row_counts.cumsum() > max_rows]
        if len(left_out):
            self.atlas.omitted.append(f"the boundaries of {len(left_out):,} genes")
        packed: Json = {"leftOut": list(left_out), "fdr": FDR}
        for name, table in tables.items():
            kept = table[~table["gene"].isin(left_out)]
            packed[name] = pack_table(kept.drop(columns="symbol", errors="ignore"))
        return packed

    def _with_names(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add each measure's `name` and `unit` as the findings have them, and if it was `found`."""
        origin = self.boundaries.origin
        if "domain" not in table:
            table = with_domains(table, self.boundaries.stripes, origin.control)
        names, units = [], []
        for axis, domain, measure in table[["axis", "domain", "measure"]].fillna("").to_numpy():
            # A comparison without any domain has a row too, which holds only its note.
            what = measure_name(axis, measure, origin.view) if measure else ""
            is_across = axis == "DV" and is_side_to_side(origin.view)
            axis_text = "Side to side," if is_across else axis
            names.append(f"{axis_text} {domain.removeprefix('the ')}: {what}" if measure else "")
            units.append(
                "Amplitude" if measure == "amplitude" else unit(axis, measure, origin.view)
            )
        table = table.drop(columns="domain").assign(name=names, unit=units)
        return table.assign(found=table["fdr"] <= FDR) if "fdr" in table else table

    def charts_of_genes(self) -> dict[str, list[Json]]:
        """Chart the profiles and boundaries of the genes that have the most embryos."""
        counts = self.traces.rows.groupby("gene").size().sort_values(ascending=False, kind="stable")
        if len(counts) > MAX_CHARTED_GENES:
            counts = counts[counts >= MIN_CHARTED_STAINS]
        charts = {}
        for gene in counts.index[:MAX_CHARTED_GENES]:
            if not self.store.is_full:
                charts[gene] = self._boundary_charts(gene, None)
                if len(self.colours) <= MOST_CONDITIONS:
                    everyone = self.traces.rows[EMBRYO_ID]
                    charts[gene] += self._profile_charts(gene, list(self.colours), everyone)
        return charts

    def profiles(self) -> Json | None:
        """Pack each stain's AP profile, for its embryo's card. A large survey has them coarser."""
        traces = self.traces
        lists: list[Any] = []
        if len(traces.rows) > MOST_MAPS and not self.atlas.run.control:
            traces = coarsened(traces)
        if profile := traces.profiles.get("AP"):
            x = self.store.numbers(profile.percent)
            for values in profile.values:
                if self.store.is_full:
                    left_out = len(traces.rows) - len(lists)
                    self.atlas.omitted.append(f"the profiles of {left_out:,} stains")
                    break
                lists.append((x, self.store.numbers(values)))
        labels = traces.rows[[EMBRYO_ID, "gene", "channel"]].reset_index(drop=True)
        return pack_table(labels.join(pd.DataFrame(lists, columns=["x", "y"]), how="inner"))

    def comparisons(self) -> Json:
        """Pack the summary, the surest difference first, and the `details` of each of its rows."""
        summary, differences = self.comparison.summary, self.comparison.differences
        shape = len(summary), len(self.atlas.patterns.locations)
        significant = differences["significant"].to_numpy(float).reshape(shape)
        changes = differences["pattern_difference"].to_numpy(float).reshape(shape)
        shift_p = self.boundaries.shifts.groupby(PAIR)["fdr"].min()
        surest = np.fmin(summary["p"], summary.join(shift_p.rename("shift"), on=PAIR)["shift"])
        order = surest.astype(float).sort_values(kind="stable").index
        details: dict[Any, Json] = {}
        for index in order:
            details[index] = {"significant": np.flatnonzero(significant[index]).tolist()}
            if not np.isnan(changes[index]).any():
                details[index]["percent"] = (100 * changes[index]).round().astype(int).tolist()
        self._add_figures(summary.loc[order], details)
        columns = ["gene", "condition", EMBRYO_ID, "age", "score"]
        return {
            "rows": pack_table(summary.loc[order]),
            "details": list(details.values()),
            "embryos": pack_table(self.comparison.embryos, columns),
            "throughout": THROUGHOUT,
            "screen": self._screen() if is_screen(summary) else None,
        }

    def _add_figures(self, summary: pd.DataFrame, details: Mapping[Any, Json]) -> None:
        """Give the first comparisons their `charts` and their `pictures`, as far as those fit."""
        genes = scored_embryos(self.comparison)
        summary = summary[summary["gene"].isin(genes)]
        is_linked = self._are_linked(summary)
        rows = pd.concat([summary[is_linked], summary[~is_linked]]).to_dict("index")
        for index, row in rows.items():
            own = genes[row["gene"]]
            is_apart = own.are(row["condition"], row["versus"]) & ~are_compared(own, row)
            details[index]["notCompared"] = self.store.texts(own.rows[EMBRYO_ID][is_apart])
        # Only a finding about the level or the extent needs each embryo's, which no table holds.
        brightness = cache(lambda gene: Brightness.of(genes[gene].measurements))
        for index, row in rows.items():
            if row["level_differs"] or NARROWER in row["change"] or EXPANDED in row["change"]:
                gene = row["gene"]
                details[index]["levels"] = _levels(genes[gene], brightness(gene), row)
        for index, row in islice(rows.items(), max(MAX_CHARTED_COMPARISONS, is_linked.sum())):
            if not self.store.is_full:
                details[index]["charts"] = self._charts_of_comparison(row, genes[row["gene"]])
        bytes_left = PICTURE_BYTES_PER_VALUE * self.atlas.budget.values
        for index, row in rows.items():
            pictures = _mean_maps(genes[row["gene"]], row)
            pictures |= _example_embryos(genes[row["gene"]], str(self.atlas.run.control), row)
            bytes_left -= len(json.dumps(pictures))
            if bytes_left < 0:
                break
            details[index]["pictures"] = pictures
        for part in ("charts", "pictures"):
            if missing := sum(part not in details[index] for index in rows):
                self.atlas.omitted.append(f"the {part} of {counted(missing, 'comparison')}")

    def _are_linked(self, summary: pd.DataFrame) -> Booleans:
        """Say which rows of the summary a finding leads to."""
        linked = {
            (place.get("gene"), place.get("condition"), place.get("versus", self.atlas.run.control))
            for place in self.atlas.linked
        }
        rows = summary[["symbol", "condition", "versus"]].itertuples(index=False, name=None)
        return np.array([row in linked for row in rows], bool)

    def _charts_of_comparison(self, row: Row, embryos: GeneEmbryos) -> Json:
        gene, pair = row["gene"], [row["versus"], row["condition"]]
        name = row["symbol"], row["condition"], "against", row["versus"]
        control = str(self.atlas.run.control)
        compared = embryos.rows[EMBRYO_ID][are_compared(embryos, row)]
        ages = age_chart(self.boundaries, self.comparison, gene, row["condition"], row["versus"])
        return {
            "profiles": self._profile_charts(gene, pair, compared),
            # Its shifts are those from the control, so that is shown beside any other pair.
            "boundaries": self._boundary_charts(gene, list(dict.fromkeys([control, *pair]))),
            "ages": self._packed(ages, *name, "ages"),
            "scores": self._packed(score_chart(self.comparison, row, embryos), *name, "scores"),
        }

    def _profile_charts(self, gene: str, conditions: list[str], embryos: pd.Series) -> list[Json]:
        rows, origin = self.traces.rows, self.boundaries.origin
        own = self.traces.where((rows["gene"] == gene) & rows[EMBRYO_ID].isin(embryos))
        if own.rows.empty or not own.profiles:
            return []
        colours = {n: self.colours[n] for n in conditions if n in set(own.rows["condition"])}
        chart = profile_chart(one_stain_per_embryo(own), colours, origin.title, origin.view)
        return self._packed(chart, own.rows["symbol"].iloc[0], *colours, "profiles")

    def _boundary_charts(self, gene: str, conditions: list[str] | None) -> list[Json]:
        stripes = self.boundaries.stripes
        axes = stripes[stripes["gene"] == gene].drop_duplicates("axis").sort_values("axis")
        packed = []
        for symbol, axis in axes[["symbol", "axis"]].to_numpy():
            chart = boundary_chart(self.boundaries, gene, axis, conditions, self.traces)
            packed += self._packed(chart, symbol, *(conditions or ()), axis, "boundaries")
        return packed

    def _packed(self, chart: Chart | None, *name: str) -> list[Json]:
        return [self.store.pack(chart, *name)] if chart else []

    def _screen(self) -> Json:
        overview = self.comparison.overview
        ranking = overview[overview["versus"] == self.atlas.run.control]
        genes = [
            {
                "symbol": gene.rows["symbol"].iloc[0],
                "edges": gene.edges.round(2).tolist(),
                "limit": gene.limit,
                "values": [
                    [condition, [json_value(value) for value in values.round(2)]]
                    for condition, values in zip(gene.rows["condition"], gene.along, strict=True)
                ],
            }
            for gene in islice(screened_genes(self.comparison), MAX_SCREENED_GENES)
        ]
        columns = ["condition", "hit", "fdr", "n_embryos"]
        return {"ranking": pack_table(ranking, columns), "genes": genes}


def _levels(embryos: GeneEmbryos, brightness: Brightness, row: Row) -> Json | None:
    """Pack each embryo's level and extent, above the background of this pair of conditions."""
    in_pair = embryos.are(row["condition"], row["versus"])
    rows = embryos.rows[in_pair]
    labels = [rows[name].to_numpy(str) for name in ("condition", "batch", "dye")]
    facts = Facts(labels[0], labels[1], labels[2], np.full(len(rows), ""), {})
    level, extent = brightness.where(in_pair).level_and_extent(facts)
    return pack_table(rows[[EMBRYO_ID]].assign(level=level, extent=extent))


def _mean_maps(embryos: GeneEmbryos, row: Row) -> Json:
    """Pack the mean maps of `versus` and of the condition, in that order, and their difference."""
    drawn = compared_embryos(embryos, row)
    is_other = drawn.are(row["condition"])
    groups = [drawn.pictures[~is_other], drawn.pictures[is_other]]
    maps: Json = {
        "counts": [len(group) for group in groups],
        "means": [pack_picture(group.mean(axis=0)) if len(group) else None for group in groups],
        "unsure": int((drawn.rows["unsure_of"] != "").sum()),
    }
    if all(maps["counts"]):
        change, reach = pattern_change(drawn.pictures, is_other, row["change"])
        maps |= {"difference": pack_picture(change), "reach": reach}
    return maps


def _example_embryos(embryos: GeneEmbryos, control: str, row: Row) -> Json:
    """Pack pictures of typical controls and of abnormal embryos."""

    def pack_embryos(chosen: Integers) -> list[Json]:
        rows = embryos.rows.loc[chosen, [EMBRYO_ID, "unsure_of", "score"]].to_dict("records")
        return [
            {**own, "picture": pack_picture(embryos.pictures[index])}
            for index, own in zip(chosen, rows, strict=True)
        ]

    scores = embryos.rows["score"].to_numpy(float)
    typical, abnormal = typical_and_abnormal(embryos, scores, control, row["condition"])
    return {
        "typical": pack_embryos(typical),
        "abnormal": pack_embryos(abnormal[:MAX_ABNORMAL_SHOWN]),
    }


def pack_picture(values: Floats) -> Json | None:
    """Pack a (down, along) map, or the values of the locations, into a byte each.

    The bytes span the range from `low` to `high`. A picture without any value gives None.
    """
    is_known = np.isfinite(values)
    if not is_known.any():
        return None
    low, high = float(values[is_known].min()), float(values[is_known].max())
    span = high - low if high > low else 1
    levels = np.where(is_known, np.round((NO_VALUE - 1) * (values - low) / span), NO_VALUE)
    text = base64.b64encode(levels.astype(np.uint8).tobytes()).decode()
    return {"shape": values.shape, "low": low, "high": high, "levels": text}
