// The tabs, the search and the filters. `drawExplorer` makes them, and the view below them, show the state.

const URLS_VIEW = { id: "urls", name: "All URLs", count: rows.length };
const VIEWS = [URLS_VIEW, ...LISTS];
const NO_FILTERS = { q: "", outcome: "", folder: "" };

// The controls are made once, so that they keep the keyboard's focus.
const question = h("label.question", { for: "search" });
const search = h("input", { id: "search", type: "search", autocomplete: "off", spellcheck: "false" });
const outcomeFilter = h(
  "select",
  { id: "outcome", "aria-label": "Outcome", onchange: () => choose({ outcome: outcomeFilter.value }) },
  [...OUTCOME_FILTERS].map(([value, { text }]) => h("option", { value }, text)),
);
const folderChip = h("button.chip", { title: "Show all folders", onclick: () => dropFilters({ folder: "" }) });
const saveButton = h("button", { id: "save", onclick: () => save() }, "Save as CSV");
const about = h("p.about");
const answerPlace = h("div", { id: "answer", "aria-live": "polite" });
const range = h("span", { id: "range", role: "status" });
const showAll = h("button", { id: "unfilter", onclick: () => dropFilters({ outcome: "", folder: "" }) });
const previousButton = h("button", { id: "previous", onclick: () => turnPage(-1) }, "Previous");
const nextButton = h("button", { id: "next", onclick: () => turnPage(1) }, "Next");
const listPlace = h("div");

let linesToSave = () => [];
const save = () => saveCsv(`${state.view}.csv`, linesToSave());
const turnPage = (step) => choose({ page: String(Number(state.page) + step) });

function dropFilters(changes) {
  choose(changes);
  search.focus(); // the button that was pressed is gone
}

// One search is one step for Back, however many keys it takes.
let isSameSearch = false;
search.addEventListener("input", () => {
  choose({ q: search.value }, !isSameSearch);
  isSameSearch = true;
});
search.addEventListener("change", () => {
  isSameSearch = false;
  writeAddress(false);
});

function drawUrls() {
  const { rows: named, answer } = answerTo(state.q.trim());
  const searched = searchedRows(named);
  const matches = state.outcome || state.folder ? searched.filter(passesFilters) : searched;
  const lastPage = Math.max(1, Math.ceil(matches.length / PAGE_ROWS));
  const page = Math.max(1, Math.min(parseInt(state.page) || 1, lastPage));
  const start = (page - 1) * PAGE_ROWS;
  const shown = matches.slice(start, start + PAGE_ROWS);
  state.page = String(page);

  fill(answerPlace, answer);
  drawTable(shown);
  table.hidden = !shown.length;
  const span = `${number(start + 1)}–${number(start + shown.length)} of ${number(matches.length)}`;
  range.textContent = shown.length ? span : "No URL matches";
  const hidden = searched.length - matches.length;
  showAll.hidden = !state.q || !hidden;
  showAll.textContent = `Show ${number(hidden)} that the filters hide`;
  // Not `disabled`, which would drop the keyboard's focus.
  previousButton.ariaDisabled = page === 1;
  nextButton.ariaDisabled = page === lastPage;
  linesToSave = () => tableLines(matches);
}

function drawListView(view) {
  const items = matchingItems(view);
  const total = view.items().length;
  range.textContent = items.length < total ? `${number(items.length)} of ${number(total)} match` : "";
  fill(listPlace, total ? drawList(view, items) : h("p.empty", view.none));
  linesToSave = () => listLines(view, items);
}

function drawExplorer() {
  const view = VIEWS.find(({ id }) => id === state.view) ?? URLS_VIEW;
  const isTable = view === URLS_VIEW;
  state.view = view.id;
  if (!OUTCOME_FILTERS.has(state.outcome)) state.outcome = "";

  for (const tab of byId("tabs").children) {
    const isChosen = tab.id === `tab-${view.id}`;
    tab.ariaSelected = isChosen;
    tab.tabIndex = isChosen ? 0 : -1;
  }
  byId("panel").setAttribute("aria-labelledby", `tab-${view.id}`);
  question.textContent = isTable ? "Why is this URL missing?" : `Search in ${view.name.toLowerCase()}`;
  search.placeholder = isTable ? "Paste a URL or path, or search for words" : "Words, or a part of a URL";
  if (search.value !== state.q) search.value = state.q;
  outcomeFilter.value = state.outcome;
  folderChip.hidden = !state.folder;
  fill(folderChip, "in ", drawUrl(short(state.folder)), " ×");
  fill(about, view.about);
  for (const part of [outcomeFilter, showAll, previousButton, nextButton, table]) part.hidden = !isTable;
  for (const part of [answerPlace, listPlace, tableBody]) fill(part);

  if (isTable) drawUrls();
  else drawListView(view);
}

/** Another view starts with no search, but stays in the chosen folder. */
const openView = (id) => id !== state.view && choose({ view: id, q: "", outcome: "" });

/** Makes a choice from elsewhere on the page, and brings its result into sight. */
function goTo(changes) {
  choose(changes);
  byId("explorer").scrollIntoView();
  byId(`tab-${state.view}`).focus({ preventScroll: true });
}

/** Adds a filter to those that the table has already. */
const narrowUrls = (filter) => goTo({ view: "urls", q: state.view === "urls" ? state.q : "", ...filter });

function askAbout(url) {
  goTo({ view: "urls", ...NO_FILTERS, q: url });
  search.focus({ preventScroll: true });
}

function drawTab({ id, name, count }, i) {
  const onkeydown = (event) => {
    const next = { ArrowLeft: i - 1, ArrowRight: (i + 1) % VIEWS.length, Home: 0, End: -1 }[event.key];
    if (next === undefined || event.altKey || event.metaKey) return; // with Alt, the arrows are Back and Forward
    event.preventDefault();
    openView(VIEWS.at(next).id);
    byId(`tab-${state.view}`).focus();
  };
  const attributes = { id: `tab-${id}`, role: "tab", "aria-controls": "panel", onclick: () => openView(id), onkeydown };
  return h("button", attributes, name, count !== null && h("small", number(count)));
}

function buildExplorer() {
  fill(byId("tabs"), VIEWS.map(drawTab));
  fill(
    byId("panel"),
    question,
    h("div.controls", search, folderChip, outcomeFilter, saveButton),
    about,
    answerPlace,
    h("div.pager", range, showAll, previousButton, nextButton),
    table,
    listPlace,
  );
}
