from dataclasses import replace
from typing import cast

from _job import job

import pandas as pd

from embryomap.cocluster.choosing import count_enriched, summarise
from embryomap.cocluster.figures import choice_figure
from embryomap.cocluster.naming import describe_domains
from embryomap.cocluster.tables import Domains
from embryomap.enrichment.enriching import enrich
from embryomap.enrichment.tables import TermsOfMaps
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.results.matrix import read_background, read_gene_means
from embryomap.io.results.tables import read_table, write_table
from embryomap.plotting.canvas import save


def of_k(files: dict[str, str], k: int) -> dict[str, str]:
    """Return one map's files, which the rule names like `k10_genes`, under names like `genes`."""
    prefix = f"k{k}_"
    return {key.removeprefix(prefix): path for key, path in files.items() if key.startswith(prefix)}


params = job.params
means = read_gene_means(job.input, params.control, params.view)
origin = replace(
    read_background(job.input, params.control, params.title),
    cells=means.cells,
    unsure_of=list(read_table(job.input.unsure, ["unsure_of"])["unsure_of"]),
    view=params.view,
)
maps = {k: Domains(of_k(job.input, k), origin) for k in params.ks}
sources = read_annotations(job.input.annotations, params.stage)
factors = read_annotations(job.input.factors, params.stage)

for k, found in maps.items():
    output = of_k(job.output, k)
    names = describe_domains(found, means, sources + factors)
    names.write(output)
    named = Domains(found.sources | names.sources, origin)
    save(named.plot(), output["map"])
    save(named.plot(stability=True), output["stability"])

enriched = pd.DataFrame()
if job.input.annotations:
    terms = cast(TermsOfMaps, enrich(list(maps.values()), sources, **params.enrichment))
    for k in maps:
        own, output = terms.of_k(k), of_k(job.output, k)
        own.write(output)
        save(own.plot(), output["terms_figure"])
    enriched = count_enriched(terms.null)
    write_table(enriched, job.output.enriched[0])

summary = summarise([found.fit for found in maps.values()], **params.summary)
write_table(summary, job.output.summary)
save(choice_figure(summary, enriched, f"{params.title}: maps beside tiles"), job.output.figure)
