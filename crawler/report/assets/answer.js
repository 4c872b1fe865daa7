// "Why is this URL missing?", for URLs that the crawl met and for those it did not.

const badge = (row) => h(`span.badge.${row.kept ? "warn" : row.outcome}`, row.label);

/** A URL as a button that shows its row. */
function mention(url) {
  return h("button.url", { onclick: () => showUrls({ query: url }, true) }, short(url));
}

function mentionWithOutcome(url) {
  const row = rowAt.get(url);
  const status = row?.status && row.status !== 200 && h("span.status", row.status);
  return h("span.mention", mention(url), status, row && badge(row));
}

const trail = (urls, draw) =>
  h(
    "span.trail",
    urls.map((url, i) => [i > 0 && h("span.arrow", "→"), draw(url)]),
  );

function holdersOf(row) {
  const note =
    row.holderCount > row.holders.length && h("p.quiet", `Only the first ${row.holders.length} pages are named.`);
  return h(
    "div.holders",
    growing("ul", row.holders, (url) => h("li", mention(url)), 5),
    note,
  );
}

function verdictOn(row) {
  if (row.reason) return [h("strong", "Left out. "), prose(facts.meanings[row.reason])];
  if (row.kept) return [h("strong", "Kept. "), "It fails for now, so its entry from an earlier run stays."];
  if (facts.audit) return [h("strong", "Indexable. "), "It belongs in the sitemap."];
  if (facts.failed) return [h("strong", "Fit to be listed. "), "This run failed, so nothing was published."];
  return h("strong", "It is in the sitemap.");
}

function explain(row) {
  const path = follow(row.url, (step) => step.source).reverse();
  const targetName = redirectOf(row) ? "Redirects to" : row.reason === "duplicate" ? "Same as" : "Canonical";
  const openable = /^https?:\/\//.test(row.url);
  const lines = [
    ["Finding", row.finding && prose(facts.findingMeanings[row.finding])],
    ["Detail", row.detail && prose(row.detail)],
    [targetName, row.target && trail(follow(row.target, redirectOf), mentionWithOutcome)],
    ["Found by way of", row.source ? trail(path, mention) : "No link: the crawl started from it."],
    [`Linked from ${counted(row.holderCount, "page")}`, row.holderCount > 0 && holdersOf(row)],
    ["Last modified", row.lastmod],
    ["Address", openable ? h("a", { href: row.url, target: "_blank", rel: "noreferrer" }, row.url) : row.url],
  ];
  const terms = lines.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]);
  return h(`div.answer.${row.outcome}`, h("p", verdictOn(row)), h("dl", terms));
}

/** People know their pages by the --public-url address; the rows have the crawled one. */
function asCrawled(url) {
  if (!facts.renamed) return url;
  const [crawled, published] = facts.renamed.map((address) => address.split("/"));
  while (crawled.length > 3 && crawled.at(-1) === published.at(-1)) {
    crawled.pop();
    published.pop();
  }
  const prefix = `${published.join("/")}/`;
  return url.startsWith(prefix) ? `${crawled.join("/")}/${url.slice(prefix.length)}` : url;
}

/** The address that a search names, if it looks like one. */
function addressIn(query) {
  const host = root.split("/")[2] ?? "";
  const bare = [host, `www.${host}`, host.replace(/^www\./, "")].includes(query.split("/")[0]);
  if (!bare && !/^(https?:\/\/|\/)/i.test(query)) return null;
  try {
    const url = new URL(bare ? `${root.split("/")[0]}//${query}` : query, root);
    return asCrawled(url.origin + url.pathname + url.search);
  } catch {
    return null;
  }
}

/** Equal for spellings that people take for one address. */
function loosely(url) {
  return decoded(url)
    .toLowerCase()
    .replace(/^https?:\/\/(www\.)?|\?.*/g, "")
    .replace(/\/(index\.\w+)?$/, "");
}

let spellings;
function spellingsOf(url) {
  spellings ??= grouped(rows, (row) => loosely(row.url));
  return spellings.get(loosely(url)) ?? [];
}

function nearestAbove(url) {
  for (let folder = loosely(url); folder.includes("/");) {
    folder = folder.slice(0, folder.lastIndexOf("/"));
    const [row] = spellingsOf(folder);
    if (row) return row;
  }
}

function explainUnknown(url) {
  const similar = spellingsOf(url).slice(0, 5);
  const above = nearestAbove(url);
  const onSite = facts.sections.some(([folder]) => url.startsWith(folder));
  const unread = countOf("robots-txt", "excluded", "max-depth", "nofollow", "trap", "unreachable");
  const cut = facts.omitted.length > 0;
  const causes = [
    similar.length > 0 && [
      "The crawl knows it by another spelling: ",
      similar.map((row) => mentionWithOutcome(row.url)),
    ],
    cut && "It may be one of the rows that this page leaves out. A .csv or .jsonl report has them all.",
    !onSite && `It is not on the crawled site, ${facts.url}`,
    facts.failed && "The run ended early, perhaps before the page that links to it was read.",
    facts.limitReached && prose("The crawl stopped at --max-pages, perhaps before the page that links to it was read."),
    onSite && above?.reason && ["The nearest page above it is left out too: ", mentionWithOutcome(above.url)],
    onSite &&
      unread > 0 &&
      `The link may be on a page that was not read: ${counted(unread, "URL")} banned, excluded, cut or unreachable.`,
    onSite &&
      prose(
        "If only JavaScript makes the link, crawl with --render. If nothing links to it, add a link or name it with --seed.",
      ),
  ];
  const lead = cut
    ? h("strong", "Not in this table.")
    : [h("strong", "Never discovered. "), "No page that the crawl read links to this address."];
  return h(
    "div.answer.unknown",
    h("p", lead),
    h(
      "ul",
      causes.filter(Boolean).map((cause) => h("li", cause)),
    ),
  );
}

/** The row that a search names, whether any spelling of it is known, and the answer to show. */
function answerTo(query) {
  const url = rowAt.has(query) ? query : addressIn(query);
  if (!url) return {};
  const row = rowAt.get(url) ?? spellingsOf(url).find((other) => decoded(other.url) === decoded(url));
  return { row, known: Boolean(row) || spellingsOf(url).length > 0, answer: row ? explain(row) : explainUnknown(url) };
}
