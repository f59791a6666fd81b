// Tables of terms, which domains and the network show. NAME.term is the term whose genes are listed.

const termKey = (term) => `${term.source}:${term.term}`;

// For a choice of another domain or module.
const noTerm = (name) => ({ [`${name}.term`]: null, ...firstPages(name, `${name}-genes`) });

function termTable(dataset, name, packed, cluster) {
  if (!packed) return quiet("No annotations were given, so enrichment was skipped.");
  const terms = records(packed).filter((term) => term.cluster === cluster);
  const carriers = html("div", { "aria-live": "polite" }, termGenes(dataset, name, terms));
  const open = (term) => {
    remember({ [`${name}.term`]: termKey(term), ...firstPages(`${name}-genes`) });
    replace(carriers, termGenes(dataset, name, terms));
    reveal(carriers);
  };
  const named = (term) => html("button", { class: "term", title: term.term, onclick: () => open(term) },
    term.significant ? html("strong", {}, term.name) : term.name);
  return [
    quiet(termCount(terms)),
    terms.length > 0 && dataTable(name, [
      column("Term", "name", named),
      column("Source", "source"),
      column("Genes", "count"),
      column("Fold", "fold"),
      column("p", "p"),
      column("FDR", "fdr"),
    ], terms, 6),
    carriers,
  ];
}

function termCount(terms) {
  const hits = terms.filter((term) => term.significant).length;
  const rest = terms.length - hits;
  return present([
    hits ? `${counted(hits, "significant term")}, in bold.` : "No term is significant.",
    rest > 0 && `The list ends with the ${rest} closest of those within chance.`,
    terms.length > 0 && "Choose a term for its genes.",
  ]).join(" ");
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function termGenes(dataset, name, terms) {
  const wanted = place[`${name}.term`];
  if (!wanted) return null;
  const term = terms.find((each) => termKey(each) === wanted);
  if (!term) return html("p", { role: "alert" }, `"${wanted}" is not among these terms.`);
  const rows = term.genes.split(",").map((gene) => ({ gene: Number(gene) }));
  return [
    html("h4", {}, `${term.name}: ${term.count} of these ${counted(term.size, "gene")}`),
    dataTable(`${name}-genes`, geneColumns(dataset), rows, 6),
  ];
}

const RULE_NAMES = { fdr: "FDR (ours)", zhang: "p < 0.001 (Zhang)", gini: "Bonferroni (GINI)" };

function chanceCard(packed, clusters) {
  const rows = records(packed).sort((a, b) => (b.rule === "fdr") - (a.rule === "fdr"));
  return rows.length > 0 && card(
    html("h3", {}, "Against chance"),
    quiet(`How many of the ${rows[0].clusters} ${clusters} have a term, and how many do with gene names shuffled.`),
    dataTable("chance", [
      column("Source", "source"),
      { title: "Rule", value: (row) => RULE_NAMES[row.rule] },
      column("Enriched", "enriched_clusters"),
      ...("enriched_tiles" in rows[0] ? [column("Tiles", "enriched_tiles")] : []),
      column("Shuffled", "null_enriched_clusters"),
      column("p", "p_enriched_clusters"),
    ], rows, rows.length / 3));
}
