// Placement in a reference. Its domains go by their names, and by R1, R2, ... so that none is taken for the study's.

const LEAST_DOMAIN_SHARE = 0.1;
const MATCHES_IN_LIST = 3;
const KEY_ZOOM = 1.3;

const referenceDomain = ({ names }, domain) => `R${domain} ${names[domain - 1]}`.trim();
const placedPattern = (dataset, row) =>
  patternPicture(dataset, dataset.mean(dataset.position.get(row.gene), row.condition));

const domainShares = (reference, row) => reference.names
  .map((_, n) => ({ domain: n + 1, share: row[`domain${n + 1}`] }))
  .filter(({ share }) => share >= LEAST_DOMAIN_SHARE).sort((a, b) => b.share - a.share);
const shareTexts = (reference, row) =>
  domainShares(reference, row).map(({ domain, share }) => `${referenceDomain(reference, domain)}: ${asPercent(share)}`);

function referencePattern(reference, gene) {
  const [levels, size] = [(reference.bytes ??= atob(reference.levels)), reference.centres.length];
  if (gene >= reference.tops.length) return quiet("Its pattern did not fit in the atlas.");
  const value = (_, cell) => (levels.charCodeAt(gene * size + cell) * reference.tops[gene]) / 255;
  return patternPicture(reference, Float32Array.from({ length: size }, value));
}

function matchGallery(reference, row, most) {
  const likeness = row.nearest_likeness.split(",");
  return html("div", { class: "nearest" }, row.matches.slice(0, most).map((gene, n) =>
    captioned(referencePattern(reference, gene), `${reference.symbols[gene]} (${Number(likeness[n]).toFixed(2)})`)));
}

// Only the `shown` domains are coloured and named.
function referenceMap(reference, shown) {
  const { height, centres } = geometry(reference);
  const colours = domainColours(reference, reference.labels);
  const cells = groupBy(centres.keys(), (cell) => reference.labels[cell]);
  const colour = (domain) => (shown.includes(domain) ? colours.get(domain) : "#fff");
  const marks = shown.filter((domain) => cells.has(domain)).map((domain) => {
    const [x, y] = labelPlace(cells.get(domain).map((cell) => centres[cell]));
    return chartText(x, y + 5, `R${domain}`, { "font-size": 17 });
  });
  const key = shown.map((domain) => [colour(domain), referenceDomain(reference, domain)]);
  return chart("The reference's domains", WIDTH, height + 14 + 17 * KEY_ZOOM * key.length,
    cellEgg(reference, (cell) => colour(reference.labels[cell]), (cell) => reference.labels[cell]),
    marks,
    svg("g", { transform: `translate(0 ${height + 8}) scale(${KEY_ZOOM})` }, chartKey(MARGIN, key)));
}

function referenceCard(reference, row) {
  const domains = reference.names.map((_, n) => n + 1);
  return card(
    html("h2", {}, `The reference: ${reference.title}`),
    quiet(`${reference.name}, with ${row.reference_genes.toLocaleString("en")} genes. `, reference.credit,
      reference.bdgp && "The images are those of the Berkeley Drosophila Genome Project."),
    reference.labels
      ? plate("Reference domains", () => referenceMap(reference, domains), "Its domains, which are not this study's")
      : quiet("It has too few images for domains."));
}

function placedTerms(dataset, row) {
  if (!dataset.predicted || !predictsFor(dataset, row.condition)) return null;
  dataset.predicted.byGene ??= groupBy(likelyTerms(dataset), ({ gene }) => dataset.genes[gene]);
  const own = dataset.predicted.byGene.get(row.gene) ?? [];
  return own.filter(({ condition }) => !condition || condition === row.condition);
}

function placedAnswer(dataset, reference, row) {
  const [shares, terms] = [domainShares(reference, row), placedTerms(dataset, row)];
  const map = () => referenceMap(reference, shares.map(({ domain }) => domain));
  const termItem = ({ term, probability }) => html("li", {}, predictionLink(dataset, term), ` (${probability})`);
  return fill(card(
    answerHeading(dataset, row),
    html("div", { class: "placed" }, captioned(placedPattern(dataset, row), "In this study")),
    row.reason && html("p", {}, html("strong", {}, row.reason)),
    row.match && [
      html("h3", {}, "The reference's nearest genes"),
      matchGallery(reference, row),
      quiet(`${row.matches.length} of ${row.n_matches} matches, with their likeness. Chance gives ${row.chance}.`),
    ],
    row.own_rank && quiet(`The reference's own ${row.symbol} ranks ${row.own_rank} of ${row.reference_genes}.`),
    shares.length > 0 && [
      html("h3", {}, `The reference's domains with ${asPercent(LEAST_DOMAIN_SHARE)} of its pattern or more`),
      plate(`${row.symbol} in the reference`, map,
        shares.map(({ domain, share }) => `R${domain}: ${asPercent(share)}`).join(", ")),
    ],
    html("h3", {}, "Predicted anatomy terms"),
    terms?.length
      ? html("ul", {}, terms.map(termItem))
      : quiet(terms ? "None is likely." : row.terms_note || "Not predicted."),
  ), { id: "placed" }, []);
}

function placementTable(dataset, reference, rows) {
  const verdict = (row) => row.reason.split(/[:.]/)[0];
  const terms = (row) => placedTerms(dataset, row)?.map(({ term }) => term).join("; ") ?? "not predicted";
  return dataTable("placement", [
    choiceColumn(),
    content.control && column("Condition", "condition"),
    { title: "Pattern", show: (row) => placedPattern(dataset, row) },
    {
      title: `Nearest in the reference (up to ${MATCHES_IN_LIST})`,
      value: (row) => (row.match ? row.matches.map((gene) => reference.symbols[gene]).join(", ") : verdict(row)),
      show: (row) => (row.match ? matchGallery(reference, row, MATCHES_IN_LIST) : verdict(row)),
    },
    { title: "Reference domains", value: (row) => shareTexts(reference, row).join("; ") },
    dataset.predicted && { title: "Predicted terms", value: terms },
    column("Own rank", "own_rank"),
  ].filter(Boolean), rows, 12);
}

function placementView(dataset) {
  const { reference } = dataset.placement;
  const rows = records(dataset.placement.rows).map((row, n) => ({ ...row, matches: reference?.matches[n] }));
  if (!reference) return card(rows[0]?.reason ?? "This dataset has no gene to place.");
  const isControl = ({ condition }) => condition === content.control;
  const preferred = [...rows].sort((a, b) => isControl(b) - isControl(a) || b.match - a.match);
  return [
    split(
      referenceCard(reference, rows[0]),
      chosenAnswer(preferred, "placement", (row) => placedAnswer(dataset, reference, row))),
    card(
      html("h3", {}, "Placed in the reference"),
      quiet("Own rank is that of the same gene among the reference's genes."),
      placementTable(dataset, reference, rows)),
  ];
}

if (datasets[0].placement) VIEWS.placement = placementView;
