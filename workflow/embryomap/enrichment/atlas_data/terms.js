// Tables of enriched terms, for the views of domains and of the network.
// For the table NAME, the address holds the term whose genes are listed as NAME.term.

import { records } from "../../atlas/page_data/script/data.js";
import { card, html, quiet, setChildren } from "../../atlas/page_data/script/dom.js";
import { place, remember } from "../../atlas/page_data/script/state.js";
import { column, dataTable } from "../../atlas/page_data/script/table.js";
import { counted, present } from "../../atlas/page_data/script/util.js";
import { geneColumns, reveal } from "../../atlas/page_data/script/widgets.js";

// The rules by which a term can count as significant.
const RULE_NAMES = { fdr: "FDR (ours)", zhang: "p < 0.001 (Zhang)", gini: "Bonferroni (GINI)" };

const termKey = (term) => `${term.source}:${term.term}`;

// The changes that reset a table of terms, as when another domain or module is chosen.
export const resetTerms = (name) => ({ [`${name}.term`]: null });

// Return the terms of one group of genes. Choosing a term lists its genes below the table.
export function termTable(dataset, name, packedTerms, group) {
  const terms = records(packedTerms).filter((term) => term.cluster === group);
  const geneList = html("div", { "aria-live": "polite" }, genesOfChosenTerm(dataset, name, terms));

  function choose(term) {
    remember({ [`${name}.term`]: termKey(term) });
    reveal(setChildren(geneList, genesOfChosenTerm(dataset, name, terms)));
  }

  const termButton = (term) => html("button", { class: "term", title: term.term, onclick: () => choose(term) },
    term.significant ? html("strong", {}, term.name) : term.name);
  const columns = [
    column("Term", "name", termButton),
    column("Source", "source"),
    column("Genes", "count"),
    column("Expected", "expected"),
    column("Fold", "fold"),
    column("p", "p"),
    column("FDR", "fdr"),
  ];
  return [quiet(termSummary(terms)), terms.length > 0 && dataTable(name, columns, terms, 6), geneList];
}

function termSummary(terms) {
  const significant = terms.filter((term) => term.significant).length;
  const others = terms.length - significant;
  return present([
    significant ? `${counted(significant, "significant term")}, in bold.` : "No term is significant.",
    others > 0 && `The list ends with the ${counted(others, "term")} that came closest to significance.`,
    terms.length > 0 && "Choose a term for its genes.",
  ]).join(" ");
}

function genesOfChosenTerm(dataset, name, terms) {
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

// Return the card that sets the number of enriched `groups` beside chance, or null if no terms were tested.
// Its first page holds our own rule, and the other two hold the papers' rules.
export function chanceCard(packedRows, groups) {
  const rows = records(packedRows).sort((a, b) => Number(b.rule === "fdr") - Number(a.rule === "fdr"));
  if (!rows.length) return null;
  const columns = [
    column("Source", "source"),
    { title: "Rule", value: (row) => RULE_NAMES[row.rule] },
    column("Enriched", "enriched_clusters"),
    "enriched_tiles" in rows[0] && column("Tiles", "enriched_tiles"),
    column("Shuffled", "null_enriched_clusters"),
    column("p", "p_enriched_clusters"),
  ];
  return card(
    html("h3", {}, "Against chance"),
    quiet(`How many of the ${rows[0].clusters} ${groups} have a term, and how many do when names are `
      + "shuffled among genes with about as many stains."),
    dataTable("chance", columns, rows, rows.length / Object.keys(RULE_NAMES).length));
}
