// The figures beside the verdict, and what to fix first.

function drawFigures() {
  const figures = [
    ["URLs found", number(sum(facts.reasons.map(([, count]) => count)))],
    ["Requests", number(facts.requests)],
    ["Downloaded", bytes(facts.bytes)],
    ["Time", duration(facts.seconds * 1000)],
    ...Object.entries(facts.changes ?? {}).map(([change, count]) => [`URLs ${change}`, number(count)]),
  ];
  fill(
    byId("figures"),
    figures.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

function worstLinks() {
  const worst = broken.filter((row) => row.holderCount && facts.brokenLinks.includes(row.reason)).slice(0, 3);
  const draw = (row) => h("li.head", mention(row.url), aside(`on ${counted(row.holderCount, "page")}`));
  return worst.length > 0 && h("ul.worst", worst.map(draw));
}

/** The gravest first: [tone, count, what is counted, advice, where to look, the worst cases]. */
function troubles() {
  const view = (id) => () => goTo(id);
  const only = (filter) => () => showUrls({ filter });
  const byReason = (tone, reason, noun) => [tone, countOf(reason), noun, facts.meanings[reason], only(reason)];
  const listedTwice = duplicates.filter((group) => group.filter((row) => !row.reason).length > 1);
  return [
    ...facts.findings.map(([finding, count]) => [
      "failed",
      count,
      `“${finding}” finding`,
      facts.findingMeanings[finding],
      only(`finding:${finding}`),
    ]),
    [
      "failed",
      countOf(...facts.brokenLinks),
      "broken link",
      "Mend or remove each on the pages that hold it.",
      view("broken"),
      worstLinks(),
    ],
    byReason("failed", "unreachable", "unreachable URL"),
    byReason("failed", "too-large", "oversized page"),
    byReason("failed", "too-complex", "overly complex page"),
    ["warn", facts.kept, "kept URL", "Failing for now; listed on the word of an earlier run.", only("kept")],
    byReason("warn", "max-pages", "unvisited URL"),
    [
      "warn",
      conflicts.length,
      "canonical conflict",
      "Point each canonical at a page that can be listed.",
      view("canonicals"),
    ],
    byReason("warn", "invalid-url", "malformed link"),
    byReason("warn", "missing-body", "blank page"),
    [
      "warn",
      listedTwice.length,
      "duplicated page",
      "The same bytes are listed under several addresses.",
      view("duplicates"),
    ],
    [
      "warn",
      chains.filter((chain) => chain.length > 2).length,
      "long redirect chain",
      "Link straight to the last address.",
      view("redirects"),
    ],
    [
      "warn",
      facts.traps.length,
      "trap",
      "Endless URLs waste a search engine's visits. Ban them in robots.txt.",
      view("traps"),
    ],
  ].filter(([, count]) => count > 0);
}

function drawFixes() {
  const hints = facts.hints.map((hint) => h("li", h("div.fix", h("span.count.hint", "Hint"), h("span", prose(hint)))));
  const fixes = troubles().map(([tone, count, noun, advice, onclick, worst]) =>
    h(
      "li",
      h(
        "button.fix",
        { onclick },
        h(`span.count.${tone}`, number(count)),
        h("span", h("strong", `${noun}${count === 1 ? "" : "s"}`), h("span.quiet", prose(advice))),
      ),
      worst,
    ),
  );
  const all = facts.failed ? [...hints, ...fixes] : [...fixes, ...hints];
  fill(
    byId("fixes"),
    all.length ? all : h("li.empty", facts.failed ? "The cause is named above." : "Nothing needs fixing."),
  );
}

function drawOmitted() {
  const parts = facts.omitted.map(([reason, count]) => `${number(count)} ${nameOf(reason)}`);
  byId("omitted").hidden = !parts.length;
  byId("omitted").textContent =
    `The table and the views hold ${counted(rows.length, "URL")}, problems first, and leave out ${parts.join(", ")}. ` +
    "The charts and the tree count every URL, and a .csv or .jsonl report has every row.";
}
