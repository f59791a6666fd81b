# Every setting, at its default. Paths are relative to the working directory.
# docs/config.md has the details.

# Set at most one source: samples, matrix or bdgp. With none, the synthetic demo runs.
samples: null # a sample sheet
matrix: null # or {values: FILE}, with any of locations, positions, stage and credit
bdgp: null # or {} to download from BDGP; docs/bdgp.md lists its settings
corrections: null # flips and exclusions from the atlas; null takes corrections.tsv, if it is there

select: # keep only the rows that match these lists
  stages: null # such as [4-6, 13-16]
  views: null # such as [lateral]
  genes: null # such as [eve, ftz]

results: results # the folder for all outputs
seed: 0 # the seed of every random step
batches: auto # how many jobs share a dataset's images: auto, a number, or per_image
control: null # the condition that the others are compared with
reference: null # another run's results folder, to place this study in

annotations: # each file is optional; without any, enrichment is skipped
  gene_ids: null # FlyBase's fbgn_annotation_ID table
  ontology: null # the Gene Ontology, as an OBO file
  gaf: null # FlyBase's GO annotations
  anatomy: null # BDGP's insitu_annot.csv
  gene_sets: null # your own sets of genes, as a GMT file
  transcription_factors: null # a list of genes; null takes them from the GO annotations

timecourse: null # a gene x sample table, for the comparison network

imaging: # how images are read and measured
  kind: auto # or bright-field, colour, grey, fluorescent or dark-field; the sheet overrides it
  dye: auto # or NBT/BCIP, DAB, Fast Red or X-gal; the sheet overrides it
  measure: auto # goes by each image's kind; stain or darkness measures all images in one way
  take: auto # or central or all; auto takes the embryo that fills a picture, or else every whole one
  z_projection: auto # or max, mean or min; auto is max for fluorescent stacks and mean for others
  pages: null # z or channels: what the pages of a TIFF are, if the file does not say
  camera_bits: null # such as 12, for all files deeper than 8 bits; null goes by each file
  gamma: auto # or srgb or linear: how colour files encode light; auto goes by their profile, then depth
  pixel_size_um: null # for files that do not state it; the sheet overrides it
  contact_sheet_images: 240 # how many rejected and doubtful images of a dataset are shown

orientation: # how the embryos lie
  anterior: auto # or left, right, up or down in every image; the sheet overrides it
  dorsal: auto # the same, for the dorsal side
  markers: {} # genes whose stain marks an end or a side, such as {hb: anterior, sna: ventral}

mesh: # the triangles that every embryo is mapped onto
  triangles: [311] # each count gets its own matrix and its own analysis
  template: null # another run's mesh.json, used in place of `triangles`

coclustering: # which regions express the same genes
  clusters: [10, 15, 20, 25, 30, 39] # the values of k, the number of domains
  method: above_tissue # or paper, which fits the values as measured
  restarts: 20 # fits from different starts, whose consensus gives the domains
  max_steps: 2000 # the most EM steps in one fit
  tolerance: 3.0e-05 # a fit stops when a step lowers the divergence by less than this share
  splits: 3 # how often the genes are halved to test the maps; 0 skips the test

network: # which genes go together
  features: above_tissue # or above_median, or raw
  statistics: [mean] # what sums up a gene's stains: any of mean, median and max
  penalty: scaled # each gene has its own, from 50 genes on; single is the paper's one for all
  lambdas: null # the sweep; null is {start: 0.75, stop: 0.95, count: 21}, or 0.5 to 1 for single
  lambda: null # the lambda of the network; null selects it by edges_per_gene
  edges_per_gene: null # what the selection aims for; null is 1.65, or 2.5 for single
  tolerance: 0.001 # how closely a fit must meet the optimality conditions
  max_sweeps: 500 # after this many, a lambda is reported as not converged
  resamples: 50 # refits that measure the support of each edge; 0 skips them
  modules: 12 # the most spectral modules
  hub_fraction: 0.05 # the share of connected genes that are called hubs

enrichment: # what those genes do
  min_term_size: 5 # a term is tested if it has this many of the dataset's genes
  fdr: 0.05 # the false discovery rate behind `significant`
  list_up_to_p: 0.05 # tables list the terms up to this raw p-value; 1 lists all
  permutations: 200 # shuffles of the gene names, which show what chance gives

conditions: # what a mutation changes
  covariates: [] # numeric columns to adjust for; `age` is adjusted for anyway
  clock_genes: [] # unchanged genes in the same embryos, to stand in for a missing age
  contrasts: [] # further pairs to compare, such as [[rescue, mutant]]
  second_factor: null # such as {column: temperature, control: 25}, for its interaction with the condition
  alpha: 0.01 # a gene's chance of showing a false difference anywhere in the embryo
  permutations: 5000 # permutations of the embryos; if there are fewer, all are tried
  reference_gene: null # a gene measured in the same embryos; levels are then relative to it

profiles: # expression along the AP and DV axes
  band: auto # or midline, cortex, dorsal or ventral, for AP profiles; auto is cortex for sections
  width: 20 # of the midline's band in % of egg height, and of the DV band in % of egg length
  cortex_width: 10 # of the cortex's band in % of egg height
  fine_rows: 2000 # with more stains and no conditions, tables step by 2% and 5%, not 0.5%
  genes_drawn: 48 # the most genes in the figure; the tables hold all

boundaries: # where stripes begin and end
  stripes: {} # measure only these stripes of a gene, such as {eve: {AP: {second: [38, 46]}}}
  genes_drawn: 8 # the most genes in the figure; the tables hold all

placement: # used where `reference` is set
  k: null # which of the reference's maps is used; null takes its suggested k
  nearest: 10 # how many reference genes are listed for each gene

reproduce: # the target that reruns the papers' experiments
  genes: [hb, fj, Blimp-1, Oatp74D, bcd, slp1] # the genes of the small network
  small_network_lambda: 0.5 # the penalty of the small network
  term_clusters: [20, 30, 39, 50] # the values of k at which meshes are compared
  simulation_runs: 50 # simulated datasets for each overlap
  codebook_size: 2000 # the number of SIFT words
