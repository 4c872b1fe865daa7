// The rows and facts that webpage.py wrote, and the plainest things that follow from them.

const OUTCOMES = ["listed", "skipped", "failed"];
const MAX_HOPS = 30; // of a chain of redirects, or of links from the start

const { facts, rows: packedRows } = JSON.parse(byId("data").textContent);
const remarks = new Map(facts.remarks.map((remark) => [remark.name, remark])); // an audit's findings and notes

/** What a URL with this reason is called. Without a reason it is "listed", but only if a sitemap was published. */
const nameOf = (reason) => reason || (facts.audit || facts.failed ? "indexable" : "listed");

/** One URL, from the values of record.py's Row. */
class Row {
  constructor(values) {
    this.url = values[0];
    this.outcome = values[1];
    this.reason = values[2];
    this.detail = values[3];
    this.status = values[4];
    this.source = values[5];
    this.depth = values[6];
    this.target = values[7];
    this.title = values[8];
    this.size = values[9];
    this.ms = values[10];
    this.lastmod = values[11];
    this.finding = values[12];
    this.pattern = values[13];
    this.foundIn = values[14];
    this.kept = values[15];
    this.bodyGroup = values[16]; // shared by listed pages with the same bytes; otherwise 0
    this.holderCount = values[17] ?? null; // how many pages lead here, if that was looked for
    this.routes = values[18] ?? null; // [address, is it their canonical, pages], as in holders.py
    this.isUnpublished = facts.unpublished.some((start) => this.url.startsWith(start));
    this.label = this.reason || (this.isUnpublished ? "indexable" : this.kept ? "kept" : nameOf(""));
    this.searchText = ""; // made on the first search
  }
}

const isElsewhere = (row) => row.reason === "other-site";
const rows = packedRows.splice(0).map((values) => new Row(values));
rows.sort((a, b) => isElsewhere(a) - isElsewhere(b) || a.depth - b.depth);
const rowAt = new Map();
for (const row of rows) rowAt.set(row.url, row);

function outcomeOf(reason) {
  if (!reason) return "listed";
  return facts.failures.includes(reason) ? "failed" : "skipped";
}

/** How many URLs have any of these reasons, counting those that the table leaves out. */
const countOf = (...reasons) => sum(facts.reasons.map(([reason, count]) => (reasons.includes(reason) ? count : 0)));

/** The URLs met by following `next` from `url`. A loop ends with its first repeat. */
function follow(url, next) {
  const path = [];
  while (url && path.length <= MAX_HOPS) {
    const isRepeat = path.includes(url);
    path.push(url);
    url = !isRepeat && rowAt.has(url) && next(rowAt.get(url));
  }
  return path;
}

/** Where a row redirects, or null. */
function redirectOf(row) {
  if (row.reason === "redirect-loop") return row.target ?? row.url; // a redirect to itself has no target
  return row.reason === "redirect" ? row.target : null;
}

/** The pages that lead to a row: each one's `url`, and the address that it `holds`, perhaps as its canonical. */
function holdersOf(row) {
  return (row.routes ?? []).flatMap(([holds, isCanonical, pages]) => pages.map((url) => ({ url, holds, isCanonical })));
}
