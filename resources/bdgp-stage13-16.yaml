# The study of Puniyani & Xing 2013: BDGP's lateral embryos of stages 13-16.
# snakemake --cores all --configfile resources/bdgp-stage13-16.yaml
bdgp:
  folder: resources/bdgp
select:
  stages: [13-16]
  views: [lateral]
results: results/bdgp-stage13-16
