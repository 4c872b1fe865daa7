// The rows, and what follows from them.

const OUTCOMES = ["listed", "skipped", "failed"];
const MAX_HOPS = 30;

const { facts, rows: packed } = JSON.parse(byId("data").textContent);
const rows = packed.splice(0).map((values) => {
  const [url, outcome, reason, detail, status, source, depth, target, title, size, ms, lastmod, ...rest] = values;
  const [finding, kept, group, holderCount, holders] = rest;
  const label = reason || (kept ? "kept" : nameOf(""));
  return {
    url,
    outcome,
    reason,
    label,
    kept,
    detail,
    status,
    source,
    depth,
    target,
    title,
    size,
    ms,
    lastmod,
    finding,
    group,
    holderCount,
    holders,
    text: "",
  };
});
const elsewhere = (row) => row.reason === "other-site";
rows.sort((a, b) => elsewhere(a) - elsewhere(b) || a.depth - b.depth);
const rowAt = new Map(rows.map((row) => [row.url, row]));
const root = facts.url.match(/^https?:\/\/[^/]*/)?.[0] + "/";

function nameOf(reason) {
  return reason || (facts.audit ? "indexable" : "listed");
}

const outcomeOf = (reason) => (!reason ? "listed" : facts.failures.includes(reason) ? "failed" : "skipped");
const countOf = (...reasons) => sum(facts.reasons.map(([reason, count]) => (reasons.includes(reason) ? count : 0)));
const short = (url) => (url.startsWith(root) ? url.slice(root.length - 1) : url);

function decoded(url) {
  try {
    return url.includes("%") ? decodeURI(url) : url;
  } catch {
    return url; // escapes that are not UTF-8
  }
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}

/** The URLs met by following `next` from `url`. A loop ends with its first repeat. */
function follow(url, next) {
  const path = [];
  while (url && path.length <= MAX_HOPS) {
    const repeat = path.includes(url);
    path.push(url);
    url = !repeat && rowAt.has(url) && next(rowAt.get(url));
  }
  return path;
}

// A URL that redirects to itself has no target.
const redirectOf = (row) => row.reason.startsWith("redirect") && (row.target ?? (row.reason !== "redirect" && row.url));

/** Each redirect, as part of the longest chain that holds it. */
function redirectChains() {
  const redirects = rows.filter(redirectOf);
  const targets = new Set(redirects.map(redirectOf));
  const shown = new Set();
  const chains = [];
  for (const row of [...redirects.filter((row) => !targets.has(row.url)), ...redirects]) {
    if (shown.has(row.url)) continue;
    chains.push(follow(row.url, redirectOf));
    for (const url of chains.at(-1)) shown.add(url);
  }
  return chains.sort((a, b) => b.length - a.length);
}

/** A canonical that was void, or that names a page which is itself left out. */
function hasCanonicalConflict(row) {
  if (row.outcome === "listed") return Boolean(row.target);
  return row.reason === "canonical" && Boolean(rowAt.get(row.target)?.reason);
}

const broken = rows
  .filter((row) => row.holders || facts.brokenLinks.includes(row.reason))
  .sort((a, b) => (b.holderCount ?? 0) - (a.holderCount ?? 0));
const chains = redirectChains();
const conflicts = rows.filter(hasCanonicalConflict);
const duplicates = [
  ...grouped(
    rows.filter((row) => row.group),
    (row) => row.group,
  ).values(),
]
  .filter((group) => group.length > 1)
  .sort((a, b) => b.length - a.length);
const slowest = facts.slowest
  .map((url) => rowAt.get(url))
  .filter(Boolean)
  .sort((a, b) => b.ms - a.ms);
