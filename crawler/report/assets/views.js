// One view for each kind of trouble. lists.js says what an item is.

const quiet = (...content) => h("p.quiet", content);
const drawMember = ({ url }) => h("li.head", mentionWithOutcome(url));
const withTrail = (row) => h("li.head", trail([row.url, row.target].filter(Boolean), mentionWithOutcome));

const HOLDER_COLUMNS = ["page", "holds", "held_as"];
function holderMembers(row) {
  const cellsOf = ({ url, holds, isCanonical }) => [url, holds, isCanonical ? "canonical" : "link"];
  return holdersOf(row).map((holder) => ({ ...holder, cells: cellsOf(holder) }));
}

/** Where a row came from, if no page is known to hold its address. */
const sourceNote = (row) =>
  !row.holderCount && quiet(row.source ? ["Found by way of ", mention(row.source)] : wayTo(row));

// Broken links

const deadRows = rows.filter((row) => facts.deadLinks.includes(row.reason));
deadRows.sort((a, b) => b.holderCount - a.holderCount);

const deadItem = (row) => ({
  name: short(row.url),
  urls: [row.url],
  cells: [row.url, row.reason, row.status, row.detail],
  members: holderMembers(row),
  head: () => [
    mentionRow(row),
    !row.detail.startsWith("HTTP ") && h("span.quiet", clipped(row.detail)),
    row.holderCount > 0 && aside(`linked from ${counted(row.holderCount, "page")}`),
  ],
  body: () => [sourceNote(row), unnamedHolders(row)],
  draw: (holder) => drawHolder(holder, row.url),
});

// Redirects

/** Each redirect, as part of the longest chain that holds it. */
function redirectChains() {
  const redirects = rows.filter(redirectOf);
  const targets = new Set(redirects.map(redirectOf));
  const firstSteps = redirects.filter((row) => !targets.has(row.url));
  const shown = new Set();
  const chains = [];
  for (const row of [...firstSteps, ...redirects]) {
    if (shown.has(row.url)) continue;
    const urls = follow(row.url, redirectOf);
    // Chains may merge. The pages that link to a shared step are named once.
    const steps = [...new Set(urls)].map((url) => rowAt.get(url)).filter((step) => step && redirectOf(step));
    chains.push({ urls, ownSteps: steps.filter((step) => !shown.has(step.url)) });
    for (const url of urls) shown.add(url);
  }
  return chains.sort((a, b) => b.urls.length - a.urls.length);
}
const chains = redirectChains();

function chainItem({ urls, ownSteps }) {
  const isLoop = new Set(urls).size < urls.length;
  const [first, last] = [urls[0], urls.at(-1)];
  // A step of a loop also counts the holders of the redirects before it, which have their own step.
  const members = ownSteps.flatMap((step) => holderMembers(step).filter((holder) => holder.holds === step.url));
  const how = ({ status }) => (status === 200 ? "refresh" : status);
  const hop = (url) => h("span.mention", mention(url), h("span.status", how(rowAt.get(url))));
  const length = isLoop ? "loop" : counted(urls.length - 1, "hop");
  const pages = new Set(members.map((holder) => holder.url)).size;
  const isCut = ownSteps.some(unnamedHolders);
  return {
    name: short(first),
    urls,
    cells: [first, urls.slice(1, -1).join(" "), last, rowAt.get(last)?.label, urls.length - 1],
    members,
    head: () => [
      trail(urls, (url, i) => (i < urls.length - 1 ? hop(url) : mentionWithOutcome(url))),
      aside(pages && !isCut ? `${length}, linked from ${counted(pages, "page")}` : length),
    ],
    body: () => [sourceNote(ownSteps[0]), ownSteps.map(unnamedHolders)],
    draw: (holder) => drawHolder(holder, first),
  };
}

// Canonicals

/** A canonical that was void, or that names a page which is itself left out. */
function hasCanonicalConflict(row) {
  if (row.outcome === "listed") return Boolean(row.target);
  return row.reason === "canonical" && Boolean(rowAt.get(row.target)?.reason);
}
const conflicts = rows.filter(hasCanonicalConflict);

function conflictItem([canonical, pages]) {
  const reason = rowAt.get(canonical)?.reason;
  const why = pages.every((row) => row.reason)
    ? `This canonical is left out, and so is each page that names it. ${facts.meanings[reason]}`
    : "This canonical is void, so the pages that name it stand for themselves.";
  return {
    name: short(canonical),
    urls: [canonical],
    cells: [canonical, rowAt.get(canonical)?.label],
    members: pages.map((row) => ({ url: row.url, cells: [row.url, row.label, row.detail] })),
    head: () => [mentionWithOutcome(canonical), aside(`the canonical of ${counted(pages.length, "page")}`)],
    body: () => quiet(prose(why)),
    draw: drawMember,
  };
}

// Duplicates

const longestFirst = (groups) => [...groups].sort((a, b) => b.length - a.length);
const groupsOf = (keyOf) => grouped(rows.filter(keyOf), keyOf);
const listedTwice = longestFirst(groupsOf((row) => row.bodyGroup).values()).filter((group) => group.length > 1);
const foldedDuplicates = [...groupsOf((row) => row.reason === "duplicate" && row.target)].map(([url, others]) =>
  [rowAt.get(url), ...others].filter(Boolean),
);

const duplicateItem = (group) => ({
  name: short(group[0].url),
  urls: [],
  cells: [group[0].url, group[0].title],
  members: group.map((row) => ({ url: row.url, cells: [row.url, row.label] })),
  head: () => [h("strong", clipped(group[0].title) || "No title"), aside(counted(group.length, "URL"))],
  draw: drawMember,
});

// Patterns

const rowsByPattern = once(() => groupsOf((row) => row.pattern && `${row.reason} ${row.pattern}`));

const patternItem = ([name, reason, count, requests, option]) => ({
  name: `${reason} ${name}`,
  urls: [],
  cells: [name, reason, count, requests, option],
  members: (rowsByPattern().get(`${reason} ${name}`) ?? []).map((row) => ({ url: row.url, cells: [row.url] })),
  head: () => [
    h("code", drawUrl(name)),
    h(`span.badge.${outcomeOf(reason)}`, reason),
    aside(`${counted(count, "URL")} left out, at a cost of ${counted(requests, "request")}`),
  ],
  body: () => quiet(`${facts.meanings[reason]} ${facts.advice[reason][0]} `, h("code", option), " overrides the rule."),
  draw: drawMember,
});

// Changes since the previous sitemap

const changeItem = (change, reason, locs) => ({
  name: `${change} ${reason}`,
  urls: [],
  cells: [change, reason],
  members: locs.map((loc) => ({ url: asCrawled(loc), cells: [loc] })),
  head: () => [
    h(`span.badge.${change === "added" ? "listed" : "warn"}`, reason ? `${change}: ${reason}` : change),
    reason && h("span", prose(facts.meanings[reason] ?? "")),
    aside(counted(locs.length, "URL")),
  ],
  draw: drawMember,
});

function changeItems() {
  const removed = facts.removed.map(([reason, locs]) => changeItem("removed", reason, locs));
  return facts.added.length ? [...removed, changeItem("added", "", facts.added)] : removed;
}
const removedCount = sum(facts.removed.map(([, locs]) => locs.length));

// The slowest pages

const slowest = facts.slowest.map((url) => rowAt.get(url)).filter(Boolean);
slowest.sort((a, b) => b.ms - a.ms);

function slowItem(row) {
  const width = `${(row.ms / slowest[0].ms) * 100}%`;
  const track = () => h("span.track", h("span.stack", { style: { width } }, h("i.plain")));
  return {
    name: short(row.url),
    urls: [row.url],
    cells: [row.url, row.label, row.status, row.size, row.ms],
    members: [],
    head: () => [mentionRow(row), aside(bytes(row.size), track(), h("strong", duration(row.ms)))],
  };
}

// An audit's findings and notes

const rowsByRemark = once(() => groupsOf((row) => row.finding));

const remarkItem = ({ name, count, isNote, meaning, remedy }) => ({
  name,
  urls: [],
  cells: [isNote ? "note" : "finding", name],
  members: (rowsByRemark().get(name) ?? []).map((row) => ({ url: row.url, cells: [row.url, row.target, row.detail] })),
  head: () => [remarkBadge(name), h("span", prose(`${meaning} ${remedy}`)), aside(counted(count, "URL"))],
  draw: ({ url }) => {
    const row = rowAt.get(url);
    const item = withTrail(row);
    if (row.detail) item.append(h("span.quiet", clipped(row.detail)));
    return item;
  },
});

function remarksView(id, name, isNote, words) {
  const chosen = facts.remarks.filter((remark) => remark.isNote === isNote);
  const count = facts.failed ? null : sum(chosen.map((remark) => remark.count));
  const columns = ["kind", "name", "url", "target", "detail"];
  return { id, name, count, columns, items: () => chosen.map(remarkItem), firstMembers: 10, ...words };
}

function noFindings() {
  if (facts.failed) return "The audit did not finish, so nothing was compared.";
  const hasNotes = facts.remarks.length > 0;
  return hasNotes ? "No findings, but see the notes." : "The published sitemap agrees with the crawl.";
}

/** `about` says what a view holds, and `none` stands in for an empty one. */
const LISTS = [
  facts.audit &&
    remarksView("findings", "Findings", false, {
      about: "Where the published sitemap and the crawl differ, the worst first.",
      none: noFindings(),
    }),
  facts.remarks.some((remark) => remark.isNote) &&
    remarksView("notes", "Notes", true, {
      about: "Differences that are no fault of the sitemap, or not a proven one.",
    }),
  {
    id: "broken",
    name: "Broken links",
    count: deadRows.length,
    items: () => deadRows.map(deadItem),
    columns: ["url", "reason", "status", "detail", ...HOLDER_COLUMNS],
    about:
      "Dead, invalid and unreachable URLs, with the pages that lead to them. " +
      "Images, scripts, #anchors and other sites are not checked.",
    none: "The crawl met no broken link.",
  },
  {
    id: "redirects",
    name: "Redirects",
    count: chains.length,
    items: () => chains.map(chainItem),
    columns: ["url", "through", "ends_at", "outcome", "hops", ...HOLDER_COLUMNS],
    about: "The longest chains first, with the pages that link to them. Link straight to the last address.",
    none: "The crawl met no redirect.",
  },
  {
    id: "canonicals",
    name: "Canonical conflicts",
    count: conflicts.length,
    items: () => [...grouped(conflicts, (row) => row.target)].map(conflictItem),
    columns: ["canonical", "canonical_outcome", "page", "outcome", "detail"],
    about: "Canonicals that are void or left out, with the pages that name them. Point each at a page that is listed.",
    none: "The crawl met no canonical in conflict.",
  },
  {
    id: "duplicates",
    name: "Duplicate pages",
    count: listedTwice.length + foldedDuplicates.length,
    items: () => [...listedTwice, ...longestFirst(foldedDuplicates)].map(duplicateItem),
    columns: ["same_as", "title", "url", "outcome"],
    about: "Addresses that give the same page. Choose one with a canonical or a redirect.",
    none: "The crawl met no page at two addresses.",
  },
  {
    id: "patterns",
    name: "Patterns",
    count: facts.patterns.length,
    items: () => facts.patterns.map(patternItem),
    columns: ["pattern", "reason", "urls", "requests", "option", "url"],
    firstMembers: 3,
    about: "Parameters, traps, soft 404s and duplicates that were left out as a group, and what each cost.",
    none: "No URLs were left out as a group.",
  },
  facts.added && {
    id: "changes",
    name: "Changes",
    count: facts.added.length + removedCount,
    items: changeItems,
    columns: ["change", "reason", "url"],
    firstMembers: 10,
    about: facts.failed ? "What publishing would have changed." : "How this sitemap differs from the previous one.",
    none: "No URL was added or removed.",
  },
  {
    id: "slowest",
    name: "Slowest pages",
    count: null,
    items: () => slowest.map(slowItem),
    columns: ["url", "outcome", "status", "size", "milliseconds"],
    about: `The ${counted(slowest.length, "URL")} that took longest to answer.`,
    none: "No URL answered.",
  },
]
  .filter(Boolean)
  .map((view) => ({ ...view, items: once(view.items) }));
