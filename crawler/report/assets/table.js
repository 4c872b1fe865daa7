// The table of all URLs. Only one page of it is ever in the document, which keeps it quick.

const PAGE_ROWS = 50;
const COLUMNS = [
  { name: "URL", key: "url", cell: urlCell },
  { name: "Title", key: "title", cell: titleCell },
  { name: "Outcome", key: "label", cell: badge },
  facts.audit && { name: "Finding", key: "finding", cell: (row) => row.finding && h("span.badge.warn", row.finding) },
  { name: "Status", key: "status", numeric: true, cell: (row) => row.status },
  { name: "Depth", key: "depth", numeric: true, cell: (row) => row.depth },
  { name: "Size", key: "size", numeric: true, cell: (row) => row.size > 0 && bytes(row.size) },
  { name: "Time", key: "ms", numeric: true, cell: (row) => row.ms !== null && duration(row.ms) },
].filter(Boolean);
const FILTERS = new Map([
  ["", ["All outcomes", () => true]],
  ["left-out", ["All that are left out", (row) => row.reason]],
  ...(facts.kept ? [["kept", [`kept (${number(facts.kept)})`, (row) => row.kept]]] : []),
  ...facts.reasons.map(([reason, count]) => [
    nameOf(reason),
    [`${nameOf(reason)} (${number(count)})`, (row) => row.reason === reason],
  ]),
  ...facts.findings.map(([finding, count]) => [
    `finding:${finding}`,
    [`finding: ${finding} (${number(count)})`, (row) => row.finding === finding],
  ]),
]);

const table = { ordered: rows, matches: rows, section: "", sortedBy: null, descending: false, page: 0 };
const search = h("input", {
  id: "search",
  type: "search",
  placeholder: "Paste a URL or path, or search for words",
  autocomplete: "off",
  spellcheck: "false",
  oninput: () => filterRows(),
});
const outcomeFilter = h(
  "select",
  { id: "filter", "aria-label": "Outcome", onchange: () => filterRows() },
  [...FILTERS].map(([value, [text]]) => h("option", { value }, text)),
);
const sectionChip = h("button.chip", { onclick: leaveSection });
const answerBox = h("div", { id: "answer", "aria-live": "polite" });
const tableBody = h("tbody");
const range = h("span", { id: "range", role: "status" });
const turners = [
  ["Previous", -1],
  ["Next", 1],
].map(([name, step]) => h("button", { onclick: () => drawPage(table.page + step) }, name));
const headers = COLUMNS.map((column) =>
  h(cellTag("th", column), { scope: "col" }, h("button", { onclick: () => sortBy(column) }, column.name)),
);
const urlsPanel = h(
  "div",
  h("label.question", { for: "search" }, "Why is this URL missing?"),
  h("div.controls", search, sectionChip, outcomeFilter),
  answerBox,
  h("div.pager", range, turners),
  h("table", h("thead", h("tr", headers)), tableBody),
);

function cellTag(tag, column) {
  return `${tag}.${column.key}-cell${column.numeric ? ".num" : ""}`;
}

function urlCell(row) {
  const toggle = ({ currentTarget: button }) => {
    const open = button.ariaExpanded === "true";
    button.ariaExpanded = !open;
    if (open) button.closest("tr").nextSibling.remove();
    else button.closest("tr").after(h("tr.opened", h("td", { colspan: COLUMNS.length }, explain(row))));
  };
  return h("button.address", { "aria-expanded": false, onclick: toggle }, short(row.url));
}

function titleCell(row) {
  const text = row.title || (row.target ? `→ ${short(row.target)}` : row.detail);
  return h("span.quiet", { title: text }, text);
}

function sortBy(column) {
  table.descending = table.sortedBy === column ? !table.descending : Boolean(column.numeric);
  table.sortedBy = column;
  const { key } = column;
  const sign = table.descending ? -1 : 1;
  const blank = (row) => row[key] === null || row[key] === "";
  const compare = (a, b) => (a[key] < b[key] ? -sign : a[key] > b[key] ? sign : 0);
  table.ordered = rows
    .filter((row) => !blank(row))
    .sort(compare)
    .concat(rows.filter(blank));
  for (const [i, header] of headers.entries()) {
    header.ariaSort = COLUMNS[i] !== column ? null : table.descending ? "descending" : "ascending";
  }
  filterRows();
}

function textOf(row) {
  return (row.text ||= `${decoded(row.url)} ${row.title} ${row.label} ${row.detail} ${row.status ?? ""}`.toLowerCase());
}

function filterRows() {
  const query = search.value.trim();
  const words = query
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => decoded(word).toLowerCase());
  const [, wanted] = FILTERS.get(outcomeFilter.value);
  const { row: named, known, answer } = answerTo(query);
  const found = (row) => row !== named && words.every((word) => textOf(row).includes(word));
  table.matches = table.ordered.filter((row) => wanted(row) && row.url.startsWith(table.section) && found(row));
  // Half a path that matches rows is a search, not a question.
  fill(answerBox, (known || !table.matches.length || /^https?:/i.test(query)) && answer);
  if (named) table.matches.unshift(named);
  sectionChip.hidden = !table.section;
  sectionChip.textContent = `in ${short(table.section)} ×`;
  drawPage(0);
}

function leaveSection() {
  table.section = "";
  filterRows();
  search.focus();
}

function drawPage(page) {
  const total = table.matches.length;
  const last = Math.max(0, Math.ceil(total / PAGE_ROWS) - 1);
  table.page = Math.max(0, Math.min(page, last));
  const start = table.page * PAGE_ROWS;
  const shown = table.matches.slice(start, start + PAGE_ROWS);
  fill(
    tableBody,
    shown.map((row) =>
      h(
        "tr",
        COLUMNS.map((column) => h(cellTag("td", column), column.cell(row))),
      ),
    ),
  );
  range.textContent = total
    ? `${number(start + 1)}–${number(start + shown.length)} of ${number(total)}`
    : "No URL matches";
  tableBody.parentNode.hidden = !total;
  // Not `disabled`, which would drop the keyboard's focus.
  turners[0].ariaDisabled = table.page === 0;
  turners[1].ariaDisabled = table.page === last;
}

function showUrls({ query = "", filter = "", section = "" }, asking = false) {
  [search.value, outcomeFilter.value, table.section] = [query, filter, section];
  filterRows();
  goTo("urls");
  if (asking) search.focus({ preventScroll: true });
}
