// The run's results, as atlas/study.py and the sections pack them, and the arithmetic on patterns.
// A pattern is a Float32Array with a value for each location. A gene is an index into its dataset's `genes`.

import { cached, groupBy, mean, sum } from "./util.js";

export const content = JSON.parse(document.getElementById("content").textContent);

// Unpack a table into one object for each row. An absent table has no rows.
export function records(table) {
  if (!table) return [];
  return table.rows.map((row) => Object.fromEntries(table.columns.map((name, index) => [name, row[index]])));
}

// Unpack patterns that hold a byte for each value, as a share of the pattern's maximum.
export function unpackPatterns({ levels, maxima }, locationCount) {
  const bytes = atob(levels);
  return maxima.map((maximum, row) => {
    const pattern = new Float32Array(locationCount);
    for (let i = 0; i < locationCount; i++) pattern[i] = (bytes.charCodeAt(row * locationCount + i) * maximum) / 255;
    return pattern;
  });
}

export function meanPattern(patterns, weights = patterns.map(() => 1)) {
  const totalWeight = sum(weights);
  const result = new Float32Array(patterns[0].length);
  patterns.forEach((pattern, row) => {
    for (let i = 0; i < result.length; i++) result[i] += (pattern[i] * weights[row]) / totalWeight;
  });
  return result;
}

export function dot(first, second) {
  let total = 0;
  for (let i = 0; i < first.length; i++) total += first[i] * second[i];
  return total;
}

// Centre a pattern and scale it to length 1, so that the dot product of two is their correlation.
// A pattern that is flat, apart from rounding, gives null.
export function standardised(pattern) {
  const level = mean(pattern);
  const centred = pattern.map((value) => value - level);
  const length = Math.sqrt(dot(centred, centred));
  return length > 1e-6 * Math.abs(level) ? centred.map((value) => value / length) : null;
}

// Patterns are unpacked only when a view first needs them, which keeps a large atlas quick to open.
const stainsByGene = cached(({ stains, centres }) => {
  const patterns = unpackPatterns(stains, centres.length);
  const rows = records(stains.rows).map((row, index) => ({ ...row, values: patterns[index] }));
  return groupBy(rows, (stain) => stain.gene);
});

// What each gene shows beyond the tissue that all embryos share, as {gene, values, standard}.
export const patternsAboveTissue = cached((dataset) =>
  [...dataset.genes.keys()].flatMap((gene) => {
    const values = dataset.meanOf(gene)?.map((value, i) => value - dataset.tissue[i]);
    const standard = values && standardised(values);
    return standard ? [{ gene, values, standard }] : [];
  }));

class Dataset {
  constructor(packed) {
    Object.assign(this, packed);
    this.indexOfGene = new Map(this.genes.map((id, gene) => [id, gene]));
  }

  // In a large study, each of these is the mean of a gene's `n_images` stains in one condition.
  stainsOf(gene) {
    return stainsByGene(this).get(gene) ?? [];
  }

  // Return a gene's mean pattern in the control or in another condition, or null if it has no stain there.
  meanOf(gene, condition = content.control) {
    const stains = this.stainsOf(gene).filter((stain) => !condition || stain.condition === condition);
    if (!stains.length) return null;
    return meanPattern(stains.map((stain) => stain.values), stains.map((stain) => stain.n_images));
  }
}

export const datasets = content.datasets.map((packed) => new Dataset(packed));
// This one is shown where the address names none.
export const largestDataset = datasets.reduce((top, each) => (each.genes.length > top.genes.length ? each : top));
export const datasetNamed = (name) => datasets.find((dataset) => dataset.name === name);
