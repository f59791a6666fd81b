// The map that domains are chosen on, and the tiles that it is set beside.

const MAP_STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

const domainTitle = (row) => `Domain ${row.cluster}${row.name ? `: ${row.name}` : ""}`;

function unnumberedMap(dataset, labels, colour) {
  const map = domainMap(dataset, { labels }, { colour });
  map.querySelectorAll("text").forEach((number) => number.remove());
  return map;
}

// The domains' numbers are its buttons. They share one tab stop, and the arrows go through them.
function choosingMap(dataset, fit, chosen) {
  const onPick = (domain) => go(domainPlace(dataset, fit, domain));
  const stability = (cell) => mix([217, 95, 2], [255, 250, 240], fit.stability[cell]);
  const map = domainMap(dataset, fit, { chosen, onPick, colour: place.shade === "stability" ? stability : undefined });
  const titles = new Map(records(fit.clusters).map((row) => [String(row.cluster), domainTitle(row)]));
  const numbers = [...map.querySelectorAll("text")].sort((a, b) => a.textContent - b.textContent);
  numbers.forEach((number, n) => {
    const domain = Number(number.textContent);
    const onkeydown = (event) => {
      if (event.altKey || event.metaKey) return;
      if (event.key in MAP_STEPS) numbers.at((n + MAP_STEPS[event.key]) % numbers.length).focus();
      else if (["Enter", " "].includes(event.key)) onPick(domain);
      else return;
      event.preventDefault();
    };
    const tabindex = (chosen ? domain === chosen : n === 0) ? 0 : -1;
    fill(number, { role: "button", tabindex, "aria-label": titles.get(number.textContent), onkeydown }, []);
  });
  for (const cell of map.querySelectorAll("[data-domain]")) {
    cell.append(svg("title", {}, titles.get(cell.dataset.domain) ?? "In no domain"));
  }
  return fill(map, { id: "domain-map", role: "group", "aria-label": "Domains" }, []);
}

function mapCard(dataset, fit, chosen) {
  const figure = html("div");
  const toggle = button("Stability", () => {
    remember({ shade: place.shade === "stability" ? null : "stability" });
    draw();
  });

  function draw() {
    const [map, shaded] = [choosingMap(dataset, fit, chosen), place.shade === "stability"];
    toggle.setAttribute("aria-pressed", shaded);
    replace(figure, map, controls(svgButton(`domains-k${fit.k}`, map), html("span", { class: "quiet" },
      orientationNote(dataset), " Click a domain, or use the arrows and Enter.",
      shaded && " Orange marks where restarts disagree.")));
  }

  draw();
  return card(controls(fitChoices(dataset, fit), records(fit.clusters)[0].stability !== null && toggle), figure);
}

function tilesCard(dataset, fit) {
  const scored = (title, labels, share) => {
    const map = unnumberedMap(dataset, labels);
    const score = share !== undefined && `: ${(100 * share).toFixed(1)}% explained`;
    return captioned(map, html("strong", {}, title), score, " ", svgButton(`${title.toLowerCase()}-${fit.k}`, map));
  };
  return card(
    html("h3", {}, "How far to trust this map"),
    fit.tiles.some(Boolean) && html("div", { class: "map-pair", id: "tiles" },
      scored("Domains", fit.labels, fit.explained), scored("Tiles", fit.tiles, fit.tiles_explained)),
    quiet(fit.verdict));
}
