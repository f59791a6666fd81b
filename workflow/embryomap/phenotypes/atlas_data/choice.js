// Conditions and Placement list rows of a gene and a condition, of which the address chooses one.

// A symbol comes before an id, and that before another name.
function rowsOfChosenGene(rows) {
  const otherNames = once(() => records(content.names)
    .filter(({ given, annotation_id: id }) => [given, id].includes(place.gene)).map(({ gene }) => gene));
  const tests = [
    (row) => row.symbol === place.gene,
    (row) => row.gene === place.gene,
    (row) => otherNames().includes(row.gene),
  ];
  return tests.map((test) => rows.filter(test)).find((found) => found.length) ?? [];
}

// `show(row)` for the chosen row. If the address names none, the first stands in.
function chosenAnswer(rows, what, show) {
  const named = place.gene ? rowsOfChosenGene(rows) : rows;
  const row = named.find(({ condition }) => !place.condition || condition === place.condition);
  const wanted = [place.gene && `of "${place.gene}"`, place.condition && `in "${place.condition}"`].filter(Boolean);
  const answer = row ? show(row) : notFound(`This dataset has no ${[what, ...wanted].join(" ")}.`);
  return wanted.length ? reveal(answer) : answer;
}

const choiceColumn = (...tables) => column("Gene", "symbol", (row) =>
  link({ gene: row.symbol, condition: row.condition ?? null, ...firstPages(...tables) }, row.symbol));

function answerHeading(dataset, row, ...more) {
  const name = dataset.position.has(row.gene) ? geneLink(dataset, dataset.position.get(row.gene)) : row.symbol;
  return html("h2", {}, name, row.condition && ` in ${row.condition}`, more);
}
