# The study of Zhang et al. 2013: BDGP's lateral embryos of stages 4-6.
# snakemake --cores all --configfile resources/bdgp-stage4-6.yaml
bdgp:
  folder: resources/bdgp
select:
  stages: [4-6]
  views: [lateral]
results: results/bdgp-stage4-6
