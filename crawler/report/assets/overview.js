// The figures beside the verdict, and what to fix first.

const WORST_LINKS = 3;

function drawFigures() {
  const figures = [
    ["URLs found", number(sum(facts.reasons.map(([, count]) => count)))],
    ["Requests", number(facts.requests)],
    ["Downloaded", bytes(facts.bytes)],
    ["Time", duration(facts.seconds * 1000)],
  ];
  if (facts.added && !facts.failed) {
    figures.push(["Added", number(facts.added.length)], ["Removed", number(removedCount)]);
  }
  if (facts.changed !== null) figures.push(["Changed", number(facts.changed)]);
  fill(
    byId("figures"),
    figures.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

function worstLinks() {
  const worst = deadRows.filter((row) => row.holderCount && facts.brokenLinks.includes(row.reason));
  const draw = (row) => h("li.head", mention(row.url), aside(`on ${counted(row.holderCount, "page")}`));
  return worst.length > 0 && h("ul.worst", worst.slice(0, WORST_LINKS).map(draw));
}

/** What needs attention, the gravest first. `place` is the state that shows it. */
function troubles() {
  const trouble = (tone, count, noun, advice, place) => ({ tone, count, noun, advice, place });
  const inTable = (outcome) => ({ view: "urls", outcome });
  const ofReason = (tone, reason, noun, place = inTable(reason)) =>
    trouble(tone, countOf(reason), noun, facts.advice[reason]?.filter(Boolean).join(" "), place);
  const ofFinding = ({ name, count, meaning }) =>
    trouble("failed", count, `“${name}” finding`, meaning, inTable(`finding:${name}`));
  const broken = countOf(...facts.brokenLinks);
  const longChains = chains.filter((chain) => chain.urls.length > 2).length;
  const traps = facts.patterns.filter(([, reason]) => reason === "trap").length;
  const removal = facts.failed ? "Publishing would drop each of these." : "Check that each was meant to leave.";
  return [
    ...facts.remarks.filter((remark) => !remark.isNote).map(ofFinding),
    {
      ...trouble("failed", broken, "broken link", "Mend or remove each on the pages that hold it.", { view: "broken" }),
      examples: worstLinks(),
    },
    ofReason("failed", "unreachable", "unreachable URL"),
    ofReason("failed", "too-large", "oversized page"),
    ofReason("failed", "too-complex", "overly complex page"),
    trouble("warn", removedCount, facts.failed ? "lost URL" : "removed URL", removal, { view: "changes" }),
    trouble("warn", facts.kept, "kept URL", "Failing for now; listed on the word of an earlier run.", inTable("kept")),
    ofReason("warn", "max-pages", "unvisited URL"),
    ofReason("warn", "max-time", "unvisited URL"),
    ofReason("warn", "max-depth", "too deep URL"),
    trouble("warn", conflicts.length, "canonical conflict", "Point each canonical at a page that can be listed.", {
      view: "canonicals",
    }),
    ofReason("warn", "invalid-url", "invalid address", { view: "broken", q: "invalid-url" }),
    ofReason("warn", "missing-body", "blank page"),
    trouble("warn", listedTwice.length, "duplicated page", "The same bytes are at several addresses.", {
      view: "duplicates",
    }),
    trouble("warn", longChains, "long redirect chain", "Link straight to the last address.", { view: "redirects" }),
    trouble("warn", traps, "trap", "Endless URLs waste a search engine's visits. Ban them in robots.txt.", {
      view: "patterns",
    }),
  ].filter(({ count }) => count > 0);
}

function drawFix({ tone, count, noun, advice, place, examples }) {
  const name = count === 1 ? noun : `${noun}${noun.endsWith("s") ? "es" : "s"}`;
  const button = h(
    "button.fix",
    { onclick: () => goTo({ ...NO_FILTERS, ...place }) },
    h(`span.count.${tone}`, number(count)),
    h("span", h("strong", name), h("span.quiet", prose(advice))),
  );
  return h("li", button, examples);
}

function drawFixes() {
  const hints = facts.hints.map((hint) => h("li", h("div.fix", h("span.count.hint", "Hint"), h("span", prose(hint)))));
  const fixes = troubles().map(drawFix);
  const all = facts.failed ? [...hints, ...fixes] : [...fixes, ...hints];
  const none = facts.failed ? "The cause is named above." : "Nothing needs fixing.";
  fill(byId("fixes"), all.length ? all : h("li.empty", none));
}

function drawOmitted() {
  const parts = facts.omitted.map(([reason, count]) => `${number(count)} ${nameOf(reason)}`);
  byId("omitted").hidden = !parts.length;
  byId("omitted").textContent =
    `The table and the views hold ${counted(rows.length, "URL")}, problems first, and leave out ${parts.join(", ")}. ` +
    "The charts and the tree count every URL, and a .csv or .jsonl report has every row.";
}
