// "Why is this URL missing?", for URLs that the crawl met and for those it did not.

const FEW = 5; // items of a list inside an answer or an item
const SOURCES = {
  start: "The crawl started from it.",
  sitemap: "It comes from the published sitemap.",
  "previous-sitemap": "It comes from the previous sitemap.",
  folder: "It is a file in the folder.",
};

const addedUrls = once(() => new Set(facts.added?.map(asCrawled)));
const removedUrls = once(() => new Set(facts.removed.flatMap(([, locs]) => locs.map(asCrawled))));

const badge = (row) => h(`span.badge.${row.kept ? "warn" : row.outcome}`, row.label);
const remarkBadge = (name) => h(`span.badge.${remarks.get(name).isNote ? "skipped" : "warn"}`, name);

/** A URL as a button that asks about it. */
function mention(url) {
  return h("button.url", { title: url, onclick: () => askAbout(url) }, drawUrl(short(url)));
}

function mentionWithOutcome(url) {
  const row = rowAt.get(url);
  const status = row?.status && row.status !== 200 ? h("span.status", row.status) : null;
  return h("span.mention", mention(url), status, row && badge(row));
}

function trail(urls, draw) {
  const steps = urls.map((url, i) => h("span.step", i > 0 && h("span.arrow", "→"), draw(url, i)));
  return h("span.trail", steps);
}

/** A page that leads to `subject`, with the address that it holds if that is another. */
function drawHolder({ url, holds, isCanonical }, subject) {
  const how = h("span.quiet", isCanonical ? "has the canonical" : "links to");
  return h("li.head", mention(url), (isCanonical || holds !== subject) && [how, mention(holds)]);
}

function unnamedHolders(row) {
  const unnamed = row.holderCount - new Set(holdersOf(row).map((holder) => holder.url)).size;
  return unnamed > 0 && h("p.quiet", `A .csv or .jsonl report also names the other ${counted(unnamed, "page")}.`);
}

function verdictOn(row) {
  if (row.finding === "wrong-origin") return [h("strong", "Wrong address. "), "The site has this page elsewhere."];
  if (row.reason) return [h("strong", "Left out. "), prose(facts.meanings[row.reason])];
  if (facts.audit) {
    const isPublished = !facts.failed && !row.finding;
    return [h("strong", "Indexable. "), isPublished && "It is in the published sitemap."];
  }
  if (row.isUnpublished) return [h("strong", "Fit to be listed. "), "But this run did not publish its sitemap."];
  if (row.kept) return [h("strong", "Kept. "), "It fails for now, so its entry from an earlier run stays."];
  return h("strong", "It is in the sitemap.");
}

function nameOfTarget(row) {
  if (row.finding === "wrong-origin") return "The site's address";
  if (redirectOf(row) || (row.status >= 300 && row.status !== 304)) return "Redirects to";
  return { duplicate: "Same as", view: "A view of", "soft-404": "Same as" }[row.reason] ?? "Canonical";
}

/** The links from where the crawl began to this row. */
function wayTo(row) {
  const path = follow(row.url, (step) => step.source).reverse();
  const first = rowAt.get(path[0]);
  if (!row.source) return SOURCES[row.foundIn] ?? (row.url === facts.url ? SOURCES.start : "No link led to it.");
  const isFromAList = first && !first.source && first.foundIn && first.foundIn !== "start";
  return [trail(path, mention), isFromAList && h("p.quiet", `No link led to the first. ${SOURCES[first.foundIn]}`)];
}

function changeOf(url) {
  const wouldBe = facts.failed ? "would be" : "was";
  if (addedUrls().has(url)) return `It ${wouldBe} added: the previous sitemap lacked it.`;
  return removedUrls().has(url) && `It ${wouldBe} removed: the previous sitemap had it.`;
}

/** The evidence comes first, then what to change on the site, and only then the option that overrides the rule. */
function explain(row) {
  const remark = remarks.get(row.finding);
  const isMisspelledEntry = row.foundIn === "sitemap" && ["wrong-origin", "invalid-url"].includes(row.finding);
  const [onTheSite, option] = (!isMisspelledEntry && facts.advice[row.reason]) || [];
  const ownOption = facts.patterns.find(([name, reason]) => name === row.pattern && reason === row.reason)?.[4];
  const holders = holdersOf(row);
  const drawHolders = () => [
    growing("ul", `holders ${short(row.url)}`, holders, (holder) => drawHolder(holder, row.url), FEW),
    unnamedHolders(row),
  ];
  const link = (url) => h("a", { href: url, target: "_blank", rel: "noreferrer" }, drawUrl(url, Infinity));
  const lines = [
    [remark?.isNote ? "Note" : "Finding", remark && prose(`${remark.meaning} ${remark.remedy}`)],
    ["Evidence", row.detail && clipped(row.detail, 500)],
    [nameOfTarget(row), row.target && trail(follow(row.target, redirectOf), mentionWithOutcome)],
    ["Pattern", row.pattern && h("code", drawUrl(row.pattern))],
    ["On the site", onTheSite],
    ["In the crawl", ownOption ? [h("code", ownOption), " overrides the rule."] : option && prose(option)],
    ["Change", changeOf(row.url)],
    ["How it was found", wayTo(row)],
    [`Linked from ${counted(row.holderCount ?? 0, "page")}`, holders.length > 0 && drawHolders()],
    ["Last modified", row.lastmod],
    ["Address", h("span.full", originOf(row.url) ? link(row.url) : row.url)],
    ["Public address", asPublic(row.url) !== row.url && h("span.full", link(asPublic(row.url)))],
  ];
  const terms = lines.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]);
  return h(`div.answer.${row.outcome}`, h("p", verdictOn(row)), h("dl", terms));
}

function nearestAbove(url) {
  for (let folder = loosePath(url); folder.includes("/");) {
    folder = folder.slice(0, folder.lastIndexOf("/"));
    const row = spellingsOf(folder)[0];
    if (row) return row;
  }
}

function answerBox(lead, rest, causes = []) {
  const items = causes.filter(Boolean).map((cause) => h("li", cause));
  return h("div.answer.unknown", h("p", h("strong", lead), " ", rest), items.length > 0 && h("ul", items));
}

/** The answer for an address that is no part of the crawl, or null if it is one. */
function explainOutside(url) {
  const isOnPublicHost = bare(originOf(url)) === bare(originOf(publicFolder));
  if (url.startsWith(root) || isOnPublicHost) {
    if (`${url.split("?")[0]}/`.startsWith(facts.scope)) return null;
    const scope = ["The crawl covers only ", h("code", drawUrl(asPublic(facts.scope)))];
    return answerBox("Outside the start folder.", scope, [prose(facts.advice["outside-folder"][1])]);
  }
  if (facts.folders.some(([folder]) => url.startsWith(folder))) return null; // another host that was crawled
  const advice = facts.advice["other-site"].map(prose);
  return answerBox("On another site.", `It is not on the crawled site, ${publicFolder}`, advice);
}

/** The answer for an address without a row. */
function explainUnknown(url) {
  const outside = explainOutside(url);
  if (outside) return outside;
  const samePath = rowsOnPath(url).slice(0, FEW);
  const above = nearestAbove(url);
  const unread = countOf("robots-txt", "excluded", "nofollow", "trap", "parameter", "unreachable");
  const causes = [
    changeOf(url),
    samePath.length > 0 && ["The crawl met similar addresses: ", samePath.map(mentionRow)],
    facts.limits.length > 0 && prose(`The link may be on a page beyond ${facts.limits.join(" or ")}.`),
    above?.reason && ["The nearest page above it is left out too: ", mentionRow(above)],
    unread > 0 &&
      `The link may be on a page that was not read: ${counted(unread, "URL")} banned, excluded, nofollow, cut or unreachable.`,
  ];
  const address = h("code", drawUrl(short(url)));
  if (facts.omitted.length > 0) {
    const rest = [address, " may be one of the rows that this page leaves out. A .csv or .jsonl report has them all."];
    return answerBox("Not in this table.", rest, causes);
  }
  if (facts.endedEarly)
    return answerBox("Not reached.", ["The run ended before it had a verdict on ", address], causes);
  return answerBox(
    "Never discovered.",
    ["No page that the crawl read links to ", address],
    [
      ...causes,
      "Link to it from a page that is in the sitemap, with a plain <a href>.",
      prose("If only JavaScript makes the link, crawl with --render. To list it without a link, name it with --seed."),
    ],
  );
}

const mentionRow = (row) => mentionWithOutcome(row.url);

function explainSpellings(spellings) {
  const box = answerBox("Known by another spelling:", spellings.slice(0, FEW).map(mentionRow));
  box.append(explain(spellings.find((row) => !row.reason) ?? spellings[0]));
  return box;
}

/** The `rows` and the `answer` for an address that the crawl knows in some spelling; otherwise null. */
function answerIfKnown(url) {
  const row = rowOf(url);
  if (row) return { rows: [row], answer: explain(row) };
  // With rows left out, a similar row must not speak for one that may be among them.
  const spellings = facts.omitted.length > 0 ? [] : spellingsOf(url);
  if (!spellings.length || removedUrls().has(url)) return null;
  return { rows: spellings, answer: explainSpellings(spellings) };
}

/** The `rows` that a search names and the `answer` to show. Mere words get neither. */
function answerTo(query) {
  const url = rowAt.has(query) ? query : addressIn(query);
  const known = url && answerIfKnown(url);
  if (known) return known;
  const guess = guessesFor(query).map(answerIfKnown).find(Boolean);
  if (!url) return guess ?? { rows: [], answer: null };
  const answer = explainUnknown(url);
  if (guess) answer.append(h("p", "Did you mean ", mentionRow(guess.rows[0]), "?"), guess.answer);
  return { rows: guess?.rows ?? [], answer };
}
