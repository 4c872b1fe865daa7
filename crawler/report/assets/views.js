// The tabs: the table, and one view for each kind of trouble.

const item = (head, ...body) => h("li", h("div.head", head), body);
const aside = (text) => h("span.aside", text);
const mentions = (members, batch) =>
  growing("ul.members", members, (row) => h("li", mentionWithOutcome(row.url)), batch);

function drawBroken(row) {
  const head = [mentionWithOutcome(row.url), !row.detail.startsWith("HTTP ") && h("span.quiet", row.detail)];
  if (!row.holderCount) return item(head, row.source && h("p.quiet", "Found on ", mention(row.source)));
  return item([head, aside(`linked from ${counted(row.holderCount, "page")}`)], holdersOf(row));
}

function drawChain(urls) {
  const { source } = rowAt.get(urls[0]);
  const length = new Set(urls).size < urls.length ? "loop" : counted(urls.length - 1, "hop");
  const how = ({ status }) => (status === 200 ? "refresh" : status);
  const step = (url) => h("span.mention", mention(url), h("span.status", how(rowAt.get(url))));
  const path = h("span.trail", trail(urls.slice(0, -1), step), h("span.arrow", "→"), mentionWithOutcome(urls.at(-1)));
  return item([path, aside(length)], source && h("p.quiet", "Found on ", mention(source)));
}

function drawConflict(row) {
  const why = row.reason
    ? `Neither is listed, because its canonical is left out too. ${facts.meanings[rowAt.get(row.target).reason]}`
    : `The canonical is void, so the page is listed. ${row.detail}`;
  return item(trail([row.url, row.target], mentionWithOutcome), h("p.quiet", prose(why)));
}

function drawDuplicates(group) {
  const head = [
    h("strong", group[0].title || "No title"),
    aside(`${counted(group.length, "URL")}, ${bytes(group[0].size)}`),
  ];
  return item(head, mentions(group, 5));
}

function drawTrap([pattern, count]) {
  const cut = rows.filter((row) => row.reason === "trap" && row.detail.includes(pattern));
  return item([h("code", pattern), aside(`${counted(count, "URL")} cut`)], mentions(cut, 3));
}

function drawSlow(row) {
  const bar = h(
    "span.track",
    h("span.stack", { style: { width: `${(row.ms / slowest[0].ms) * 100}%` } }, h("i.plain")),
  );
  return item([mentionWithOutcome(row.url), aside([bytes(row.size), bar, h("strong", duration(row.ms))])]);
}

function drawFinding([finding, count]) {
  const head = [
    h("span.badge.warn", finding),
    h("span", prose(facts.findingMeanings[finding])),
    aside(counted(count, "URL")),
  ];
  return item(
    head,
    mentions(
      rows.filter((row) => row.finding === finding),
      10,
    ),
  );
}

const VIEWS = [
  { id: "urls", name: "All URLs", count: rows.length },
  facts.audit && {
    id: "findings",
    name: "Findings",
    items: facts.findings,
    draw: drawFinding,
    count: sum(facts.findings.map(([, count]) => count)),
    about: "Where the published sitemap and the crawl differ.",
    none: "The published sitemap agrees with the crawl.",
  },
  {
    id: "broken",
    name: "Broken links",
    items: broken,
    draw: drawBroken,
    none: "No link is broken.",
    about: "URLs that fail or stayed unreachable, and the pages that link to them, directly or through redirects.",
  },
  {
    id: "redirects",
    name: "Redirect chains",
    items: chains,
    draw: drawChain,
    none: "No URL redirects.",
    about: "Longest first. Link straight to the last address.",
  },
  {
    id: "canonicals",
    name: "Canonical conflicts",
    items: conflicts,
    draw: drawConflict,
    about: "Pages whose canonical is void, or names a URL that is left out itself.",
    none: "No canonical is in conflict.",
  },
  {
    id: "duplicates",
    name: "Duplicate pages",
    items: duplicates,
    draw: drawDuplicates,
    about: "Addresses that answer with the same bytes. Choose one with a canonical or a redirect.",
    none: "No two listed pages have the same bytes.",
  },
  {
    id: "traps",
    name: "Traps cut",
    items: facts.traps,
    draw: drawTrap,
    none: "No trap was cut.",
    about: "Endless sets of URLs, such as calendars and shop filters, that the crawl stopped following.",
  },
  {
    id: "slowest",
    name: "Slowest pages",
    items: slowest,
    draw: drawSlow,
    count: null,
    none: "No URL answered.",
    about: `The ${counted(slowest.length, "URL")} that took longest to answer.`,
  },
].filter(Boolean);

function select(id) {
  const { items, draw, about, none } = VIEWS.find((view) => view.id === id);
  for (const tab of byId("tabs").children) {
    tab.ariaSelected = tab.id === `tab-${id}`;
    tab.tabIndex = tab.id === `tab-${id}` ? 0 : -1;
  }
  byId("panel").setAttribute("aria-labelledby", `tab-${id}`);
  if (!items) fill(byId("panel"), urlsPanel);
  else if (!items.length) fill(byId("panel"), h("p.empty", none));
  else fill(byId("panel"), h("p.about", about), growing("ul.items", items, draw));
}

function goTo(id) {
  select(id);
  byId("explorer").scrollIntoView();
  byId(`tab-${id}`).focus({ preventScroll: true });
}

function drawTabs() {
  fill(
    byId("tabs"),
    VIEWS.map(({ id, name, items, count = items.length }, i) => {
      const onkeydown = (event) => {
        const next = { ArrowLeft: i - 1, ArrowRight: (i + 1) % VIEWS.length, Home: 0, End: -1 }[event.key];
        if (next === undefined) return;
        event.preventDefault();
        select(VIEWS.at(next).id);
        byId(`tab-${VIEWS.at(next).id}`).focus();
      };
      const attributes = { id: `tab-${id}`, role: "tab", "aria-controls": "panel" };
      return h(
        "button",
        { ...attributes, onclick: () => select(id), onkeydown },
        name,
        count !== null && h("small", number(count)),
      );
    }),
  );
}
