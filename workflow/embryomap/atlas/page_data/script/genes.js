// All genes, and everything about one.

function genesView(dataset) {
  if (!place.gene) {
    return [geneSearch(), card(dataTable("genes", geneColumns(dataset), dataset.genes.map((_, gene) => ({ gene }))))];
  }
  const entry = geneNamed(place.gene);
  return [geneSearch(), entry ? genePage(dataset, entry) : unknownGene(place.gene)];
}

const datasetLink = (dataset) => link({ dataset: dataset.name, scroll: null }, dataset.title);

function genePage(dataset, entry) {
  const elsewhere = datasets.filter((each) => each !== dataset && each.position.has(entry.gene));
  const heading = [html("h2", {}, entry.symbol), quiet(entry.names.filter((name) => name !== entry.symbol).join(", "))];
  if (!dataset.position.has(entry.gene)) {
    const where = elsewhere.length ? ["It has images in:", elsewhere.map(datasetLink)] : "No image of it was accepted.";
    return card(heading, html("p", { role: "alert" }, `No image at this stage (${dataset.title}).`), controls(where));
  }
  const gene = dataset.position.get(entry.gene);
  const sections = GENE_SECTIONS.map((section) => present([section(dataset, gene)])).filter(({ length }) => length);
  const others = elsewhere.map((each) => [html("h3", {}, datasetLink(each)), replicates(each, entry)]);
  return split(
    [
      card(heading, html("h3", {}, dataset.title), replicates(dataset, entry)),
      others.length > 0 && card(quiet("At other stages, or in other views"), others),
      likenesses(dataset, gene),
    ],
    sections.map((nodes) => card(nodes)));
}

function likenesses(dataset, gene) {
  const own = dataset.ownPatterns().find((each) => each.gene === gene);
  if (!own) return card(quiet(`It has no pattern${content.control && ` in ${content.control}`} to compare.`));
  const ranked = dataset.ownPatterns().filter((each) => each !== own)
    .map((each) => ({ gene: each.gene, r: dot(each.unit, own.unit) })).sort((a, b) => b.r - a.r);
  const likeness = (title, name, rows) => card(
    html("h3", {}, `${title}: ${dataset.title}`),
    dataTable(name, [...geneColumns(dataset), column("Correlation", "r")], rows, 6));
  return [
    likeness("Most similar", "similar", ranked.filter(({ r }) => r > 0)),
    likeness("Most complementary", "complementary", ranked.filter(({ r }) => r < 0).reverse()),
  ];
}

function replicates(dataset, { gene: name, symbol }) {
  const gene = dataset.position.get(name);
  const images = dataset.imagesOf().get(gene) ?? [];
  if (!images.length) return quiet("Its patterns did not fit in this page. They are in matrix.tsv.gz.");
  const top = highest(images.map((image) => highest(image.values)));
  const mean = images.length > 1 && dataset.mean(gene);
  const meanTitle = [symbol, dataset.title, content.control, "mean"].filter(Boolean).join(", ");
  const marked = images.some((image) => image.unsure_of);
  const orientation = orientationNote(dataset, 0).replace(/\.$/, marked ? ", but unsure where marked." : ".");
  return [
    html("div", { class: "gallery replicates" }, images.map((image) => replicate(dataset, symbol, image, top))),
    quiet(orientation, " Darker is more. Choose a pattern to enlarge or download it."),
    mean && controls(button("Mean pattern", () => enlargePattern(dataset, mean, meanTitle))),
  ];
}

// An image's pattern or, in a large study, the mean of a gene's images.
function replicate(dataset, symbol, image, top) {
  const source = image.image || `mean of ${image.n_images}`;
  const label = [source, image.scene, image.channel, image.condition].filter(Boolean).join(", ");
  const axes = image.image ? image.unsure_of.replace("_", " and ") : "some";
  const doubt = image.unsure_of && `${axes} orientation unsure`;
  const title = [symbol, label, doubt].filter(Boolean).join(", ");
  const onclick = () => enlargePattern(dataset, image.values, title, top);
  const inQuality = { view: "quality", dataset: dataset.name, image: image.image, scene: image.scene };
  const figure = captioned(
    html("button", { class: "picture", "aria-label": `Enlarge ${label}`, onclick },
      patternPicture(dataset, image.values, top)),
    dataset.photographed && image.image ? fill(link(inQuality, label), { title: "Open in Quality" }, []) : label,
    doubt && [" ", html("span", { class: "flag" }, doubt)]);
  return fill(figure, { class: doubt ? "unsure" : null }, []);
}
