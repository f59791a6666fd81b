# The study of Puniyani & Xing 2013: BDGP's lateral embryos of stages 9-10.
# snakemake --cores all --configfile resources/bdgp-stage9-10.yaml
bdgp:
  folder: resources/bdgp
select:
  stages: [9-10]
  views: [lateral]
results: results/bdgp-stage9-10
