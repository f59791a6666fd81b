// Small helpers for lists, numbers and text.

// Return a function that computes its result once for each argument, and then remembers it.
export function cached(compute) {
  const results = new Map();
  return (argument) => {
    if (!results.has(argument)) results.set(argument, compute(argument));
    return results.get(argument);
  };
}

// Return a Map from each key to its items, in the order in which the keys first occur.
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

export const distinct = (items) => [...new Set(items)];

// Flatten nested lists and drop what is absent, so that `condition && item` can stand in a list. Zero is kept.
export const present = (items) => items.flat(Infinity).filter((item) => item || item === 0);

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const mean = (values) => sum(values) / values.length;
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

// The largest value, but at least 0. Math.max(...values) would overflow the stack on a long list.
export const highest = (values) => values.reduce((top, value) => Math.max(top, value), 0);

// Compare two numbers, or two texts in such a way that "gene2" comes before "gene10".
export function compareValues(first, second) {
  if (typeof first === "string") return first.localeCompare(second, undefined, { numeric: true });
  return first - second;
}

// Return any value as text for the page. A fraction keeps three significant digits.
export function formatted(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number" || Number.isInteger(value)) return String(value ?? "");
  return Math.abs(value) < 0.001 ? value.toExponential(1) : String(Number(value.toPrecision(3)));
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const asPercent = (share) => `${Math.round(100 * share)}%`;

// Return a short text that differs, all but surely, between different texts.
export function digest(text) {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) >>> 0;
  return hash.toString(36);
}

// Break a text at spaces, into lines of at most `length` characters.
export const wrapped = (text, length) => text.match(new RegExp(`\\S.{0,${length - 1}}(?=\\s|$)|\\S{${length}}`, "g")) ?? [];
