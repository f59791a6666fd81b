// The run's results, and the sums over patterns that the views share.

const content = JSON.parse(document.getElementById("content").textContent);

const records = (table) =>
  table?.rows.map((row) => Object.fromEntries(table.columns.map((name, i) => [name, row[i]]))) ?? [];

function once(compute) {
  let result;
  return () => (result ??= compute());
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

function average(patterns, weights = patterns.map(() => 1)) {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const mean = new Float32Array(patterns[0].length);
  patterns.forEach((values, n) => values.forEach((value, i) => (mean[i] += (value * weights[n]) / total)));
  return mean;
}

function dot(first, second) {
  let sum = 0;
  for (let i = 0; i < first.length; i++) sum += first[i] * second[i];
  return sum;
}

// Centred and of length 1, so that the dot product of two is their correlation. Null if flat.
function direction(values) {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const centred = values.map((value) => value - mean);
  const length = Math.sqrt(dot(centred, centred));
  return length > 1e-6 * Math.abs(mean) && length > 0 ? centred.map((value) => value / length) : null;
}

class Dataset {
  constructor(packed, index) {
    Object.assign(this, packed, { index });
    this.position = new Map(this.genes.map((gene, n) => [gene, n]));
    this.imagesOf = once(() => groupBy(this.unpackImages(), (image) => image.gene));
    this.ownPatterns = once(() => this.withoutTissue());
    this.fitted = this.fits.filter((fit) => !fit.reason);
    this.usualFit = this.fitted.find((fit) => fit.suggested) ?? this.fitted.at(-1);
  }

  unpackImages() {
    const [levels, size] = [atob(this.images.levels), this.centres.length];
    return records(this.images.rows).map((image, n) => {
      const values = new Float32Array(size);
      for (let i = 0; i < size; i++) values[i] = (levels.charCodeAt(n * size + i) * this.images.tops[n]) / 255;
      return { ...image, values };
    });
  }

  // A gene's mean pattern in the control, or in another condition. Null if it has no image there.
  mean(gene, condition = content.control) {
    const images = (this.imagesOf().get(gene) ?? []).filter((image) => !condition || image.condition === condition);
    return images.length ? average(images.map((image) => image.values), images.map((image) => image.n_images)) : null;
  }

  // What each gene shows beyond the tissue that all embryos share.
  withoutTissue() {
    return this.genes.flatMap((_, gene) => {
      const values = this.mean(gene)?.map((value, i) => value - this.tissue[i]);
      const unit = values && direction(values);
      return unit ? [{ gene, values, unit }] : [];
    });
  }
}

const datasets = content.datasets.map((packed, index) => new Dataset(packed, index));
