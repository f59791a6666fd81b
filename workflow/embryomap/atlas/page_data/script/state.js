// The atlas's one state, held in the address: #view?dataset=4-6_lateral&k=10&domain=3.
// A view is a function of it. `go` changes it and draws anew; `remember` only notes what a widget
// has already shown. In both, null removes a key.

const VIEWS = { findings: null };
const CARRIED = ["dataset", "k"];
const AFRESH = Symbol("afresh");
const NOTED_AFTER_MS = 200;

let place = placeInAddress();
let [noting, notedAt] = [undefined, -Infinity];
let restoring = false;

function placeInAddress(hash = location.hash) {
  const [, view, query] = hash.match(/^#?([^?]*)\??(.*)/s);
  return { ...Object.fromEntries(new URLSearchParams(query)), view: view || "findings" };
}

// Changes that start afresh even within the view.
const afresh = (changes) => ({ ...changes, [AFRESH]: true });

// Another view starts afresh, but for the dataset and k.
function changed(changes) {
  const stays = !changes[AFRESH] && (changes.view ?? place.view) === place.view;
  const kept = Object.entries(place).filter(([key]) => stays || CARRIED.includes(key));
  const entries = Object.entries({ ...Object.fromEntries(kept), ...changes });
  const given = entries.filter(([, value]) => (value ?? "") !== "");
  return Object.fromEntries(given.map(([key, value]) => [key, String(value)]));
}

function address(changes) {
  const { view, ...rest } = changed(changes);
  return `#${view}?${new URLSearchParams(rest)}`.replace(/\?$/, "");
}

function note() {
  clearTimeout(noting);
  notedAt = performance.now();
  history.replaceState(null, "", address({}));
}

// Browsers limit how often the address may change.
function remember(changes) {
  place = changed(changes);
  clearTimeout(noting);
  const wait = notedAt + NOTED_AFTER_MS - performance.now();
  if (wait > 0) noting = setTimeout(note, wait);
  else note();
}

function go(changes) {
  note();
  history.pushState(null, "", address(changes));
  place = placeInAddress();
  showPlace();
}

// For a choice of another domain or gene: its tables start on their first page.
const firstPages = (...tables) => Object.fromEntries(tables.map((name) => [`${name}.page`, null]));

// The address is worked out again when it is wanted, since widgets go on changing the state.
function linking(changes) {
  const refresh = ({ currentTarget }) => currentTarget.setAttribute("href", address(changes));
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return { href: address(changes), onclick, onpointerenter: refresh, onfocus: refresh };
}

const link = (changes, ...children) => html("a", linking(changes), ...children);
