from _job import job

from embryomap.figures.canvas import save
from embryomap.figures.terms import term_figure
from embryomap.pipeline.enriching import EnrichmentSettings, GeneClusters, enrichment_table
from embryomap.pipeline.enrichment_null import null_table
from embryomap.store.annotations import read_annotations
from embryomap.store.matrix import read_symbols
from embryomap.store.tables import read_table, write_table

settings, rules = job.params.settings, EnrichmentSettings(**job.params.rules)
background = read_symbols(job.input.genes, job.input.symbols, settings["control"])
members = read_table(job.input.clusters)
clusters = GeneClusters.of(members.assign(cluster=members.get("cluster", "hubs")), background)
sources = read_annotations(job.input.annotations, settings["stage"])
table = enrichment_table(clusters, sources, rules)
write_table(table, job.output.table)
null = null_table(clusters, sources, rules, settings["seed"])
write_table(null, job.output.null)
title = f"{settings['title']}: enriched terms"
save(term_figure(table, null, settings["cluster_name"], title), job.output.figure)
